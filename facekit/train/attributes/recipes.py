"""What differs between the two architectures: the network, what it is shown, and the descent."""

import math
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from facekit.io.arrays import Pixels
from facekit.train.attributes import export, network, resnet
from facekit.train.attributes.crops import FaceCrop, random_view, turned_view
from facekit.train.loop import Descent, muon

AGE_WEIGHT = 0.08  # age sums a loss for every year


class Recipe(Protocol):
    input_px: int
    faces_a_step: int
    descent: Descent
    loss_weights: dict[str, float]  # 1 for any other head

    def network(self, heads: list[str]) -> nn.Module: ...

    def steps(self, faces: int) -> int: ...

    def choose(self, doubts: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """A step's faces, given each face's recent doubt."""

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels: ...

    def export(self, trained: nn.Module, temperatures: dict[str, float], output: Path) -> None: ...


class Compact:
    LEAST_PRIORITY = 0.2

    def __init__(self) -> None:
        self.input_px, self.faces_a_step = network.INPUT_PX, 128
        self.descent = muon(rate=3e-3, weight_decay=0.15)
        self.loss_weights = {"smile": 1.5, "male": 2.0, "age": AGE_WEIGHT}

    def network(self, heads: list[str]) -> nn.Module:
        return network.CompactNetwork(heads)

    def steps(self, faces: int) -> int:
        return 26_000

    def choose(self, doubts: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """Those in doubt come back more often. Unlike the loss, doubt favours no wrong label."""
        priorities = doubts + self.LEAST_PRIORITY
        rng = np.random.default_rng([seed, step, 1])
        return rng.choice(len(doubts), self.faces_a_step, p=priorities / priorities.sum())

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels:
        return random_view(crop, crops, rng)[0]

    def export(self, trained: nn.Module, temperatures: dict[str, float], output: Path) -> None:
        export.export_compact(trained, temperatures, output)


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

    def choose(self, doubts: NDArray[np.float64], seed: int, step: int) -> NDArray[np.int64]:
        """Every face once in each epoch."""
        epoch, place = divmod(step, math.ceil(len(doubts) / self.faces_a_step))
        order = np.random.default_rng([seed, epoch, 1]).permutation(len(doubts))
        return order.take(place * self.faces_a_step + np.arange(self.faces_a_step), mode="wrap")

    def view(self, crop: FaceCrop, crops: list[FaceCrop], rng: np.random.Generator) -> Pixels:
        return turned_view(crop, self.input_px, rng)

    def export(self, trained: nn.Module, temperatures: dict[str, float], output: Path) -> None:
        export.export_resnet(trained, temperatures, output)
