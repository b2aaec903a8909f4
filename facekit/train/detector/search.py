"""Fitting the search network to mosaics."""

import itertools

import numpy as np
import torch
from torch import Tensor

from facekit.train.checkpoint import Checkpoint
from facekit.train.detector.bootstrap import false_alarms
from facekit.train.detector.mosaic import Mosaic, MosaicSampler
from facekit.train.detector.networks import SEARCH_OUTPUTS, new_search_network
from facekit.train.detector.photos import Photo
from facekit.train.detector.targets import detection_loss
from facekit.train.layers import pixels_to_input
from facekit.train.linear import Arrays
from facekit.train.loop import best_device, fit, muon
from facekit.train.nn.quantise import quantise
from facekit.train.nn.restore import restore
from facekit.train.run import Run

MOSAICS_A_STEP = 8
CALIBRATION_MOSAICS = 96
FIRST_BOOTSTRAP, STEPS_BETWEEN_BOOTSTRAPS = 200, 2000


def train_search(photos: list[Photo], start: Arrays, run: Run, checkpoint: Checkpoint) -> Arrays:
    """Returns the quantised network. It starts from the one in `start`, unless that is empty."""
    sampler, rng = MosaicSampler(photos), np.random.default_rng(run.seed)
    torch.manual_seed(run.seed)
    samples = _input([sampler.draw(rng) for _ in range(CALIBRATION_MOSAICS)])
    if start:
        prefix = "search." if "search.wiring" in start else ""  # format 1 has none
        network = restore(start, prefix, SEARCH_OUTPUTS, samples)
    else:
        network = new_search_network()
    face_free = [photo for photo in photos if not len(photo.boxes)]
    device, calls = best_device(), itertools.count()

    def batch_loss(rng: np.random.Generator, _step: int) -> Tensor:
        if next(calls) % STEPS_BETWEEN_BOOTSTRAPS == FIRST_BOOTSTRAP:
            sampler.bootstrapped += false_alarms(network, samples[:MOSAICS_A_STEP], face_free, rng)
        mosaics = [sampler.draw(rng) for _ in range(MOSAICS_A_STEP)]
        (cells,) = network(_input(mosaics, device))
        for mosaic, scores in zip(mosaics, cells[:, 0].detach().sigmoid().cpu(), strict=True):
            sampler.learn(mosaic, scores.numpy())
        targets = torch.from_numpy(np.stack([mosaic.targets for mosaic in mosaics]))
        return detection_loss(cells, targets.to(device))

    descent = muon(rate=1.5e-3 if start else 3e-3, weight_decay=0.05)
    fit(network, batch_loss, descent, run, checkpoint, "search")
    return quantise(network, samples, "search.")


def _input(mosaics: list[Mosaic], device: torch.device | str = "cpu") -> Tensor:
    pixels = np.stack([mosaic.pixels for mosaic in mosaics])
    return pixels_to_input(torch.from_numpy(pixels).to(device))
