"""Fitting the verifier to the search network's candidates."""

import zlib

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from facekit import _core
from facekit.train.checkpoint import Checkpoint
from facekit.train.detector.candidates import CandidatePool, Crops
from facekit.train.detector.networks import VERIFIER_OUTPUTS, new_verifier_network
from facekit.train.detector.photos import Photo
from facekit.train.detector.targets import centred_overlaps
from facekit.train.layers import pixels_to_input
from facekit.train.linear import Arrays
from facekit.train.loop import best_device, fit, muon
from facekit.train.nn.quantise import quantise
from facekit.train.nn.restore import restore
from facekit.train.run import Run, console

CROPS_A_STEP = 256
CALIBRATION_CROPS = 2048
STEPS_BETWEEN_REWEIGHINGS = 50
# The score's target rises from 0 to 1 as the verifier's box overlaps the face by these.
WRONG_OVERLAP, RIGHT_OVERLAP = 0.3, 0.55
GOOD_OVERLAP = 0.85
BOX_WEIGHT, ROLL_WEIGHT = 2.0, 0.6


def train_verifier(
    photos: list[Photo], search: Arrays, start: Arrays, run: Run, checkpoint: Checkpoint
) -> Arrays:
    """Returns the quantised network. It starts from the one in `start`, if that has one."""
    search_file = safetensors.numpy.save(search)
    pool = CandidatePool(photos, _core.Proposer(search_file), run.seed)
    console.print(f"verifier: {pool}")
    torch.manual_seed(run.seed)
    samples = _input(pool.draw(CALIBRATION_CROPS, np.random.default_rng(run.seed)))
    goes_on = "verifier.wiring" in start
    if goes_on:
        network = restore(start, "verifier.", VERIFIER_OUTPUTS, samples)
    else:
        network = new_verifier_network()
    device = best_device()

    def batch_loss(rng: np.random.Generator, step: int) -> Tensor:
        if step % STEPS_BETWEEN_REWEIGHINGS == 0:
            pool.reweigh()
        crops = pool.draw(CROPS_A_STEP, rng)
        outputs = [output.flatten(1).cpu() for output in network(_input(crops, device))]
        loss, errors = verifier_loss(outputs, crops)
        pool.learn(crops, errors.numpy())
        return loss

    descent = muon(rate=2e-3 if goes_on else 3e-3, weight_decay=0.08)
    # A search that was trained on makes other mistakes, so its verifier starts again.
    fit(network, batch_loss, descent, run, checkpoint, f"verifier-{zlib.crc32(search_file):08x}")
    return quantise(network, samples, "verifier.")


def verifier_loss(outputs: list[Tensor], crops: Crops) -> tuple[Tensor, Tensor]:
    """The loss, and how wrong each crop's score or box is."""
    logits, boxes, directions = outputs
    true_boxes = torch.from_numpy(crops.boxes)
    is_face = ~true_boxes[:, 0].isnan()
    boxes, true_boxes = boxes[is_face], true_boxes[is_face]

    overlap = centred_overlaps(boxes[:, :2], boxes[:, 2:].clamp(-2, 2).exp(), true_boxes)
    distance = ((boxes[:, :2] - true_boxes[:, :2]) / true_boxes[:, 2:]).square().sum(1)
    box_loss = (1 - overlap + distance).sum()

    rolls = torch.from_numpy(crops.rolls)
    misses = directions - torch.stack([rolls.cos(), rolls.sin()], 1)
    lengths = (misses.square().sum(1) + 0.01).sqrt()
    roll_loss = (lengths * torch.from_numpy(crops.roll_weights))[is_face].sum()

    targets = torch.zeros(len(logits))
    quality = (overlap.detach() - WRONG_OVERLAP) / (RIGHT_OVERLAP - WRONG_OVERLAP)
    targets[is_face] = quality.clamp(0, 1)
    score_loss = functional.binary_cross_entropy_with_logits(logits[:, 0], targets, reduction="sum")
    loss = (score_loss + BOX_WEIGHT * box_loss + ROLL_WEIGHT * roll_loss) / len(logits)
    errors = (logits[:, 0].detach().sigmoid() - targets).abs()
    errors[is_face] = errors[is_face].maximum(GOOD_OVERLAP - overlap.detach())
    return loss, errors


def _input(crops: Crops, device: torch.device | str = "cpu") -> Tensor:
    return pixels_to_input(torch.from_numpy(crops.pixels).to(device))
