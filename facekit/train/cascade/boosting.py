"""One stage: stumps added by Gentle AdaBoost until it rejects enough (after Friedman)."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facekit.classic.cascade.parts import Feature, Node, Stage, Tree
from facekit.media.arrays import Pixels
from facekit.train.cascade.pools import CODES, Codes, Floats, Integrals, Pool, in_slices

MOST_STUMPS = 300
TINY_WEIGHT = 1e-6  # of a total of 1; keeps a side with next to no windows from deciding


@dataclass(frozen=True)
class StageGoal:
    hit_rate: float  # the least share of objects that a stage passes
    false_alarm_rate: float  # the most of the backgrounds that reach it


def boost_stage(
    pool_type: type[Pool],
    objects: Pixels,
    other_objects: Pixels,
    backgrounds: Pixels,
    goal: StageGoal,
    features: list[Feature],
    rng: np.random.Generator,
) -> Stage:
    """Appends the stage's features to `features`.

    The threshold is set on `other_objects`, since those that were boosted on pass too easily.
    """
    pool = pool_type(Integrals(np.concatenate([objects, backgrounds])), rng)
    others, count = Integrals(other_objects), len(objects)
    sums, other_sums = np.zeros(pool.codes.shape[1]), np.zeros(len(other_objects))
    trees = []
    for _ in range(MOST_STUMPS):
        weights = np.r_[np.exp(-sums[:count]) / count, np.exp(sums[count:]) / len(backgrounds)]
        weights = (weights / weights.sum()).astype(np.float32)
        index, goes_left, leaves = best_stump(pool, weights, count)
        outputs = np.where(goes_left, *leaves)
        sums += outputs[pool.codes[index]]
        other_sums += outputs[pool.codes_of(index, others)]
        trees.append(Tree([Node(0, -1, len(features), pool.split(index, goes_left))], leaves))
        features.append(pool.feature(index))
        threshold = np.quantile(other_sums, 1 - goal.hit_rate, method="lower")
        if np.mean(sums[count:] >= threshold) <= goal.false_alarm_rate:
            break
    # Midway to the next background, which leaves objects that were never seen some room.
    rejected = sums[count:][sums[count:] < threshold]
    return Stage(float((threshold + rejected.max()) / 2 if len(rejected) else threshold), trees)


def best_stump(
    pool: Pool, weights: Floats, objects: int
) -> tuple[int, NDArray[np.bool_], list[float]]:
    """The feature, the codes that go left, and both leaves, with the least squared error."""
    gains = np.empty(len(pool.codes))
    in_slices(
        len(gains),
        lambda part: _gains(pool.codes[part], weights, objects, pool.ordered, gains[part]),
    )
    index = int(gains.argmax())
    histograms = _histograms(pool.codes[index], weights, objects)
    goes_left = np.zeros(CODES, bool)
    goes_left[_best_cut(histograms, pool.ordered)[1]] = True
    sides = (histograms[:, side].sum(axis=1) for side in (goes_left, ~goes_left))
    return index, goes_left, [float((yes - no) / (yes + no + TINY_WEIGHT)) for yes, no in sides]


@numba.njit(nogil=True, cache=True)
def _gains(
    codes: Codes, weights: Floats, objects: int, ordered: bool, gains: NDArray[np.float64]
) -> None:
    for feature in range(len(codes)):
        gains[feature] = _best_cut(_histograms(codes[feature], weights, objects), ordered)[0]


@numba.njit(nogil=True, cache=True)
def _histograms(codes: Codes, weights: Floats, objects: int) -> Floats:
    """The weight of each code, among the objects and among the backgrounds."""
    histograms = np.zeros((2, CODES), np.float32)
    _add_up(codes[:objects], weights[:objects], histograms[0])
    _add_up(codes[objects:], weights[objects:], histograms[1])
    return histograms


@numba.njit(nogil=True, cache=True)
def _add_up(codes: Codes, weights: Floats, histogram: Floats) -> None:
    for n in range(len(codes)):
        histogram[codes[n]] += weights[n]


@numba.njit(nogil=True, fastmath=True, cache=True)
def _best_cut(histograms: Floats, ordered: bool) -> tuple[float, NDArray[np.int64]]:
    """How much it lowers the squared error, and the codes on its left."""
    leanings, totals = histograms[0] - histograms[1], histograms[0] + histograms[1]
    # Among subsets, the best is a prefix of the codes in the order of their means (Breiman).
    order = np.arange(CODES) if ordered else np.argsort(leanings / (totals + TINY_WEIGHT))
    leaning, total = leanings.sum(), totals.sum()
    left_leaning = left_total = best_gain = 0.0
    best_count = 1
    for count in range(1, CODES):
        left_leaning += leanings[order[count - 1]]
        left_total += totals[order[count - 1]]
        gain = left_leaning**2 / (left_total + TINY_WEIGHT)
        gain += (leaning - left_leaning) ** 2 / (abs(total - left_total) + TINY_WEIGHT)
        if gain > best_gain:
            best_gain, best_count = gain, count
    return best_gain, order[:best_count]
