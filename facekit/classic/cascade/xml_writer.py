"""A cascade in the XML of `opencv_traincascade`, which OpenCV 4 loads."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from facekit.classic.cascade.parts import CascadeParts, Feature, LbpFeature, Stage


def cascade_xml(parts: CascadeParts) -> bytes:
    storage = Element("opencv_storage")
    cascade = SubElement(storage, "cascade", type_id="opencv-cascade-classifier")
    SubElement(cascade, "stageType").text = "BOOST"
    SubElement(cascade, "featureType").text = "LBP" if parts.is_lbp else "HAAR"
    _add(cascade, "height", parts.window[1])
    _add(cascade, "width", parts.window[0])
    most_trees = max(len(stage.trees) for stage in parts.stages)
    _add(SubElement(cascade, "stageParams"), "maxWeakCount", most_trees)
    _add(SubElement(cascade, "featureParams"), "maxCatCount", 256 if parts.is_lbp else 0)
    _add(cascade, "stageNum", len(parts.stages))
    SubElement(cascade, "stages").extend(map(_stage, parts.stages))
    SubElement(cascade, "features").extend(map(_feature, parts.features))
    ElementTree.indent(storage)
    return b'<?xml version="1.0"?>\n' + bytes(ElementTree.tostring(storage)) + b"\n"


def _stage(stage: Stage) -> Element:
    element = Element("_")
    _add(element, "maxWeakCount", len(stage.trees))
    _add(element, "stageThreshold", stage.threshold)
    trees = SubElement(element, "weakClassifiers")
    for tree in stage.trees:
        numbers: list[float] = []
        for left, right, feature, split in tree.nodes:
            numbers += left, right, feature, *(split if isinstance(split, Iterable) else [split])
        weak = SubElement(trees, "_")
        _add(weak, "internalNodes", *numbers)
        _add(weak, "leafValues", *tree.leaves)
    return element


def _feature(feature: Feature) -> Element:
    element = Element("_")
    if isinstance(feature, LbpFeature):
        _add(element, "rect", *feature.cell)
        return element
    rectangles = SubElement(element, "rects")
    for rectangle, weight in zip(feature.rectangles, feature.weights, strict=True):
        _add(rectangles, "_", *rectangle, weight)
    _add(element, "tilted", int(feature.tilted))
    return element


def _add(parent: Element, tag: str, *numbers: float) -> None:
    # Nine digits bring a float32 back exactly, and OpenCV knows a real number by its point.
    words = (f"{number:.8e}" if isinstance(number, float) else str(number) for number in numbers)
    SubElement(parent, tag).text = " ".join(words)
