"""`facekit train detector`: fit the dense network to mosaics, then quantise it."""

import itertools
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from facekit.analyzer import Analyzer
from facekit.train.detector.bootstrap import false_alarms
from facekit.train.detector.mosaic import Mosaic, MosaicSampler
from facekit.train.detector.network import DenseNetwork
from facekit.train.detector.photos import labelled_photos, model_labelled_photos
from facekit.train.detector.quantise import quantise
from facekit.train.detector.restore import restored
from facekit.train.detector.targets import detection_loss
from facekit.train.layers import pixels_to_input
from facekit.train.loop import best_device, fit, muon
from facekit.train.run import Run, console

MOSAICS_A_STEP = 8
CALIBRATION_MOSAICS = 96
FIRST_BOOTSTRAP, STEPS_BETWEEN_BOOTSTRAPS = 200, 2000
TEACHER_LEAST_SCORE = 0.3


def train_detector(
    labelled: list[Path],
    unlabelled: list[Path],
    teacher_detector: str,
    start: Path | None,
    run: Run,
) -> None:
    """In a labelled set, a photo without a box has no face. The teacher labels the others."""
    sets = [(folder, labelled_photos(folder)) for folder in labelled]
    if unlabelled:
        teacher = Analyzer(tasks="detect", detector=teacher_detector, min_score=TEACHER_LEAST_SCORE)
        sets += [(folder, model_labelled_photos(folder, teacher)) for folder in unlabelled]
    photos = []
    for folder, stream in sets:
        found = list(stream)
        console.print(f"{folder}: {sum(p.sure.sum() for p in found)} faces in {len(found)} photos")
        photos += found
    sampler = MosaicSampler(photos)
    torch.manual_seed(run.seed)
    rng = np.random.default_rng(run.seed)
    samples = _input([sampler.draw(rng) for _ in range(CALIBRATION_MOSAICS)])
    network, device = restored(start, samples) if start else DenseNetwork(), best_device()
    face_free, calls = [photo for photo in photos if not len(photo.boxes)], itertools.count()

    def batch_loss(rng: np.random.Generator, _step: int) -> Tensor:
        if next(calls) % STEPS_BETWEEN_BOOTSTRAPS == FIRST_BOOTSTRAP:
            with torch.autocast("cpu", enabled=False):
                sampler.bootstrapped += false_alarms(
                    network, samples[:MOSAICS_A_STEP], face_free, rng
                )
        mosaics = [sampler.draw(rng) for _ in range(MOSAICS_A_STEP)]
        cells = network(_input(mosaics, device))
        for mosaic, scores in zip(mosaics, cells[:, 0].detach().sigmoid().cpu(), strict=True):
            sampler.learn(mosaic, scores.numpy())
        targets = torch.from_numpy(np.stack([mosaic.targets for mosaic in mosaics]))
        return detection_loss(cells, targets.to(device))

    fit(network, batch_loss, run, muon(rate=1.5e-3 if start else 3e-3, weight_decay=0.05))
    quantise(network, samples, run.output)


def _input(mosaics: list[Mosaic], device: torch.device | str = "cpu") -> Tensor:
    pixels = np.stack([mosaic.pixels for mosaic in mosaics])
    return pixels_to_input(torch.from_numpy(pixels).to(device))
