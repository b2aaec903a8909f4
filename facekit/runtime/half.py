"""A multi-task CNN in half precision, which a GPU runs faster, and whether its results hold."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from PIL import Image

from facekit import _core, models

EXACT_SHARE = 0.2  # ResNet-50's stem and first stage would give five sixths of the error
PROBES = 16
PROBABILITY_TOLERANCE = 0.005
TOLERANCES = {"age": 0.25, "landmarks": 0.002, "expression": 0.02}  # in each head's units


def halved(file: Path) -> bytes | None:
    """None for a detector, and for the compact network, whose time goes into copying."""
    model = onnx.load(file)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    if metadata.get("kind") != "attributes" or any(
        node.op_type in ("QuantizeLinear", "Cast") for node in model.graph.node
    ):
        return None
    nodes = model.graph.node
    for node in nodes:
        node.name = node.name or node.output[0]
    convolutions = [at for at, node in enumerate(nodes) if node.op_type == "Conv"] or [0]
    exact = [node.name for node in nodes[: convolutions[int(EXACT_SHARE * len(convolutions))]]]
    half = convert_float_to_float16(model, keep_io_types=True, node_block_list=exact)
    _remove_round_trips(half.graph)
    return bytes(half.SerializeToString())


def _remove_round_trips(graph: onnx.GraphProto) -> None:
    """The converter casts to half and back between any two exact nodes, which would round them."""

    def casts_to(kind: int) -> dict[str, str]:
        casts = (node for node in graph.node if node.op_type == "Cast")
        return {cast.output[0]: cast.input[0] for cast in casts if cast.attribute[0].i == kind}

    narrowed, widened = casts_to(onnx.TensorProto.FLOAT16), casts_to(onnx.TensorProto.FLOAT)
    for node in graph.node:
        node.input[:] = [narrowed.get(widened.get(name, ""), name) for name in node.input]
    while unread := _unread_nodes(graph):
        for node in unread:
            graph.node.remove(node)


def _unread_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    read = {name for node in graph.node for name in node.input}
    read |= {output.name for output in graph.output}
    return [node for node in graph.node if not read.intersection(node.output)]


def holds(session: Any, reference: Any) -> bool:
    """On a face seen ever further off centre, so that its answers are unsure, which is hardest."""
    (given,), photo = reference.get_inputs(), np.asarray(Image.open(models.SAMPLE_PHOTO))
    side = given.shape[-1]
    regions = ([80 + 6 * n, 50 + 7 * n * (n % 2), 135, 135] for n in range(PROBES))
    crops = np.stack([_core.resample(photo, region, side, side)[..., :3] for region in regions])
    faces = {given.name: crops.transpose(0, 3, 1, 2).astype(np.float32, order="C")}
    answers = zip(
        reference.get_outputs(), session.run(None, faces), reference.run(None, faces), strict=True
    )
    return all(
        abs(half - whole).max() <= TOLERANCES.get(head.name, PROBABILITY_TOLERANCE)
        for head, half, whole in answers
    )
