"""A quantised network as one that can be trained further."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from facekit.train.layers import ConvNorm
from facekit.train.linear import Arrays
from facekit.train.nn.network import ConvNet, Layer

TYPICAL_MAP_SCALE = 1 / 32  # a map spans 255 times its scale
TYPICAL_WEIGHT = 0.1  # the size that training leaves, and that its rate suits


@torch.no_grad()
def restore(
    arrays: Arrays, prefix: str, output_channels: Sequence[int], samples: Tensor
) -> ConvNet:
    """The inverse of `quantise`. Each batch norm gives back what it takes out of the samples."""

    def array(layer: int, name: str) -> Tensor:
        return torch.tensor(arrays[f"{prefix}layer{layer}.{name}"])

    layers = []
    wiring = arrays[f"{prefix}wiring"][: -len(output_channels), :2].tolist()
    for index, (stride, skip) in enumerate(wiring):
        channels, size = array(index, "weight").shape[:2]
        layers.append(Layer(channels, size, stride, skip or None))
    network, scales = ConvNet(layers, output_channels).eval(), [torch.ones(3)]

    def dequantised(
        index: int, conv: nn.Conv2d, input_scale: Tensor, output_scale: Tensor
    ) -> tuple[Tensor, Tensor]:
        outputs, inputs = conv.weight.shape[:2]
        weight = array(index, "weight")[:outputs, ..., :inputs].permute(0, 3, 1, 2)
        scale = array(index, "scale")[:outputs] * output_scale
        weight = weight * scale[:, None, None, None] / input_scale[:, None, None]
        return weight, array(index, "bias")[:outputs] * scale

    for index, (layer, part) in enumerate(zip(layers, network.convs, strict=True)):
        assert isinstance(part, ConvNorm)
        if layer.skip is None:
            scales.append(torch.full([layer.channels], TYPICAL_MAP_SCALE))
        else:
            scales.append(scales[layer.skip] / array(index, "skip_scale"))
        weight, bias = dequantised(index, part.conv, *scales[-2:])
        gain = TYPICAL_WEIGHT / weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-12)
        part.conv.weight.copy_(weight * gain[:, None, None, None])
        variance, mean = torch.var_mean(part.conv(network.maps(samples)[index]), (0, 2, 3))
        state = {"running_mean": mean, "running_var": variance, "bias": bias + mean / gain}
        state["weight"] = (variance + part.norm.eps).sqrt() / gain
        part.norm.load_state_dict(state, strict=False)
    for index, head in enumerate(network.heads, len(layers)):
        assert isinstance(head, nn.Conv2d)
        weight, bias = dequantised(index, head, scales[-1], torch.ones(1))
        head.load_state_dict({"weight": weight, "bias": bias})
    return network
