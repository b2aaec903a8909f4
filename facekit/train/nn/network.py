"""A network in floating point, as the list of layers that the core's int8 engine runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from facekit.train.layers import ConvNorm


@dataclass(frozen=True)
class Layer:
    """relu(conv(previous map) + skip). Map 0 is the picture and map i + 1 is layer i's output.

    Where the skip has twice the resolution, the convolution's result is repeated to match.
    """

    channels: int
    size: int = 3
    stride: int = 1
    skip: int | None = None


class ConvNet(nn.Module):
    """(N, 3, H, W) pixels to a list of outputs, each a 1 x 1 convolution of the last map."""

    def __init__(self, layers: Sequence[Layer], output_channels: Sequence[int]) -> None:
        super().__init__()
        self.layers = tuple(layers)
        inputs = [3, *(layer.channels for layer in layers)]
        self.convs = nn.ModuleList(
            ConvNorm(count, layer.channels, layer.size, layer.stride)
            for count, layer in zip(inputs, layers, strict=False)
        )
        self.heads = nn.ModuleList(nn.Conv2d(inputs[-1], count, 1) for count in output_channels)
        for parameter in self.heads.parameters():
            parameter.data *= 0.1

    def maps(self, pixels: Tensor) -> list[Tensor]:
        maps = [pixels]
        for layer, conv in zip(self.layers, self.convs, strict=True):
            x = conv(maps[-1])
            if layer.skip is not None:
                if maps[layer.skip].shape != x.shape:
                    x = functional.interpolate(x, scale_factor=2)
                x = x + maps[layer.skip]
            maps.append(x.relu_())
        return maps

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = self.maps(pixels)[-1]
        return [head(features).float() for head in self.heads]
