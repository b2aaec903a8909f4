"""A cascade as plain values, and as the container's arrays (docs/formats.md)."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
Rectangle = tuple[int, int, int, int]  # x, y, w, h

MOST_RECTANGLES = 3


class HaarFeature(NamedTuple):
    rectangles: tuple[Rectangle, ...]
    weights: tuple[float, ...]
    tilted: bool = False


class LbpFeature(NamedTuple):
    cell: Rectangle  # the top left one of nine


Feature = HaarFeature | LbpFeature


class Node(NamedTuple):
    left: int  # a later node of the tree or, if 0 or less, the leaf of minus this number
    right: int
    feature: int
    split: float | tuple[int, ...]  # Haar: a threshold. LBP: the codes that go left, in 8 words


class Tree(NamedTuple):
    nodes: list[Node]
    leaves: list[float]


class Stage(NamedTuple):
    threshold: float
    trees: list[Tree]


@dataclass
class CascadeParts:
    window: tuple[int, int]  # width, height
    stages: list[Stage]
    features: list[Feature]

    @property
    def is_lbp(self) -> bool:
        return isinstance(self.features[0], LbpFeature)

    def to_arrays(self) -> Arrays:
        trees = [tree for stage in self.stages for tree in stage.trees]
        nodes = [node for tree in trees for node in tree.nodes]
        splits = [node.split for node in nodes]
        arrays = {
            "window": _integers(self.window),
            "stage_sizes": _integers([len(stage.trees) for stage in self.stages]),
            "stage_thresholds": _floats([stage.threshold for stage in self.stages]),
            "tree_sizes": _integers([len(tree.nodes) for tree in trees]),
            "nodes": _integers([node[:3] for node in nodes]),
            "leaves": _floats([leaf for tree in trees for leaf in tree.leaves]),
        }
        haar = [_padded(feature) for feature in self.features if isinstance(feature, HaarFeature)]
        if not haar:
            cells = _integers(self.features).reshape(-1, 4)
            return arrays | {"left_codes": _integers(splits), "cells": cells}
        return arrays | {
            "thresholds": _floats(splits),
            "rectangles": _integers([feature.rectangles for feature in haar]),
            "weights": _floats([feature.weights for feature in haar]),
            "tilted": _integers([feature.tilted for feature in haar]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CascadeParts":
        lists = {name: array.tolist() for name, array in arrays.items()}
        features: list[Feature]
        if "cells" in lists:
            features = [LbpFeature(tuple(cell)) for cell in lists["cells"]]
            splits = [tuple(codes) for codes in lists["left_codes"]]
        else:
            columns = lists["rectangles"], lists["weights"], lists["tilted"]
            features = [_unpadded(*feature) for feature in zip(*columns, strict=True)]
            splits = lists["thresholds"]
        nodes = (
            Node(a, b, c, split) for (a, b, c), split in zip(lists["nodes"], splits, strict=True)
        )
        leaves = iter(lists["leaves"])
        trees = (
            Tree(list(islice(nodes, size)), list(islice(leaves, size + 1)))
            for size in lists["tree_sizes"]
        )
        stages = [
            Stage(threshold, list(islice(trees, size)))
            for threshold, size in zip(lists["stage_thresholds"], lists["stage_sizes"], strict=True)
        ]
        return cls(tuple(lists["window"]), stages, features)


def _integers(values: Any) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def _floats(values: Any) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):  # the core refuses an infinity, and names it
        return np.array(values, np.float32)


def _padded(feature: HaarFeature) -> HaarFeature:
    missing = MOST_RECTANGLES - len(feature.weights)
    return HaarFeature(
        feature.rectangles + ((0, 0, 0, 0),) * missing,
        feature.weights + (0.0,) * missing,
        feature.tilted,
    )


def _unpadded(rectangles: list[list[int]], weights: list[float], tilted: int) -> HaarFeature:
    count = MOST_RECTANGLES if weights[2] else 2
    kept = tuple((x, y, w, h) for x, y, w, h in rectangles[:count])
    return HaarFeature(kept, tuple(weights[:count]), bool(tilted))
