"""The multi-task networks as ONNX files that give probabilities and years."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from facekit.faces.schema import is_free_column
from facekit.models import ATTRIBUTES_FORMAT
from facekit.runtime.graph import save_model
from facekit.train.onnx_export import exported, store_at_half_size

# Sharpened answers to "older than this?" sum to nearly the median age, which errs least.
AGE_SHARPNESS = 2.0


class Answers(nn.Module):
    """A network's logits as a probability or a number of years for each head."""

    def __init__(self, network: nn.Module, temperatures: dict[str, float]) -> None:
        super().__init__()
        self.network = network
        self.gains = {
            name: (AGE_SHARPNESS if name == "age" else 1) / temperature
            for name, temperature in temperatures.items()
        }

    def forward(self, faces: Tensor) -> tuple[Tensor, ...]:
        logits = self.network(faces)
        return tuple((logits[name] * gain).sigmoid().sum(1) for name, gain in self.gains.items())


def export_attributes(
    network: nn.Module, temperatures: dict[str, float], input_px: int, halved: bool, output: Path
) -> None:
    """`temperatures` names the heads. With `halved`, the large weights are stored in 16 bits."""
    faces = torch.zeros(2, 3, input_px, input_px)
    model = exported(Answers(network, temperatures), faces, "faces", list(temperatures))
    if halved:
        store_at_half_size(model.graph)
    save_attribute_model(model, output)


def save_attribute_model(model: onnx.ModelProto, output: Path) -> None:
    own = [head.name for head in model.graph.output if is_free_column(head.name)]
    save_model(model, ATTRIBUTES_FORMAT | {"own_heads": ",".join(own)}, output)
