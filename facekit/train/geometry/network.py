"""A branch that leaves the multi-task CNN after its first stage, which it shares unchanged."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from facekit import _core
from facekit.faces.schema import POINT_COLUMNS
from facekit.media.arrays import Pixels
from facekit.train.attributes.export import save_attribute_model
from facekit.train.attributes.network import Stage
from facekit.train.layers import ConvNorm
from facekit.train.onnx_export import OPSET, exported, store_at_half_size

FEATURES = 256
SHARED_MAP = 64, 10, 10  # channels, height and width
UNITS = tuple(f"AU{number:02}" for number in _core.CNN_UNITS)
POSE_VALUES = 3 * 2  # x and y of each of the head's axes
HEAD_OUTPUTS = {"landmarks": len(POINT_COLUMNS), "pose": POSE_VALUES, "expression": len(UNITS)}
HEAD_SCALES = {"landmarks": 0.05, "pose": 0.2, "expression": 1.0}  # so that all learn at one pace


class Trunk:
    """The attribute model without any such branch, and its shared layers as a function."""

    def __init__(self, file: Path) -> None:
        model = onnx.load(file)
        self.output = _first_stage_output(onnx.shape_inference.infer_shapes(model).graph)
        if not self.output:
            raise ValueError(f"{file}: expected a compact model from `facekit train attributes`")
        parts = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(model))
        kept = [output.name for output in model.graph.output if output.name not in HEAD_OUTPUTS]
        self.model = parts.extract_model(["faces"], [*kept, self.output])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        front = parts.extract_model(["faces"], [self.output]).SerializeToString()
        self._session = onnxruntime.InferenceSession(front, options, ["CPUExecutionProvider"])

    def __call__(self, views: Pixels) -> Tensor:
        faces = views.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        maps = torch.from_numpy(self._session.run(None, {"faces": faces})[0])
        return maps.contiguous(memory_format=torch.channels_last)


def _first_stage_output(graph: onnx.GraphProto) -> str:
    """The map of the shared shape that a layer takes to another shape; empty if there is none."""
    shapes = {
        value.name: tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim[1:])
        for value in graph.value_info
    }
    for node in graph.node:
        if (
            node.op_type == "Conv"
            and shapes.get(node.input[0]) == SHARED_MAP != shapes[node.output[0]]
        ):
            return str(node.input[0])
    return ""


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
        features = x + self.mix.on_whole_map(x).relu_()
        with torch.autocast(maps.device.type, enabled=False):  # bf16 is too coarse for points
            return {n: head(features.float()) * HEAD_SCALES[n] for n, head in self.heads.items()}

    def export(self, trunk: Trunk, output: Path) -> None:
        branch = exported(self, torch.zeros(2, *SHARED_MAP), "maps", list(HEAD_OUTPUTS))
        store_at_half_size(branch.graph)
        base = onnx.version_converter.convert_version(trunk.model, OPSET)
        base.ir_version = branch.ir_version
        del base.metadata_props[:]
        whole = onnx.compose.merge_models(base, branch, [(trunk.output, "maps")], name="attributes")
        save_attribute_model(whole, output)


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
    trusted = [3.0 if unit in ("AU12", "AU25", "AU45") else 1.0 for unit in UNITS]
    units = entropy * known["expression"] * entropy.new_tensor(trusted)
    return 60 * _lengths(points).mean() + 6 * _lengths(axes).mean() + 2 * units.mean()


def _lengths(offsets: Tensor) -> Tensor:
    return (offsets.square().sum(-1) + 1e-6).sqrt()
