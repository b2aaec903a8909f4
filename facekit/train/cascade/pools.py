"""Candidate features, each of which gives a window one of 256 codes.

Integral images are stored with the window as the last axis, so that a feature's corners are whole
rows and every loop over windows is vectorised.
"""

from collections.abc import Callable
from typing import Protocol

import numba
import numpy as np
from numpy.typing import NDArray

from facekit.classic.cascade.parts import Feature, HaarFeature, LbpFeature
from facekit.media.arrays import Pixels
from facekit.runtime.cores import usable_cores
from facekit.runtime.threads import ordered_map

CODES = 256
POOL_FEATURES = 24_000
DEVIATIONS = 3  # either side of a Haar feature's mean, that its codes span

Integers = NDArray[np.int32]
Floats = NDArray[np.float32]
Codes = NDArray[np.uint8]

# Cells across and down, then the parts (in cells) that are weighed against the whole.
HAAR_SHAPES = (
    (2, 1, [(1, 0, 1, 1)]),
    (1, 2, [(0, 1, 1, 1)]),
    (3, 1, [(1, 0, 1, 1)]),
    (1, 3, [(0, 1, 1, 1)]),
    (4, 1, [(1, 0, 2, 1)]),
    (1, 4, [(0, 1, 1, 2)]),
    (2, 2, [(0, 0, 1, 1), (1, 1, 1, 1)]),
    (3, 3, [(1, 1, 1, 1)]),
)
LBP_RING = ((0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1))  # highest bit first


class Integrals:
    def __init__(self, windows: Pixels) -> None:
        sums = windows.transpose(1, 2, 0).cumsum(0, np.int32).cumsum(1, np.int32)
        self.sums = np.ascontiguousarray(np.pad(sums, ((1, 0), (1, 0), (0, 0))))
        inner = windows[:, 1:-1, 1:-1]
        spread = inner.std(axis=(1, 2), dtype=np.float32) * inner.shape[1] * inner.shape[2]
        self.contrast_factors = 1 / np.maximum(spread, 1)


class Pool(Protocol):
    ordered: bool  # a stump cuts the codes at one place; otherwise it may take any subset
    codes: Codes  # (features, windows), of the windows that it was built on

    def __init__(self, integrals: Integrals, rng: np.random.Generator) -> None: ...
    def codes_of(self, index: int, integrals: Integrals) -> Codes: ...
    def feature(self, index: int) -> Feature: ...
    def split(self, index: int, goes_left: NDArray[np.bool_]) -> float | tuple[int, ...]: ...


