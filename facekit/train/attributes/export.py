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


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str, output: str = "", **attributes: object) -> str:
        output = output or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def constant(self, values: np.typing.NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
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


def export_onnx(network: CompactNetwork, temperatures: dict[str, float], output: Path) -> None:
    graph = _Graph()
    x = graph.rectified(graph.rectified("faces", network.stem), network.detail)
    for stage in network.stages:
        assert isinstance(stage, Stage)
        x = graph.rectified(x, stage.down)
        residual = graph.convolve(graph.rectified(x, stage.first), stage.second)
        x = graph.apply("Relu", graph.apply("Add", residual, x))
    # As a convolution, this layer would read its 2.4 MB of weights again for every face.
    weight, bias = network.gather.folded()
    operands = (
        graph.apply("Flatten", x),
        graph.weights(weight.flatten(1)),
        graph.constant(bias.numpy()),
    )
    features = graph.apply("Relu", graph.apply("Gemm", *operands, transB=1))

    for name, head in network.heads.items():
        gain = (AGE_SHARPNESS if name == "age" else 1) / temperatures[name]
        parameters = (graph.constant((p.detach() * gain).numpy()) for p in head.parameters())
        answers = graph.apply("Sigmoid", graph.apply("Gemm", features, *parameters, transB=1))
        graph.apply("ReduceSum", answers, graph.constant(np.array([1])), output=name, keepdims=0)

    faces = helper.make_tensor_value_info("faces", TensorProto.FLOAT, ["N", 3, INPUT_PX, INPUT_PX])
    heads = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N"]) for name in network.heads
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "attributes", [faces], heads, graph.constants),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
        producer_name="facekit",
    )
    helper.set_model_props(model, ATTRIBUTES_FORMAT)
    onnx.checker.check_model(model, full_check=True)
    with replacing(output) as partial:
        partial.write_bytes(model.SerializeToString())
