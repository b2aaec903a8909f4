"""`facekit train attributes`: fit a multi-task network, calibrate it and export it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facekit.analyzer import Analyzer
from facekit.media.arrays import Pixels
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.train.attributes.crops import FaceCrop, face_crops, plain_view
from facekit.train.attributes.export import export_attributes
from facekit.train.attributes.heads import chosen_heads
from facekit.train.attributes.recipes import Recipe
from facekit.train.attributes.targets import (
    columns_for,
    head_targets,
    masked_entropy,
    multi_task_loss,
    uncertainty,
)
from facekit.train.layers import pixels_to_input
from facekit.train.loop import best_device, fit, mixed_precision
from facekit.train.run import Run, console

FIRST_UNCERTAINTY = 0.2
FACES_TO_CALIBRATE = (200, 20_000)  # the least and the most


def train_attributes(
    sets: list[Path], wanted_heads: str, recipe: Recipe, finder: Analyzer, run: Run
) -> None:
    """A run of no steps takes the recipe's."""
    chosen = chosen_heads(wanted_heads, sets)
    heads = list(chosen)
    # Every labels file is checked before a picture is read.
    flags = [name for name in heads if name != "age"]
    train, dev = (
        [(folder, read_labels(folder, split, flags)) for folder in sets]
        for split in ("train", "dev")
    )
    photos = [photo for _, listed in train for photo in listed]
    checkpoint = run.checkpoint(photos, chosen, recipe.settings(), finder.fingerprint())
    crops = _crops(train, "train", heads, recipe.input_px, finder)
    dev_crops = _crops(dev, "dev", heads, recipe.input_px, finder)
    weights = {
        name: chosen[name] or recipe.loss_weights.get(name, 1.0)
        for name, target in (_targets(crops, heads) if crops else {}).items()
        if not target.isnan().all()
    }
    if (lacking := [name for name in heads if name not in weights]) and (wanted_heads or not crops):
        raise ValueError(f"found no training face with a label `{'` or `'.join(lacking)}`")
    torch.manual_seed(run.seed)
    network, device = recipe.network([name for name in heads if name in weights]), best_device()
    # A buffer, so that the checkpoint holds it.
    network.register_buffer("uncertainties", torch.full([len(crops)], FIRST_UNCERTAINTY))

    def batch_loss(rng: np.random.Generator, step: int) -> Tensor:
        uncertainties = network.get_buffer("uncertainties")
        batch = recipe.choose(uncertainties.double().cpu().numpy(), run.seed, step).tolist()
        logits = network(_input([recipe.view(crops[at], crops, rng) for at in batch], device))
        targets = _targets([crops[at] for at in batch], heads, device)
        uncertainties[batch] = (
            uncertainties[batch] + uncertainty(logits, {n: targets[n] for n in logits})
        ) / 2
        return multi_task_loss(logits, targets, weights)

    steps = run.steps or recipe.steps(len(crops))
    fit(network, batch_loss, recipe.descent, replace(run, steps=steps), checkpoint)
    temperatures = dict.fromkeys(weights, 1.0) | _temperatures(network, heads, dev_crops, recipe)
    export_attributes(network, temperatures, recipe.input_px, recipe.stores_halves, run.output)


def _crops(
    sets: list[tuple[Path, list[LabelledPhoto]]],
    split: str,
    heads: list[str],
    input_px: int,
    finder: Analyzer,
) -> list[FaceCrop]:
    crops = []
    for folder, photos in sets:
        if photos:
            found = face_crops(photos, finder, columns_for(heads), input_px)
            console.print(f"{folder} {split}: {len(found)} faces in {len(photos)} photos")
            crops += found
    return crops


def _input(views: list[Pixels], device: torch.device) -> Tensor:
    return pixels_to_input(torch.from_numpy(np.stack(views)).to(device))


def _targets(
    crops: list[FaceCrop], heads: list[str], device: torch.device | str = "cpu"
) -> dict[str, Tensor]:
    labels = torch.from_numpy(np.stack([crop.labels for crop in crops]))
    return head_targets(labels.to(device), heads)


@torch.no_grad()
def _temperatures(
    network: nn.Module, heads: list[str], dev_crops: list[FaceCrop], recipe: Recipe
) -> dict[str, float]:
    """For each head with enough dev faces, the divisor of its logits that fits them best."""
    least, most = FACES_TO_CALIBRATE
    if len(dev_crops) < least:
        return {}
    dev_crops, device, size = dev_crops[:: len(dev_crops) // most + 1], best_device(), 16
    network.to(device)
    with mixed_precision():
        batches = [
            network(
                _input([plain_view(c, recipe.input_px) for c in dev_crops[at : at + size]], device)
            )
            for at in range(0, len(dev_crops), size)
        ]
    targets, candidates = _targets(dev_crops, heads, device), np.geomspace(0.5, 3, 80)
    temperatures = {}
    for name in batches[0]:
        if (~targets[name][:, 0].isnan()).sum() >= least:
            logits = torch.cat([batch[name] for batch in batches])
            losses = [float(masked_entropy(logits / t, targets[name])) for t in candidates]
            temperatures[name] = float(candidates[np.argmin(losses)])
            if name != "age":
                right = ((logits > 0) == (targets[name] > 0.5))[~targets[name].isnan()]
                console.print(f"{name}: {right.float().mean():.4f} of dev faces right")
    return temperatures
