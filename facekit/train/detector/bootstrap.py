"""False alarms on face-free photos, found with the int8 engine.

It searches some twenty times as fast as training does, so it sees every photo many times over.
"""

import math

import numpy as np
import safetensors.numpy
from torch import Tensor

from facekit import _core
from facekit.train.detector.mosaic import Spot
from facekit.train.detector.networks import CELL_PX
from facekit.train.detector.photos import Photo
from facekit.train.nn.network import ConvNet
from facekit.train.nn.quantise import quantise

LEAST_SCORE = 0.33
MOST_PHOTOS = 4000  # for one search


def false_alarms(
    network: ConvNet, samples: Tensor, photos: list[Photo], rng: np.random.Generator
) -> list[Spot]:
    """The worst place in each of some photos, at a random scale and quarter turn."""
    engine = _core.Int8Network(safetensors.numpy.save(quantise(network, samples)), "")
    chosen = rng.permutation(len(photos))[:MOST_PHOTOS]
    spots = [_worst_spot(engine, photos[index], rng) for index in chosen]
    return [spot for spot in spots if spot is not None]


def _worst_spot(engine: _core.Int8Network, photo: Photo, rng: np.random.Generator) -> Spot | None:
    height, width = photo.octaves[0].shape[:2]
    scale, turns = rng.uniform(0.15, 1.15), int(rng.choice([0, 0, 1, 2, 3]))
    size = math.ceil(width * scale), math.ceil(height * scale)
    scaled = _core.resample(photo.octaves[0], (0, 0, width, height), *size)
    turned = np.ascontiguousarray(np.rot90(scaled.view(np.uint32), turns)).view(np.uint8)
    logits = engine([turned])[0][0, ..., 0]
    if logits.max() < math.log(LEAST_SCORE / (1 - LEAST_SCORE)):
        return None
    row, column = divmod(int(logits.argmax()), logits.shape[1])
    # As complex numbers about the centre, where a quarter turn clockwise is a factor of i.
    found = complex(column + 0.5, row + 0.5) * CELL_PX - complex(*turned.shape[1::-1]) / 2
    point = found * 1j**turns / scale + complex(width, height) / 2
    return Spot(photo, point.real, point.imag, scale, repeated=True, degrees=-90 * turns)
