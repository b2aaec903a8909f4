"""The compact multi-task CNN: one trunk, and a linear head for each task."""

import torch
from torch import Tensor, nn

from facekit.train.attributes.targets import logit_count
from facekit.train.layers import ConvNorm

INPUT_PX = 80
FEATURES = 192


class Stage(nn.Module):
    """Half the resolution, then a residual block."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.down = ConvNorm(inputs, channels, stride=2)
        self.first = ConvNorm(channels, channels)
        self.second = ConvNorm(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.down(x).relu_()
        return torch.relu_(x + self.second(self.first(x).relu_()))


class CompactNetwork(nn.Module):
    """(N, 3, 80, 80) RGB from 0 to 255, to each head's logits. 24 million multiply-adds."""

    def __init__(self, heads: list[str]) -> None:
        super().__init__()
        self.stem = ConvNorm(3, 32, size=6, stride=4)
        self.detail = ConvNorm(32, 32)
        self.stages = nn.ModuleList([Stage(32, 64), Stage(64, 128)])
        self.dropout = nn.Dropout(0.1)
        self.gather = ConvNorm(128, FEATURES, size=5, stride=5)
        self.names = heads
        self.heads = nn.ModuleList(nn.Linear(FEATURES, logit_count(name)) for name in heads)

    def forward(self, faces: Tensor) -> dict[str, Tensor]:
        x = self.detail(self.stem(faces).relu_()).relu_()
        for stage in self.stages:
            x = stage(x)
        features = self.gather.on_whole_map(self.dropout(x)).relu_()
        return {n: head(features).float() for n, head in zip(self.names, self.heads, strict=True)}
