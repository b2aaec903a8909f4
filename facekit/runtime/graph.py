"""Building an ONNX file, one operator at a time, where torch is not at hand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from facekit.atomic import replacing

Shapes = dict[str, Sequence[int | str]]


class Graph:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{self._prefix}{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: np.typing.NDArray[np.generic]) -> str:
        self.constants.append(
            numpy_helper.from_array(values, f"{self._prefix}constant{len(self.constants)}")
        )
        return self.constants[-1].name

    def whole(self, name: str, inputs: Shapes, outputs: Shapes) -> onnx.GraphProto:
        return helper.make_graph(self.nodes, name, floats(inputs), floats(outputs), self.constants)


def floats(shapes: Shapes) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]


def save_graph(graph: onnx.GraphProto, metadata: dict[str, str], output: Path) -> None:
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8, producer_name="facekit"
    )
    save_model(model, metadata, output)


def save_model(model: onnx.ModelProto, metadata: dict[str, str], output: Path) -> None:
    helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    with replacing(output) as partial:
        partial.write_bytes(model.SerializeToString())
