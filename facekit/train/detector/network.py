"""The dense detector in floating point, as the list of layers that the C++ engine runs."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from facekit.train.layers import ConvNorm

CELL_PX = 8
BOX_UNIT_PX = 24  # the side of a box whose size outputs are 0


@dataclass(frozen=True)
class Layer:
    """relu(conv(previous map) + skip). Map 0 is the picture and map i + 1 is layer i's output.

    Where the skip has twice the resolution, the convolution's result is repeated to match.
    """

    channels: int
    size: int = 3
    stride: int = 1
    skip: int | None = None


LAYERS = (
    Layer(32, size=6, stride=4),
    Layer(48, stride=2),
    Layer(48),
    Layer(48, skip=2),
    Layer(80, stride=2),
    Layer(80),
    Layer(80, skip=5),
    Layer(80),
    Layer(80, skip=7),
    Layer(48, size=1, skip=4),
    Layer(32),
)


class DenseNetwork(nn.Module):
    """Pixels to five numbers a cell: score logit, centre offset (x, y) and log size (w, h)."""

    def __init__(self) -> None:
        super().__init__()
        inputs = [3, *(layer.channels for layer in LAYERS)]
        self.convs = nn.ModuleList(
            ConvNorm(count, layer.channels, layer.size, layer.stride)
            for count, layer in zip(inputs, LAYERS, strict=False)
        )
        self.head = nn.Conv2d(inputs[-1], 5, 1)
        assert self.head.bias is not None
        self.head.weight.data *= 0.1
        self.head.bias.data.zero_()[0] = -4  # nearly every cell is background

    def maps(self, pixels: Tensor) -> list[Tensor]:
        maps = [pixels]
        for layer, conv in zip(LAYERS, self.convs, strict=True):
            x = conv(maps[-1])
            if layer.skip is not None:
                if maps[layer.skip].shape != x.shape:
                    x = functional.interpolate(x, scale_factor=2)
                x = x + maps[layer.skip]
            maps.append(x.relu_())
        return maps

    def forward(self, pixels: Tensor) -> Tensor:
        cells: Tensor = self.head(self.maps(pixels)[-1])
        return cells.float()
