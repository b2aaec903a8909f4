"""`facekit train attributes`: fit the compact network, calibrate it and export it."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from facekit.analyzer import Analyzer
from facekit.io.arrays import Pixels
from facekit.train.attributes.crops import FaceCrop, face_crops, plain_view, random_view
from facekit.train.attributes.export import export_onnx
from facekit.train.attributes.network import CompactNetwork
from facekit.train.attributes.targets import doubt, head_targets, masked_entropy, multi_task_loss
from facekit.train.labels import read_labels
from facekit.train.layers import pixels_to_input
from facekit.train.loop import best_device, fit
from facekit.train.run import Run, console

FACES_A_STEP = 128
LEAST_PRIORITY = 0.2
LEAST_FACES_TO_CALIBRATE = 200


def train_attributes(sets: list[Path], finder: Analyzer, run: Run) -> None:
    """Each of smile, male and age that the sets label becomes a head."""
    crops, dev_crops = (_crops(sets, split, finder) for split in ("train", "dev"))
    if not crops:
        raise ValueError("found no training face with a label `smile`, `male` or `age`")
    targets = head_targets(_labels(crops))
    torch.manual_seed(run.seed)
    network = CompactNetwork([name for name, known in targets.items() if not known.isnan().all()])
    device = best_device()
    # Faces in doubt come back more often. Unlike the loss, doubt does not favour wrong labels.
    priorities = np.full(len(crops), 2 * LEAST_PRIORITY)

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(crops), FACES_A_STEP, p=priorities / priorities.sum())
        batch = [crops[index] for index in chosen]
        logits = network(_input([random_view(crop, crops, rng)[0] for crop in batch], device))
        labels = _labels(batch).to(device)
        priorities[chosen] = (
            priorities[chosen] + LEAST_PRIORITY + doubt(logits, labels).cpu().numpy()
        ) / 2
        return multi_task_loss(logits, labels)

    fit(network, batch_loss, run, rate=3e-3, weight_decay=0.15)
    export_onnx(network, _temperatures(network, dev_crops), run.output)


def _crops(sets: list[Path], split: str, finder: Analyzer) -> list[FaceCrop]:
    crops = []
    for folder in sets:
        if photos := read_labels(folder, split):
            found = face_crops(photos, finder)
            console.print(f"{folder} {split}: {len(found)} faces in {len(photos)} photos")
            crops += found
    return crops


def _input(views: list[Pixels], device: torch.device | str = "cpu") -> Tensor:
    return pixels_to_input(torch.from_numpy(np.stack(views)).to(device))


def _labels(crops: list[FaceCrop]) -> Tensor:
    return torch.from_numpy(np.stack([crop.labels for crop in crops]))


@torch.no_grad()
def _temperatures(network: CompactNetwork, dev_crops: list[FaceCrop]) -> dict[str, float]:
    """For each head, the divisor of its logits that best fits the dev faces."""
    temperatures = dict.fromkeys(network.heads, 1.0)
    if not dev_crops:
        return temperatures
    batches = [
        network(_input([plain_view(crop) for crop in dev_crops[start : start + FACES_A_STEP]]))
        for start in range(0, len(dev_crops), FACES_A_STEP)
    ]
    targets, candidates = head_targets(_labels(dev_crops)), np.geomspace(0.5, 3, 80)
    for name in network.heads:
        if (~targets[name][:, 0].isnan()).sum() >= LEAST_FACES_TO_CALIBRATE:
            logits = torch.cat([batch[name] for batch in batches])
            losses = [float(masked_entropy(logits / t, targets[name])) for t in candidates]
            temperatures[name] = float(candidates[np.argmin(losses)])
    return temperatures
