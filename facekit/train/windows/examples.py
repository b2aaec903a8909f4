"""The objects, cut out once with a margin, and drawn as windows with ever new jitter."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from facekit.media.arrays import Pixels
from facekit.runtime.cores import usable_cores
from facekit.runtime.threads import ordered_map
from facekit.train.windows.sources import MarkedPhoto

WINDOW_AREA_PX = 24 * 24
DETAIL = 2  # a cut-out's pixels for each of a window's
MARGIN = 1.5  # a cut-out's side, in windows


@dataclass(frozen=True)
class Jitter:
    """The most that each example is moved, either way."""

    degrees: float = 0
    scale: float = 0
    shift_px: float = 0
    mirror: bool = False
    degrade: bool = False  # blur, gamma and noise


def fitting_window(photos: Sequence[MarkedPhoto]) -> tuple[int, int]:
    """A width and height with the objects' usual proportions."""
    sizes = np.vstack([photo.placements[:, 2:4] for photo in photos])
    aspect = np.clip(np.median(sizes[:, 0] / sizes[:, 1]), 1 / 9, 9)
    return round((WINDOW_AREA_PX * aspect) ** 0.5), round((WINDOW_AREA_PX / aspect) ** 0.5)


class Examples:
    def __init__(self, photos: Sequence[MarkedPhoto], window: tuple[int, int]) -> None:
        self.window = window
        self._cut_outs = np.concatenate(list(ordered_map(self._cut_out, photos, usable_cores())))

    def __len__(self) -> int:
        return len(self._cut_outs)

    def part(self, first: int, step: int) -> "Examples":
        part = copy.copy(self)
        part._cut_outs = self._cut_outs[first::step].copy()
        return part

    def upright(self, mirror: bool) -> Pixels:
        """Each example once without jitter, and then its mirror image if that is wanted."""
        windows = self.draw(len(self), Jitter(), np.random.default_rng(0))
        return np.concatenate([windows, windows[..., ::-1]]) if mirror else windows

    def draw(self, count: int, jitter: Jitter, rng: np.random.Generator) -> Pixels:
        """(count, height, width) windows, with every example about equally often."""
        chosen = np.resize(rng.permutation(len(self)), count)
        turn, zoom, shift_x, shift_y, blur, gamma, noise = rng.uniform(-1, 1, (7, count))
        down = 1j * DETAIL * (1 + jitter.scale) ** zoom * 1j ** (turn * jitter.degrees / 90)
        across = -1j * down * rng.choice([1, -1 if jitter.mirror else 1], count)
        shifts = DETAIL * jitter.shift_px * (shift_x + 1j * shift_y)
        spreads = 0.25 + jitter.degrade * (blur**3 * 0.25 + np.maximum(blur, 0) ** 3 * 0.2)
        levels = _sample(self._cut_outs, chosen, across, down, shifts, spreads, *self.window)
        if jitter.degrade:
            levels[:] = 255 * (levels / 255) ** (1.8**gamma).astype(np.float32)[:, None, None]
            grain = np.float32(np.maximum(noise, 0)[:, None, None] ** 2 * 7)
            levels += grain * rng.standard_normal(levels.shape, np.float32)
        return np.asarray(levels.clip(0, 255) + 0.5, np.uint8)

    def _cut_out(self, photo: MarkedPhoto) -> Pixels:
        grey = photo.read_grey()
        size = np.ceil(np.multiply(self.window, DETAIL * MARGIN)).astype(int)
        cut_outs = []
        for x, y, w, h, turn in photo.placements:
            if not (0 <= x <= grey.shape[1] and 0 <= y <= grey.shape[0]):
                raise ValueError(f"{photo.path}: an object at {x:.0f}, {y:.0f} is outside it")
            step = np.sqrt(w * h / np.prod(self.window)) / DETAIL
            shrunk = np.maximum(np.rint(np.divide(grey.shape[::-1], max(step, 1))), 1).astype(int)
            source = cv2.resize(grey, shrunk.tolist(), interpolation=cv2.INTER_AREA)
            ratios = shrunk / grey.shape[::-1]
            cos, sin = step * np.cos(turn), step * np.sin(turn)
            axes = ratios[:, None] * np.array([[cos, -sin], [sin, cos]])
            to_source = np.column_stack([axes, ratios * (x, y) - 0.5 - axes @ (size - 1) / 2])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cut_outs.append(
                cv2.warpAffine(source, to_source, size.tolist(), None, flags, cv2.BORDER_REPLICATE)
            )
        return np.stack(cut_outs)


@numba.njit(nogil=True, fastmath=True, cache=True)
def _sample(
    cut_outs: Pixels,
    chosen: NDArray[np.int64],
    across: NDArray[np.complex128],
    down: NDArray[np.complex128],
    shifts: NDArray[np.complex128],
    spreads: NDArray[np.float64],
    width: int,
    height: int,
) -> NDArray[np.float32]:
    """Each pixel averages four taps, `spreads` pixels off centre: 0 aliases, over 1/4 blurs."""
    _, rows, columns = cut_outs.shape
    levels = np.zeros((len(chosen), height, width), np.float32)
    for n in range(len(chosen)):
        source = cut_outs[chosen[n]]
        centre = complex(columns - 1, rows - 1) / 2 + shifts[n]
        for corner in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
            for y in range(height):
                start = centre + DETAIL * spreads[n] * corner + down[n] * (y - (height - 1) / 2)
                for x in range(width):
                    at = start + across[n] * (x - (width - 1) / 2)
                    u = min(max(at.real, 0.0), columns - 1.001)
                    v = min(max(at.imag, 0.0), rows - 1.001)
                    left, top = int(u), int(v)
                    u, v = u - left, v - top
                    upper = (1 - u) * source[top, left] + u * source[top, left + 1]
                    lower = (1 - u) * source[top + 1, left] + u * source[top + 1, left + 1]
                    levels[n, y, x] += ((1 - v) * upper + v * lower) / 4
    return levels
