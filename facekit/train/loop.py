"""The optimisation loop: schedule, precision, progress and checkpoints."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facekit.atomic import replacing
from facekit.train.muon import Muon
from facekit.train.run import Run, console

WARM_UP_STEPS = 200
DECAY_SHARE = 0.7
CHECKPOINT_SECONDS = 60


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    device = best_device().type
    # Emulated bf16 is slower than fp32.
    native = device == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device, torch.bfloat16, enabled=native)


@dataclass(frozen=True)
class Descent:
    optimisers: Callable[[nn.Module], list[torch.optim.Optimizer]]
    rate: Callable[[int, int], float]  # of the step, and the number of steps


def muon(rate: float, weight_decay: float) -> Descent:
    """Warm up, hold, then fall in a straight line to nothing.

    Parameters of a module called `head...` are outputs, which Muon does not suit.
    """

    def optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
        named = dict(network.named_parameters())
        hidden = {n: p for n, p in named.items() if p.ndim > 1 and ".head" not in f".{n}"}
        others = [p for n, p in named.items() if n not in hidden]
        return [
            Muon(hidden.values(), rate, weight_decay),
            torch.optim.AdamW(others, rate, betas=(0.9, 0.99), weight_decay=0.01, fused=True),
        ]

    def scheduled(step: int, steps: int) -> float:
        warm_up = min(WARM_UP_STEPS, steps / 10)
        return rate * min((step + 1) / warm_up, 1.0, (steps - step) / (DECAY_SHARE * steps))

    return Descent(optimisers, scheduled)


def fit(
    network: nn.Module,
    batch_loss: Callable[[np.random.Generator, int], Tensor],
    run: Run,
    descent: Descent,
) -> None:
    """Minimise each step's `batch_loss`, continuing from the run's checkpoint if there is one."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = descent.optimisers(network)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    first_step = _restore(run.checkpoint, parts) if run.checkpoint.exists() else 0

    losses, saved_at = [], time.monotonic()
    for step in range(first_step, run.steps):
        torch.manual_seed(run.seed * run.steps + step)  # the same dropout after a restart
        with mixed_precision():
            loss = batch_loss(np.random.default_rng([run.seed, step]), step)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = descent.rate(step, run.steps)
            optimiser.step()
        losses.append(loss.item())

        elapsed = time.monotonic() - saved_at
        if elapsed > CHECKPOINT_SECONDS or step + 1 == run.steps:
            with replacing(run.checkpoint) as partial:
                torch.save({"step": step + 1, "parts": [p.state_dict() for p in parts]}, partial)
            minutes = (run.steps - step - 1) * elapsed / len(losses) / 60
            console.print(
                f"step {step + 1}/{run.steps}  loss {np.mean(losses):.4f}  {minutes:.0f} min left"
            )
            losses, saved_at = [], time.monotonic()
    network.cpu().eval()


def _restore(checkpoint: Path, parts: list[nn.Module | torch.optim.Optimizer]) -> int:
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    try:
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
    except (RuntimeError, ValueError) as error:
        raise ValueError(
            f"{checkpoint} belongs to another network or other labels; choose another output"
        ) from error
    console.print(f"continuing from step {saved['step']} of {checkpoint}")
    return int(saved["step"])
