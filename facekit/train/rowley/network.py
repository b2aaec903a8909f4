"""The network of Rowley, Baluja and Kanade (1998), and its file (docs/formats.md)."""

import safetensors.numpy
import torch
from torch import Tensor, nn
from torch.nn import functional

from facekit import models
from facekit._core import LARGEST_WEIGHT

SIDE = 20
UNITS_A_FIELD = 3
MIDDLE_LEVEL, LEVELS_A_UNIT = 127, 73  # the mean and deviation of an equalised pixel
FIELDS = (  # x, y, w, h
    *((x, y, 10, 10) for y in (0, 10) for x in (0, 10)),
    *((x, y, 5, 5) for y in range(0, SIDE, 5) for x in range(0, SIDE, 5)),
    *((0, y, SIDE, 5) for y in range(0, SIDE - 4, 3)),
)


class RowleyNetwork(nn.Module):
    seen: Tensor

    def __init__(self) -> None:
        super().__init__()
        seen = torch.zeros(len(FIELDS), UNITS_A_FIELD, SIDE, SIDE)
        for field, (x, y, w, h) in zip(seen, FIELDS, strict=True):
            field[:, y : y + h, x : x + w] = (w * h) ** -0.5
        self.register_buffer("seen", seen.reshape(-1, SIDE * SIDE), persistent=False)
        self.weights = nn.Parameter(0.3 * torch.randn_like(self.seen))
        self.biases = nn.Parameter(0.5 * torch.randn(len(self.seen)))
        self.head = nn.Linear(len(self.seen), 1)

    def forward(self, equalised: Tensor) -> Tensor:
        """From (windows, 20, 20) bytes to their logits."""
        inputs = (equalised.flatten(1).float() - MIDDLE_LEVEL) / LEVELS_A_UNIT
        hidden = functional.linear(inputs, self.weights * self.seen, self.biases).tanh()
        logits: Tensor = self.head(hidden)[:, 0]
        return logits

    @torch.no_grad()
    def container(self) -> bytes:
        weights = self.weights * self.seen / LEVELS_A_UNIT
        scales = weights.abs().amax(dim=1).clamp(min=1e-9) / LARGEST_WEIGHT
        rounded = (weights / scales[:, None]).round()
        biases = self.biases - MIDDLE_LEVEL * scales * rounded.sum(dim=1)
        arrays = {
            "weights": rounded.to(torch.int8).reshape(-1, UNITS_A_FIELD, SIDE, SIDE),
            "scales": scales.reshape(-1, UNITS_A_FIELD),
            "biases": biases.reshape(-1, UNITS_A_FIELD),
            "output_weights": self.head.weight.reshape(-1, UNITS_A_FIELD),
            "output_bias": self.head.bias,
        }
        plain = {name: array.detach().cpu().numpy() for name, array in arrays.items()}
        return safetensors.numpy.save(plain, models.ROWLEY_FORMAT)
