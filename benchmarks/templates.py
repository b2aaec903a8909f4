"""Normalised correlation against `cv2.matchTemplate`, with templates cut from the photos."""

from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.bench import Bench, Rows
from benchmarks.peers import Array
from benchmarks.timing import at_each_simd_level, each, race
from facekit import find_template, match_template

MAPS = ((160, 120, 20), (640, 480, 20), (640, 480, 64), (640, 480, 200), (1920, 1080, 64))
TRIALS = 100
NOISE_LEVELS = 5

Trial = tuple[Array, Array]  # a photo and a template


def templates(bench: Bench) -> Rows:
    rows = []
    for width, height, side in MAPS:
        trials = _trials(bench.grey_photos(width, height, 24), side, noise=0)
        gaps = [np.mean(abs(match_template(*t) - _opencv_map(t)) <= 0.001) for t in trials]
        row = {"job": f"map, {width} x {height}, {side} px", "agrees": f"{np.mean(gaps):.4f}"}
        rows.append(row | _ratios(bench, trials, lambda trial: match_template(*trial), _opencv_map))
    for noise in (0, NOISE_LEVELS):
        trials = _trials(bench.grey_photos(1920, 1080, TRIALS), 64, noise)
        same = np.mean([_our_best(trial) == _opencv_best(trial) for trial in trials])
        row = {"job": f"best match, 1920 x 1080, 64 px, noise {noise}", "agrees": f"{same:.2f}"}
        rows.append(row | _ratios(bench, trials, _our_best, _opencv_best))
    return rows


def _trials(photos: list[Array], side: int, noise: float) -> list[Trial]:
    rng, trials = np.random.default_rng(0), []
    for photo in photos:
        template = photo[:1, :1]
        while template.std() < 1:  # a flat one matches nowhere, or everywhere
            y, x = rng.integers(np.subtract(photo.shape, side - 1))
            template = photo[y : y + side, x : x + side].copy()
        trials.append((rng.normal(photo, noise).clip(0, 255).astype(np.uint8), template))
    return trials


def _ratios(
    bench: Bench,
    trials: list[Trial],
    ours: Callable[[Trial], object],
    theirs: Callable[[Trial], object],
) -> dict[str, str]:
    levels = at_each_simd_level(each(ours))
    times = race({"OpenCV": each(theirs), **levels}, trials, bench.rounds)
    ratios = {f"x {name}": f"{times['OpenCV'].median / times[name].median:.1f}" for name in levels}
    return {"OpenCV ms": str(times["OpenCV"]), **ratios}


def _opencv_map(trial: Trial) -> Array:
    return np.asarray(cv2.matchTemplate(*trial, cv2.TM_CCOEFF_NORMED))


def _opencv_best(trial: Trial) -> tuple[int, ...]:
    return tuple(cv2.minMaxLoc(_opencv_map(trial))[3])


def _our_best(trial: Trial) -> tuple[int, ...]:
    (match,) = find_template(*trial)
    return round(match.x), round(match.y)