def in_slices(count: int, work: Callable[[slice], None]) -> None:
    threads = usable_cores()
    size = -(-count // (4 * threads))
    list(ordered_map(work, (slice(at, at + size) for at in range(0, count, size)), threads))


def _grids(integrals: Integrals, across: int, down: int) -> Integers:
    """Every first cell (x, y, w, h) of a grid that fits the window."""
    height, width = np.subtract(integrals.sums.shape[:2], 1)
    columns, rows = (
        np.argwhere(np.arange(side)[:, None] + cells * np.arange(1, side + 1) <= side)
        for side, cells in ((width, across), (height, down))
    )
    pairs = np.hstack([columns.repeat(len(rows), axis=0), np.tile(rows, (len(columns), 1))])
    return np.asarray(pairs[:, [0, 2, 1, 3]] + (0, 0, 1, 1), np.int32)


def _some(count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    return np.sort(rng.choice(count, min(count, POOL_FEATURES), replace=False))


class HaarPool:
    ordered = True

    def __init__(self, integrals: Integrals, rng: np.random.Generator) -> None:
        rectangles, weights = [], []
        for across, down, parts in HAAR_SHAPES:
            cells = _grids(integrals, across, down)
            in_cells = np.array([(0, 0, across, down), *parts, (0, 0, 0, 0)][:3], np.int32)
            placed = in_cells * np.tile(cells[:, None, 2:], 2)
            placed[..., :2] += cells[:, None, :2]
            rectangles.append(placed)
            weight = across * down // sum(w * h for _, _, w, h in parts)
            weights.append(np.tile([-1, weight, weight * (len(parts) - 1)], (len(cells), 1)))
        chosen = _some(sum(map(len, weights)), rng)
        self._rectangles = np.concatenate(rectangles)[chosen]
        self._weights = np.concatenate(weights)[chosen].astype(np.int32)
        self._bins = np.zeros((len(chosen), 2), np.float32)  # where the first starts; their width
        self.codes = np.empty((len(chosen), integrals.sums.shape[2]), np.uint8)
        in_slices(len(chosen), lambda part: self._encode(part, integrals, self.codes[part]))

    def codes_of(self, index: int, integrals: Integrals) -> Codes:
        codes = np.empty((1, integrals.sums.shape[2]), np.uint8)
        self._encode(slice(index, index + 1), integrals, codes)
        return codes.ravel()

    def feature(self, index: int) -> Feature:
        used = self._weights[index] != 0
        rectangles = map(tuple, self._rectangles[index, used].tolist())
        return HaarFeature(tuple(rectangles), tuple(map(float, self._weights[index, used])))

    def split(self, index: int, goes_left: NDArray[np.bool_]) -> float:
        start, width = self._bins[index]
        return float(np.float32(start + width * goes_left.sum()))

    def _encode(self, part: slice, integrals: Integrals, codes: Codes) -> None:
        features = self._rectangles[part], self._weights[part], self._bins[part]
        _haar_codes(integrals.sums, integrals.contrast_factors, *features, codes)


class LbpPool:
    ordered = False

    def __init__(self, integrals: Integrals, rng: np.random.Generator) -> None:
        cells = _grids(integrals, 3, 3)
        self._cells = cells = cells[_some(len(cells), rng)]
        self.codes = codes = np.empty((len(cells), integrals.sums.shape[2]), np.uint8)
        in_slices(len(cells), lambda part: _lbp_codes(integrals.sums, cells[part], codes[part]))

    def codes_of(self, index: int, integrals: Integrals) -> Codes:
        codes = np.empty((1, integrals.sums.shape[2]), np.uint8)
        _lbp_codes(integrals.sums, self._cells[index : index + 1], codes)
        return codes.ravel()

    def feature(self, index: int) -> Feature:
        return LbpFeature(tuple(self._cells[index].tolist()))

    def split(self, index: int, goes_left: NDArray[np.bool_]) -> tuple[int, ...]:
        return tuple(np.packbits(goes_left, bitorder="little").view("<i4").tolist())


POOLS: dict[str, type[Pool]] = {"haar": HaarPool, "lbp": LbpPool}


@numba.njit(nogil=True, cache=True)
def _add_rectangle(
    sums: Integers, x: int, y: int, w: int, h: int, weight: int, totals: Integers
) -> None:
    a, b, c, d = sums[y, x], sums[y, x + w], sums[y + h, x], sums[y + h, x + w]
    for n in range(len(totals)):
        totals[n] += weight * (a[n] - b[n] - c[n] + d[n])


@numba.njit(nogil=True, fastmath=True, cache=True)
def _haar_codes(
    sums: Integers,
    contrast_factors: Floats,
    rectangles: Integers,
    weights: Integers,
    bins: Floats,
    codes: Codes,
) -> None:
    """Bins that have no width yet are fitted to these windows."""
    totals, values = np.empty(sums.shape[2], np.int32), np.empty(sums.shape[2], np.float32)
    for feature in range(len(codes)):
        totals[:] = 0
        for part in range(3):
            if weights[feature, part]:
                x, y, w, h = rectangles[feature, part]
                _add_rectangle(sums, x, y, w, h, weights[feature, part], totals)
        total = squares = np.float32(0)
        for n in range(len(values)):
            values[n] = np.float32(totals[n]) * contrast_factors[n]
            total += values[n]
            squares += values[n] * values[n]
        if bins[feature, 1] == 0:
            mean = total / len(values)
            reach = DEVIATIONS * np.sqrt(abs(squares / len(values) - mean * mean) + 1e-12)
            bins[feature] = mean - reach, 2 * reach / CODES
        start, per_unit, row = bins[feature, 0], np.float32(1) / bins[feature, 1], codes[feature]
        for n in range(len(values)):
            place = (values[n] - start) * per_unit
            row[n] = np.int32(min(max(place, np.float32(0)), np.float32(CODES - 1)))


@numba.njit(nogil=True, cache=True)
def _lbp_codes(sums: Integers, cells: Integers, codes: Codes) -> None:
    less_centre, excess = np.empty((2, sums.shape[2]), np.int32)
    for feature in range(len(codes)):
        x, y, w, h = cells[feature]
        row = codes[feature]
        less_centre[:] = row[:] = 0
        _add_rectangle(sums, x + w, y + h, w, h, -1, less_centre)
        for across, down in LBP_RING:
            for n in range(len(row)):
                excess[n] = less_centre[n]
            _add_rectangle(sums, x + across * w, y + down * h, w, h, 1, excess)
            for n in range(len(row)):
                row[n] = 2 * row[n] + (excess[n] >= 0)
