"""The compact network as an ONNX file that gives probabilities and years."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from facekit.atomic import replacing
from facekit.models import ATTRIBUTES_FORMAT
from facekit.train.attributes.network import INPUT_PX, CompactNetwork, Stage
from facekit.train.layers import ConvNorm

# Sharpened answers to "older than this?" sum to nearly the median age, which errs least.
AGE_SHARPNESS = 2.0


class Graph:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str, output: str = "", **attributes: object) -> str:
        output = output or f"{self._prefix}{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def constant(self, values: np.typing.NDArray[np.generic]) -> str:
        self.constants.append(
            numpy_helper.from_array(values, f"{self._prefix}constant{len(self.constants)}")
        )
        return self.constants[-1].name

    def weights(self, values: Tensor) -> str:
        """Stored at half size; the runtime widens them once, when it loads the file."""
        halves = self.constant(values.detach().half().contiguous().numpy())
        return self.apply("Cast", halves, to=TensorProto.FLOAT)

    def convolve(self, x: str, layer: ConvNorm) -> str:
        weight, bias = layer.folded()
        return self.apply(
            "Conv",
            x,
            self.weights(weight),
            self.constant(bias.numpy()),
            strides=layer.conv.stride,
            pads=[*layer.conv.padding] * 2,
        )

    def rectified(self, x: str, layer: ConvNorm) -> str:
        return self.apply("Relu", self.convolve(x, layer))

    def stage(self, x: str, stage: Stage) -> str:
        x = self.rectified(x, stage.down)
        residual = self.convolve(self.rectified(x, stage.first), stage.second)
        return self.apply("Relu", self.apply("Add", residual, x))

    def on_whole_map(self, x: str, layer: ConvNorm) -> str:
        """Rectified. As a convolution, it would read all its weights again for every face."""
        weight, bias = layer.folded()
        operands = self.weights(weight.flatten(1)), self.constant(bias.numpy())
        return self.apply("Relu", self.apply("Gemm", self.apply("Flatten", x), *operands, transB=1))


def export_onnx(network: CompactNetwork, temperatures: dict[str, float], output: Path) -> None:
    graph = Graph()
    x = graph.rectified(graph.rectified("faces", network.stem), network.detail)
    for stage in network.stages:
        assert isinstance(stage, Stage)
        x = graph.stage(x, stage)
    features = graph.on_whole_map(x, network.gather)

    for name, head in network.heads.items():
        gain = (AGE_SHARPNESS if name == "age" else 1) / temperatures[name]
        parameters = (graph.constant((p.detach() * gain).numpy()) for p in head.parameters())
        answers = graph.apply("Sigmoid", graph.apply("Gemm", features, *parameters, transB=1))
        graph.apply("ReduceSum", answers, graph.constant(np.array([1])), output=name, keepdims=0)

    faces = helper.make_tensor_value_info("faces", TensorProto.FLOAT, ["N", 3, INPUT_PX, INPUT_PX])
    heads = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N"]) for name in network.heads
    ]
    save_onnx(helper.make_graph(graph.nodes, "attributes", [faces], heads, graph.constants), output)


def save_onnx(graph: onnx.GraphProto, output: Path) -> None:
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
        producer_name="facekit",
    )
    helper.set_model_props(model, ATTRIBUTES_FORMAT)
    onnx.checker.check_model(model, full_check=True)
    with replacing(output) as partial:
        partial.write_bytes(model.SerializeToString())
