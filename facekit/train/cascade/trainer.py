"""Stage after stage, each boosted on the backgrounds that all before it let through."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.classic.cascade.files import checked, container_of, require_suffix, write_parts
from facekit.classic.cascade.parts import CascadeParts
from facekit.media.arrays import Pixels
from facekit.train.cascade.boosting import StageGoal, boost_stage
from facekit.train.cascade.pools import POOLS
from facekit.train.checkpoint import Checkpoint
from facekit.train.run import Run, console
from facekit.train.windows.backgrounds import Backgrounds
from facekit.train.windows.examples import Examples, Jitter, fitting_window
from facekit.train.windows.sources import read_backgrounds, read_objects

VISITS_TO_A_PHOTO = 2  # for one stage
LEAST_VISITS = 200
LEAST_BACKGROUND_SHARE = 0.05  # of those wanted; with fewer, a stage would learn them by heart
LEAST_DEVIATION = 10  # the engine passes over flatter windows, unless the features are LBP


@dataclass(frozen=True)
class Recipe:
    window: tuple[int, int] | None
    features: str
    goal: StageGoal
    samples: int  # of each class, for each stage
    mirror: bool


def train_cascade(
    object_sources: Sequence[Path], background_sources: Sequence[Path], recipe: Recipe, run: Run
) -> None:
    """Up to `run.steps` stages; fewer if the backgrounds have no more false alarms to give."""
    require_suffix(run.output)
    photos, scenes = read_objects(object_sources), read_backgrounds(background_sources)
    window = recipe.window or fitting_window(photos)
    checkpoint = run.checkpoint(photos + scenes, len(photos), recipe)
    parts, alarms = _restore(checkpoint, window)
    if len(parts.stages) > run.steps:
        raise checkpoint.refusal(f"more stages, {len(parts.stages)}")
    examples, backgrounds = Examples(photos, window), Backgrounds(scenes, window)
    console.print(f"{len(examples):,} objects in a window of {window[0]} x {window[1]}")
    # The search steps by 2 pixels and by a tenth in size.
    jitter = Jitter(degrees=10, scale=0.06, shift_px=0.8, mirror=recipe.mirror, degrade=True)
    visits = max(LEAST_VISITS, VISITS_TO_A_PHOTO * len(scenes))

    while len(parts.stages) < run.steps:
        started, rng = time.monotonic(), np.random.default_rng([run.seed, len(parts.stages)])
        cascade = checked(run.output, container_of(parts)) if parts.stages else None
        find = partial(accepted_corners, cascade) if cascade else None
        alarms = _passing(alarms, cascade, recipe)
        harvest = backgrounds.mine(find, recipe.samples - len(alarms), visits, rng)
        alarms = _passing(np.concatenate([alarms, harvest.windows]), cascade, recipe)
        if len(alarms) < LEAST_BACKGROUND_SHARE * recipe.samples:
            console.print(f"stopping: the backgrounds give only {len(alarms)} false alarms")
            break
        objects = _passing(examples.draw(2 * recipe.samples, jitter, rng), cascade, recipe)
        if len(objects) < 2:
            raise ValueError("the objects have too little contrast; try --features lbp")
        boosted, others = np.array_split(objects, 2)
        pool = POOLS[recipe.features]
        stage = boost_stage(pool, boosted, others, alarms, recipe.goal, parts.features, rng)
        parts.stages.append(stage)
        checkpoint.save(parts.to_arrays() | {"false_alarms": alarms})
        console.print(
            f"stage {len(parts.stages)}/{run.steps}: {len(stage.trees)} stumps, "
            f"{time.monotonic() - started:.0f} s; reached by "
            f"{len(objects) / (2 * recipe.samples):.1%} of objects and "
            f"{harvest.rate if cascade else 1:.1e} of backgrounds"
        )
    if not parts.stages:
        raise ValueError("the backgrounds are too small or too plain to learn from")
    write_parts(parts, run.output)


def accepted_corners(cascade: _core.Cascade, grey: Pixels) -> NDArray[np.int32]:
    boxes, _, _ = cascade.detect(grey[..., None], 2, 0, cascade.window, cascade.window, 1)
    return boxes[:, :2]


def _passing(windows: Pixels, cascade: _core.Cascade | None, recipe: Recipe) -> Pixels:
    if not cascade or not len(windows):
        lively = windows[:, 1:-1, 1:-1].std(axis=(1, 2)) > LEAST_DEVIATION
        return windows.compress(lively | (recipe.features == "lbp"), axis=0)
    # One above the other, each on an even row, since the search steps by 2.
    column = np.pad(windows, ((0, 0), (0, 2 + windows.shape[1] % 2), (0, 0)))
    tops = accepted_corners(cascade, column.reshape(-1, windows.shape[2]))[:, 1]
    return np.asarray(windows[tops[tops % column.shape[1] == 0] // column.shape[1]])


def _restore(checkpoint: Checkpoint, window: tuple[int, int]) -> tuple[CascadeParts, Pixels]:
    if not (arrays := checkpoint.load()):
        return CascadeParts(window, [], []), np.empty((0, *window[::-1]), np.uint8)
    alarms, parts = arrays.pop("false_alarms"), CascadeParts.from_arrays(arrays)
    console.print(f"continuing after stage {len(parts.stages)}")
    return parts, alarms
