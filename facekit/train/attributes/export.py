"""The multi-task networks as ONNX files that give probabilities and years."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from torch import Tensor, nn

from facekit.layout import is_free_column
from facekit.models import ATTRIBUTES_FORMAT
from facekit.runtime.graph import Graph, save_graph
from facekit.train.attributes import resnet
from facekit.train.attributes.network import INPUT_PX, CompactNetwork, Stage
from facekit.train.layers import ConvNorm

# Sharpened answers to "older than this?" sum to nearly the median age, which errs least.
AGE_SHARPNESS = 2.0


class LayerGraph(Graph):
    def __init__(self, prefix: str, halved: bool = True) -> None:
        super().__init__(prefix)
        self._halved = halved

    def weights(self, values: Tensor) -> str:
        """Where stored at half size, the runtime widens them once, when it loads the file."""
        if not self._halved:
            return self.constant(values.detach().contiguous().numpy())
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

    def bottleneck(self, x: str, block: nn.Module) -> str:
        assert isinstance(block, resnet.Bottleneck)
        inner = self.rectified(self.rectified(x, block.narrow), block.middle)
        shortcut = self.convolve(x, block.shortcut) if block.shortcut else x
        return self.apply("Relu", self.apply("Add", self.convolve(inner, block.wide), shortcut))

    def linear(self, x: str, layer: nn.Module, gain: float = 1) -> str:
        parameters = (self.constant((p.detach() * gain).numpy()) for p in layer.parameters())
        return self.apply("Gemm", x, *parameters, transB=1)

    def answer(self, features: str, layer: nn.Module, name: str, temperature: float) -> None:
        """The output `name`: a probability, or years."""
        logits = self.linear(features, layer, (AGE_SHARPNESS if name == "age" else 1) / temperature)
        if layer.out_features == 2:
            yes = self.constant(np.array(1))
            self.apply("Gather", self.apply("Softmax", logits), yes, output=name, axis=1)
        else:
            axes = self.constant(np.array([1]))
            self.apply("ReduceSum", self.apply("Sigmoid", logits), axes, output=name, keepdims=0)

    def save(self, input_px: int, heads: list[str], output: Path) -> None:
        faces = {"faces": ("N", 3, input_px, input_px)}
        save_onnx(self.whole("attributes", dict(faces), dict.fromkeys(heads, ("N",))), output)


def export_compact(network: nn.Module, temperatures: dict[str, float], output: Path) -> None:
    assert isinstance(network, CompactNetwork)
    graph = LayerGraph("compact.")
    x = graph.rectified(graph.rectified("faces", network.stem), network.detail)
    for stage in network.stages:
        assert isinstance(stage, Stage)
        x = graph.stage(x, stage)
    features = graph.on_whole_map(x, network.gather)
    for name, head in zip(network.names, network.heads, strict=True):
        graph.answer(features, head, name, temperatures[name])
    graph.save(INPUT_PX, network.names, output)


def export_resnet(network: nn.Module, temperatures: dict[str, float], output: Path) -> None:
    assert isinstance(network, resnet.MultiTaskResNet)
    graph = LayerGraph("resnet.", halved=False)
    x = graph.apply("Sub", "faces", graph.constant(resnet.IMAGENET_MEAN.numpy()))
    x = graph.apply("Div", x, graph.constant(resnet.IMAGENET_DEVIATION.numpy()))
    x = graph.rectified(x, network.stem)
    x = graph.apply("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in network.stages:
        for block in stage.children():
            x = graph.bottleneck(x, block)
    for name, branch in zip(network.names, network.branches, strict=True):
        assert isinstance(branch, resnet.TaskBranch)
        pooled = graph.apply("GlobalAveragePool", graph.bottleneck(x, branch.block))
        hidden = graph.apply("Relu", graph.linear(graph.apply("Flatten", pooled), branch.hidden))
        graph.answer(hidden, branch.head, name, temperatures[name])
    graph.save(resnet.INPUT_PX, network.names, output)


def save_onnx(graph: onnx.GraphProto, output: Path) -> None:
    own = [head.name for head in graph.output if is_free_column(head.name)]
    save_graph(graph, ATTRIBUTES_FORMAT | {"own_heads": ",".join(own)}, output)
