"""What differs between the two architectures: the network, what it is shown, and the descent."""

import math
import zlib
from typing import Protocol

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import nn

from facekit.media.arrays import Pixels
from facekit.train.attributes import network, resnet
from facekit.train.attributes.crops import FaceCrop, random_view, turned_view
from facekit.train.loop import Descent, muon

AGE_WEIGHT = 0.08  # age sums a loss for every year


class Recipe(Protocol):
    input_px: int
    faces_a_step: int
    descent: Descent
    loss_weights: dict[str, float]  # 1 for any other head
    stores_halves: bool  # of its weights, in its file

    def network(self, heads: list[str]) -> nn.Module: ...

    def steps(self, faces: int) -> int: ...

    def choose(self, uncertainties: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """A step's faces, given each face's recent uncertainty."""

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels: ...

    def settings(self) -> object:
        """What a checkpoint must share with this recipe."""


class Compact:
    LEAST_PRIORITY = 0.2

    def __init__(self) -> None:
        self.input_px, self.faces_a_step = network.INPUT_PX, 128
        self.descent = muon(rate=3e-3, weight_decay=0.15)
        self.loss_weights = {"smile": 1.5, "male": 2.0, "age": AGE_WEIGHT}
        self.stores_halves = True

    def network(self, heads: list[str]) -> nn.Module:
        return network.CompactNetwork(heads)

    def steps(self, faces: int) -> int:
        return 26_000

    def choose(self, uncertainties: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """Uncertain faces come back more often. Unlike the loss, that favours no wrong label."""
        priorities = uncertainties + self.LEAST_PRIORITY
        rng = np.random.default_rng([seed, step, 1])
        return rng.choice(len(uncertainties), self.faces_a_step, p=priorities / priorities.sum())

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels:
        return random_view(crop, crops, rng)[0]

    def settings(self) -> object:
        return "compact"


class PublishedResNet:
    """Adam, 32 faces a step and 30 epochs, at a rate of 1e-3 and, after the 25th, of 1e-4."""

    EPOCHS, FAST_EPOCHS = 30, 25

    def __init__(self, pretrained: str, frozen_stages: int) -> None:
        self.input_px, self.faces_a_step = resnet.INPUT_PX, 32
        self.descent = Descent(
            lambda trained: [torch.optim.Adam(trained.parameters(), fused=True)],
            lambda step, steps: 1e-3 if step * self.EPOCHS < steps * self.FAST_EPOCHS else 1e-4,
        )
        self.loss_weights = {"age": AGE_WEIGHT}
        self.stores_halves = False
        self._weights = None if pretrained == "none" else resnet.imagenet_weights(pretrained)
        self._frozen_stages = frozen_stages

    def network(self, heads: list[str]) -> nn.Module:
        fresh = resnet.MultiTaskResNet(heads)
        if self._weights:
            fresh.load_imagenet(self._weights)
        fresh.freeze(self._frozen_stages)
        return fresh

    def steps(self, faces: int) -> int:
        return self.EPOCHS * math.ceil(faces / self.faces_a_step)

    def choose(self, uncertainties: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """Every face once in each epoch."""
        epoch, place = divmod(step, math.ceil(len(uncertainties) / self.faces_a_step))
        order = np.random.default_rng([seed, epoch, 1]).permutation(len(uncertainties))
        return order.take(place * self.faces_a_step + np.arange(self.faces_a_step), mode="wrap")

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels:
        return turned_view(crop, self.input_px, rng)

    def settings(self) -> object:
        weights = self._weights and zlib.crc32(safetensors.torch.save(self._weights))
        return "resnet50", weights, self._frozen_stages
