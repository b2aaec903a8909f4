"""The optimisation loop: schedule, precision, progress and checkpoints."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from facekit.train.checkpoint import Checkpoint
from facekit.train.linear import Arrays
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
    descent: Descent,
    run: Run,
    checkpoint: Checkpoint,
    part: str = "",
) -> None:
    """Minimise each step's `batch_loss`, continuing from this part of the checkpoint."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = descent.optimisers(network)
    first_step = 0
    if saved := checkpoint.load(part):
        first_step = int(saved["step"])
        if first_step > run.steps:
            raise checkpoint.refusal(f"more steps, {first_step}")
        _set_state(saved, network, optimisers)
        console.print(f"continuing from step {first_step} of {checkpoint.file}")

    losses, saved_at = [], time.monotonic()
    for step in range(first_step, run.steps):
        torch.manual_seed(run.seed * run.steps + step)  # the same dropout after a restart
        with mixed_precision():
            loss = batch_loss(np.random.default_rng([run.seed, step]), step)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = descent.rate(step, run.steps)
            with mixed_precision():  # for Muon's matrix products
                optimiser.step()
        losses.append(loss.item())

        elapsed = time.monotonic() - saved_at
        if elapsed > CHECKPOINT_SECONDS or step + 1 == run.steps:
            checkpoint.save(_state(network, optimisers) | {"step": np.array(step + 1)}, part)
            minutes = (run.steps - step - 1) * elapsed / len(losses) / 60
            console.print(
                f"step {step + 1}/{run.steps}  loss {np.mean(losses):.4f}  {minutes:.0f} min left"
            )
            losses, saved_at = [], time.monotonic()
    network.cpu().eval()


def _state(network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> Arrays:
    tensors = {f"network.{name}": values for name, values in network.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, moments in optimiser.state_dict()["state"].items():
            for name, values in moments.items():
                tensors[f"optimiser{index}.{parameter}.{name}"] = values
    return {name: values.cpu().numpy() for name, values in tensors.items()}


def _set_state(saved: Arrays, network: nn.Module, optimisers: list[torch.optim.Optimizer]) -> None:
    network.load_state_dict(
        {name: torch.tensor(saved[f"network.{name}"]) for name in network.state_dict()}
    )
    for index, optimiser in enumerate(optimisers):
        parameters, state = optimiser.param_groups[0]["params"], optimiser.state_dict()
        for key in (key for key in saved if key.startswith(f"optimiser{index}.")):
            _, number, name = key.split(".")
            values, parameter = torch.tensor(saved[key]), parameters[int(number)]
            if values.shape == parameter.shape:  # fused optimisers need the same memory layout
                values = torch.empty_like(parameter).copy_(values)
            state["state"].setdefault(int(number), {})[name] = values
        optimiser.load_state_dict(state)
