"""A branch that leaves the multi-task CNN after its first stage, which it shares unchanged."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from facekit import models
from facekit.io.arrays import Pixels
from facekit.runtime.graph import floats
from facekit.train.attributes.export import LayerGraph, save_onnx
from facekit.train.attributes.network import INPUT_PX, Stage
from facekit.train.layers import ConvNorm

FEATURES = 256
HEAD_OUTPUTS = {"landmarks": 136, "pose": 6, "expression": len(models.ACTION_UNITS)}
HEAD_SCALES = {"landmarks": 0.05, "pose": 0.2, "expression": 1.0}  # so that all learn at one pace


class Trunk:
    """The attribute model without any such branch, and its shared layers as a function."""

    def __init__(self, file: Path) -> None:
        model = onnx.load(file)
        sums = [node.output[0] for node in model.graph.node if node.op_type == "Add"]
        shared = [node.output[0] for node in model.graph.node if node.input[:1] == sums[:1]]
        if not shared or model.graph.input[0].type.tensor_type.shape.dim[-1].dim_value != INPUT_PX:
            raise ValueError(f"{file}: expected a compact model from `facekit train attributes`")
        self.output = shared[0]
        parts = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
        kept = [output.name for output in model.graph.output if output.name not in HEAD_OUTPUTS]
        self.model = parts.extract_model(["faces"], kept)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        front = parts.extract_model(["faces"], [self.output]).SerializeToString()
        self._session = onnxruntime.InferenceSession(front, options, ["CPUExecutionProvider"])

    def __call__(self, views: Pixels) -> Tensor:
        faces = views.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        maps = torch.from_numpy(self._session.run(None, {"faces": faces})[0])
        return maps.contiguous(memory_format=torch.channels_last)


class GeometryBranch(nn.Module):
    """(N, 64, 10, 10) shared maps to each head's values. 10 million multiply-adds."""

    def __init__(self) -> None:
        super().__init__()
        self.stage = Stage(64, 128)
        self.narrow = ConvNorm(128, 64, size=1)
        self.gather = ConvNorm(64, FEATURES, size=5, stride=5)
        self.mix = ConvNorm(FEATURES, FEATURES, size=1)
        self.heads = nn.ModuleDict({n: nn.Linear(FEATURES, o) for n, o in HEAD_OUTPUTS.items()})

    def forward(self, maps: Tensor) -> dict[str, Tensor]:
        x = self.gather.on_whole_map(self.narrow(self.stage(maps)).relu_()).relu_()
        features = (x + self.mix.on_whole_map(x).relu_()).flatten(1)
        with torch.autocast(maps.device.type, enabled=False):  # bf16 is too coarse for points
            return {n: head(features.float()) * HEAD_SCALES[n] for n, head in self.heads.items()}

    def export(self, trunk: Trunk, output: Path) -> None:
        graph = LayerGraph("branch.")
        x = graph.rectified(graph.stage(trunk.output, self.stage), self.narrow)
        x = graph.on_whole_map(x, self.gather)
        features = graph.apply("Add", x, graph.on_whole_map(x, self.mix))
        for name, head in self.heads.items():
            scaled = (
                graph.constant((p.detach() * HEAD_SCALES[name]).numpy()) for p in head.parameters()
            )
            graph.apply("Gemm", features, *scaled, transB=1, output=name)
        whole = trunk.model.graph
        whole.name = "attributes"
        del whole.value_info[:]
        whole.node.extend(graph.nodes)
        whole.initializer.extend(graph.constants)
        whole.output.extend(floats({name: ["N", size] for name, size in HEAD_OUTPUTS.items()}))
        save_onnx(whole, output)


def geometry_loss(values: dict[str, Tensor], targets: dict[str, Tensor]) -> Tensor:
    """Targets are NaN where a face lacks the label."""
    known = {name: ~target.isnan() for name, target in targets.items()}
    points, axes = (
        (values[name] - targets[name].nan_to_num()).mul(known[name]).reshape(-1, 2)
        for name in ("landmarks", "pose")
    )
    entropy = functional.binary_cross_entropy_with_logits(
        values["expression"], targets["expression"].nan_to_num(), reduction="none"
    )
    # The units that people labelled count for more than the teacher's.
    trusted = [3.0 if unit in ("AU12", "AU25", "AU45") else 1.0 for unit in models.ACTION_UNITS]
    units = entropy * known["expression"] * entropy.new_tensor(trusted)
    return 60 * _lengths(points).mean() + 6 * _lengths(axes).mean() + 2 * units.mean()


def _lengths(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(-1) + 1e-6).sqrt()
