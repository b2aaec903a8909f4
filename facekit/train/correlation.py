"""`facekit train correlation`: average the examples, then set thresholds against backgrounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from facekit import _core, models
from facekit.atomic import replacing
from facekit.classic.templates import match_template
from facekit.media.arrays import Pixels
from facekit.train.run import Run, console
from facekit.train.windows.backgrounds import Backgrounds
from facekit.train.windows.examples import Examples, Jitter, fitting_window
from facekit.train.windows.sources import read_backgrounds, read_objects

FILTERS = ("grey", "sobel-x", "sobel-y")  # in the order of the file's numbers
JITTER = Jitter(degrees=5, scale=0.06, shift_px=0.5)  # what the search's own steps leave
FOLDS = 8
DRAWS_A_FOLD = 500
LEAST_DEVIATION = 0.05  # a handful of examples understates how objects vary
LOGITS_A_DEVIATION = 4
MISSED_SHARE = 0.05
BACKGROUND_VISITS = 300
QUIET_LEVEL_SHARE = 0.99  # of pyramid levels; about one false alarm in four photos

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Correlations:
    filters: list[int]
    templates: Pixels
    thresholds: Floats
    slopes: Floats

    def container(self) -> bytes:
        arrays: dict[str, NDArray[Any]] = {
            "filters": np.array(self.filters, np.int32),
            "templates": self.templates,
            "thresholds": self.thresholds.astype(np.float32),
            "slopes": self.slopes.astype(np.float32),
        }
        return safetensors.numpy.save(arrays, models.CORRELATION_FORMAT)

    def logits(self, correlations: Floats) -> Floats:
        """The lowest over the last axis, which is the filter."""
        return np.asarray(((correlations - self.thresholds) * self.slopes).min(axis=-1))

    def best_corner(self, grey: Pixels) -> NDArray[np.integer]:
        logits = self.logits(_maps(grey, self.filters, self.templates))
        return np.array([np.unravel_index(logits.argmax(), logits.shape)[::-1]])


def train_correlation(
    object_sources: Sequence[Path],
    background_sources: Sequence[Path],
    window: tuple[int, int] | None,
    filter_names: Sequence[str],
    mirror: bool,
    run: Run,
) -> None:
    run.require_new_output()
    if unknown := set(filter_names) - set(FILTERS):
        raise ValueError(f"unknown filter {min(unknown)!r}; choose from {', '.join(FILTERS)}")
    filters, rng = [FILTERS.index(name) for name in filter_names], np.random.default_rng(run.seed)
    photos, scenes = read_objects(object_sources), read_backgrounds(background_sources)
    window = window or fitting_window(photos)
    examples = Examples(photos, window)
    console.print(f"{len(examples):,} objects in a window of {window[0]} x {window[1]}")

    templates, of_objects = _cross_validated(examples, filters, mirror, rng)
    slopes = LOGITS_A_DEVIATION / np.maximum(of_objects.std(axis=0), LEAST_DEVIATION)
    model = Correlations(filters, templates, of_objects.mean(axis=0), slopes)
    backgrounds = Backgrounds(scenes, window)
    alarms = backgrounds.mine(model.best_corner, BACKGROUND_VISITS * 50, BACKGROUND_VISITS, rng)
    if not len(alarms.windows):
        raise ValueError("the backgrounds have no room beside their objects")

    objects = model.logits(of_objects)
    quiet = np.quantile(
        model.logits(_scores(alarms.windows, filters, templates)), QUIET_LEVEL_SHARE
    )
    bar = max(quiet, (quiet + np.quantile(objects, MISSED_SHARE)) / 2)
    model = replace(model, thresholds=model.thresholds + bar / slopes)
    for name, threshold in zip(filter_names, model.thresholds, strict=True):
        console.print(f"{name}: threshold {threshold:.2f}")
    console.print(f"{np.mean(objects >= bar):.0%} of held-out, jittered examples pass")
    with replacing(run.output) as partial:
        partial.write_bytes(model.container())


def _cross_validated(
    examples: Examples, filters: list[int], mirror: bool, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """The templates, and the (draws, filters) scores of examples that theirs did not include."""
    folds = [examples.part(k, FOLDS) for k in range(min(FOLDS, len(examples)))]
    sums = np.array([_patterns(fold.upright(mirror), filters).sum(axis=0) for fold in folds])
    scores = []
    for fold, own in zip(folds, sums, strict=True):
        others = _as_templates(sums.sum(axis=0) - own * (len(folds) > 1))
        scores.append(_scores(fold.draw(DRAWS_A_FOLD, JITTER, rng), filters, others))
    templates = _as_templates(sums.sum(axis=0))
    if not np.ptp(templates, axis=(1, 2)).all():
        raise ValueError("the examples are flat under one of the filters; choose others")
    return templates, np.concatenate(scores)


def _patterns(windows: Pixels, filters: list[int]) -> Floats:
    """(windows, filters, height - 2, width - 2), each with a mean of 0 and a length of 1."""
    column = np.pad(windows.reshape(-1, windows.shape[2]), ((0, 2), (0, 0)))[..., None]
    shape = len(windows), windows.shape[1], -1
    seen = np.stack([_core.filtered(column, f).reshape(shape)[:, :-2] for f in filters], axis=1)
    return _unit(seen)


def _unit(pixels: Pixels) -> Floats:
    centred = pixels - pixels.mean(axis=(-2, -1), keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=(-2, -1), keepdims=True).clip(1e-9))


def _as_templates(sums: Floats) -> Pixels:
    raised = sums - sums.min(axis=(1, 2), keepdims=True)
    return np.asarray(255 * raised / raised.max(axis=(1, 2), keepdims=True).clip(1e-9), np.uint8)


def _scores(windows: Pixels, filters: list[int], templates: Pixels) -> Floats:
    return np.asarray(np.einsum("nfyx,fyx->nf", _patterns(windows, filters), _unit(templates)))


def _maps(grey: Pixels, filters: list[int], templates: Pixels) -> Floats:
    seen = (_core.filtered(grey[..., None], number) for number in filters)
    return np.stack(list(map(match_template, seen, templates)), axis=-1, dtype=float)
