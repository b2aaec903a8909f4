"""Bootstrapping: the windows that a classifier accepts in photos without the object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facekit.media.arrays import Pixels
from facekit.runtime.cores import usable_cores
from facekit.runtime.threads import ordered_map
from facekit.train.windows.sources import MarkedPhoto

# From a grey picture to the (N, 2) left and top of the windows that are accepted at its own scale.
Finder = Callable[[Pixels], NDArray[np.integer]]

LEVEL_STEP = 1.2
LARGEST_LEVEL_PX = 1_000_000
LEAST_FROM_A_PHOTO = 24  # the most is kept low, so that no texture crowds out the others
MOST_OVERLAP = 0.2  # IoU with a marked object


@dataclass(frozen=True)
class Harvest:
    windows: Pixels  # (N, height, width)
    rate: float  # accepted windows for each position that was searched


class Backgrounds:
    def __init__(self, photos: Sequence[MarkedPhoto], window: tuple[int, int]) -> None:
        self._photos = photos
        self._window = window

    def mine(
        self, find: Finder | None, wanted: int, most_visits: int, rng: np.random.Generator
    ) -> Harvest:
        """Up to `wanted` false alarms, or any windows if there is no classifier yet.

        Each visit to a photo sees it at other scales, so even a few photos go a long way.
        """
        order = np.resize(rng.permutation(len(self._photos)), most_visits)
        most = max(LEAST_FROM_A_PHOTO, -(-4 * wanted // most_visits))
        seeds = rng.integers(1 << 62, size=most_visits)

        def visit(index: int) -> tuple[list[Pixels], int, int]:
            photo = self._photos[order[index]]
            return self._search(photo, find, most, np.random.default_rng(seeds[index]))

        windows: list[Pixels] = []
        accepted = searched = 0
        for taken, hits, positions in ordered_map(visit, range(most_visits), usable_cores()):
            windows += taken
            accepted, searched = accepted + hits, searched + positions
            if len(windows) >= wanted:
                break
        if not searched:
            raise ValueError("every background picture is smaller than the window")
        stacked = np.array(windows[:wanted], np.uint8).reshape(-1, *self._window[::-1])
        return Harvest(stacked, accepted / searched)

    def _search(
        self, photo: MarkedPhoto, find: Finder | None, most: int, rng: np.random.Generator
    ) -> tuple[list[Pixels], int, int]:
        grey, (width, height) = photo.read_grey(), self._window
        finest = min(1, (LARGEST_LEVEL_PX / grey.size) ** 0.5)
        coarsest = max(width / grey.shape[1], height / grey.shape[0])
        span = np.log(finest / coarsest) / np.log(LEVEL_STEP)
        steps = np.arange(rng.random() * min(span, 1), span + 1e-9) if span >= 0 else np.empty(0)
        taken: list[Pixels] = []
        accepted = searched = 0
        for scale in rng.permutation(finest / LEVEL_STEP**steps):
            level = _resized(grey, scale, rng)
            places = np.subtract(level.shape[::-1], self._window) + 1
            if mirrored := rng.random() < 0.5:
                level = np.asarray(cv2.flip(level, 1))
            corners = find(level) if find else rng.integers(places, size=(most, 2))
            sample = corners[rng.choice(len(corners), min(len(corners), 4 * most), replace=False)]
            boxes = np.abs(sample - (places[0] - 1, 0)) if mirrored else sample
            clear = sample[self._are_clear(boxes, photo.placements[:, :4] * scale)]
            accepted += len(corners) * len(clear) // max(len(sample), 1)
            searched += int(places.prod())
            share = min(most // 3, 1 + places.prod() // (width * height))
            taken += [level[y : y + height, x : x + width].copy() for x, y in clear[:share]]
            if len(taken) >= most:
                break
        return taken, accepted, searched

    def _are_clear(
        self, corners: NDArray[np.integer], objects: NDArray[np.float64]
    ) -> NDArray[np.bool_]:
        centres, sizes = objects[:, :2], objects[:, 2:]
        low = np.maximum(corners[:, None], centres - sizes / 2)
        high = np.minimum(corners[:, None] + self._window, centres + sizes / 2)
        shared = np.maximum(high - low, 0).prod(axis=2)
        union = np.prod(self._window) + sizes.prod(axis=1) - shared
        return np.asarray((shared <= MOST_OVERLAP * union).all(axis=1))


def _resized(grey: Pixels, scale: float, rng: np.random.Generator) -> Pixels:
    """Smooth or aliased by chance, since the pyramids of detectors are of both kinds."""
    if rng.random() < 0.5:
        while scale < 0.5:
            grey, scale = np.asarray(cv2.pyrDown(grey)), 2 * scale
    size = [int(np.ceil(side * scale - 1e-9)) for side in grey.shape[::-1]]
    return np.asarray(cv2.resize(grey, size))
