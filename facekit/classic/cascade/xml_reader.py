"""OpenCV's cascade XML, in the formats of `opencv_traincascade` and `opencv_haartraining`."""

from collections.abc import Callable
from typing import TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from facekit.classic.cascade.parts import (
    MOST_RECTANGLES,
    CascadeParts,
    Feature,
    HaarFeature,
    LbpFeature,
    Node,
    Stage,
    Tree,
)

Part = TypeVar("Part")

LBP_WORDS = 8


def parse_cascade(xml: bytes) -> CascadeParts:
    """Raises ValueError with the fault and its place. The core checks geometry and links."""
    if b"<html" in xml[:1000].lower():
        raise ValueError("a web page, not a cascade; download the raw file")
    try:
        storage = ElementTree.fromstring(xml.lstrip())
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not XML, or cut short: {error}") from None
    if storage.tag != "opencv_storage" or not len(storage):
        raise ValueError("not a cascade: expected one inside <opencv_storage>")
    cascade = storage[0]
    return _new_cascade(cascade) if cascade.find("size") is None else _old_cascade(cascade)


def _new_cascade(cascade: Element) -> CascadeParts:
    kind = _text(cascade, "featureType")
    if kind not in ("HAAR", "LBP"):
        raise ValueError(f"its features are {kind}; facekit, like OpenCV 4, runs HAAR and LBP")
    node_length = 3 + (LBP_WORDS if kind == "LBP" else 1)

    def tree(element: Element) -> Tree:
        words = _text(element, "internalNodes").split()
        if not words or len(words) % node_length:
            raise ValueError(f"<internalNodes> must hold {node_length} numbers for each node")
        nodes = []
        for start in range(0, len(words), node_length):
            left, right, feature, *rest = words[start : start + node_length]
            split = tuple(map(int, rest)) if kind == "LBP" else float(rest[0])
            nodes.append(Node(int(left), int(right), int(feature), split))
        return Tree(nodes, _numbers(element, "leafValues", float, len(nodes) + 1))

    def stage(element: Element) -> Stage:
        (threshold,) = _numbers(element, "stageThreshold", float)
        return Stage(threshold, _each(_child(element, "weakClassifiers"), "tree", tree))

    (width,), (height,) = _numbers(cascade, "width", int), _numbers(cascade, "height", int)
    feature = _lbp_feature if kind == "LBP" else _haar_feature
    return CascadeParts(
        (width, height),
        _each(_child(cascade, "stages"), "stage", stage),
        _each(_child(cascade, "features"), "feature", feature),
    )


def _old_cascade(cascade: Element) -> CascadeParts:
    features: list[Feature] = []

    def tree(element: Element) -> Tree:
        leaves: list[float] = []

        def child(node: Element, side: str) -> int:
            if node.find(f"{side}_val") is None:
                return _numbers(node, f"{side}_node", int)[0]
            leaves.extend(_numbers(node, f"{side}_val", float))
            return 1 - len(leaves)

        def node(element: Element) -> Node:
            features.append(_haar_feature(_child(element, "feature")))
            (threshold,) = _numbers(element, "threshold", float)
            return Node(
                child(element, "left"), child(element, "right"), len(features) - 1, threshold
            )

        nodes = _each(element, "node", node)
        if len(leaves) != len(nodes) + 1:
            raise ValueError(f"{len(nodes)} nodes need {len(nodes) + 1} leaves, not {len(leaves)}")
        return Tree(nodes, leaves)

    def stage(element: Element) -> Stage:
        (threshold,) = _numbers(element, "stage_threshold", float)
        return Stage(threshold, _each(_child(element, "trees"), "tree", tree))

    width, height = _numbers(cascade, "size", int, 2)
    return CascadeParts((width, height), _each(_child(cascade, "stages"), "stage", stage), features)


def _haar_feature(element: Element) -> Feature:
    rows = [(rectangle.text or "").split() for rectangle in _child(element, "rects")]
    if not 1 <= len(rows) <= MOST_RECTANGLES or any(len(row) != 5 for row in rows):
        raise ValueError("<rects> must hold one to three of `x y w h weight`")
    return HaarFeature(
        tuple((int(x), int(y), int(w), int(h)) for x, y, w, h, _ in rows),
        tuple(float(row[4]) for row in rows),
        int(element.findtext("tilted", "0")) != 0,
    )


def _lbp_feature(element: Element) -> Feature:
    x, y, w, h = _numbers(element, "rect", int, 4)
    return LbpFeature((x, y, w, h))


def _each(sequence: Element, noun: str, parse: Callable[[Element], Part]) -> list[Part]:
    parts: list[Part] = []
    try:
        for element in sequence:
            parts.append(parse(element))
    except ValueError as error:
        raise ValueError(f"{noun} {len(parts)}: {error}") from None
    if not parts:
        raise ValueError(f"there is no {noun}")
    return parts


def _child(element: Element, tag: str) -> Element:
    if (child := element.find(tag)) is None:
        raise ValueError(f"<{tag}> is missing")
    return child


def _text(element: Element, tag: str) -> str:
    return (_child(element, tag).text or "").strip()


def _numbers(element: Element, tag: str, kind: Callable[[str], Part], count: int = 1) -> list[Part]:
    words = _text(element, tag).split()
    if len(words) != count:
        raise ValueError(f"<{tag}> holds {len(words)} numbers, expected {count}")
    return list(map(kind, words))
