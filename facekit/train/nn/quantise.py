"""A trained network as the integer arrays that the core's engine runs."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facekit._core import CHANNEL_MULTIPLE, LARGEST_WEIGHT
from facekit.train.layers import ConvNorm
from facekit.train.linear import Arrays
from facekit.train.nn.network import ConvNet


@torch.no_grad()
def quantise(trained: ConvNet, samples: Tensor, prefix: str = "") -> Arrays:
    """Each channel of each map gets its own scale, from its range on the sample inputs."""
    network = copy.deepcopy(trained).cpu().eval()
    with torch.autocast("cpu", enabled=False):
        maps = network.maps(samples)
    scales = [torch.ones(3), *(_channel_scales(values) for values in maps[1:])]
    layers, wiring = [], []
    for index, (layer, conv) in enumerate(zip(network.layers, network.convs, strict=True)):
        assert isinstance(conv, ConvNorm)
        parts = _integer_layer(*conv.folded(), scales[index], maps[index])
        parts["scale"] /= scales[index + 1]
        if layer.skip is not None:
            parts["skip_scale"] = scales[layer.skip] / scales[index + 1]
        layers.append(parts)
        wiring.append((layer.stride, layer.skip or 0, index))
    for head in network.heads:
        assert isinstance(head, nn.Conv2d) and head.bias is not None
        layers.append(_integer_layer(head.weight, head.bias, scales[-1], maps[-1]))
        wiring.append((1, 0, len(network.layers)))

    arrays = {f"{prefix}wiring": np.array(wiring, np.int32)}
    for index, parts in enumerate(layers):
        for name, values in parts.items():
            arrays[f"{prefix}layer{index}.{name}"] = _padded_to_whole_vectors(values).numpy()
    return arrays


def _channel_scales(values: Tensor) -> Tensor:
    largest = values.amax(dim=(0, 2, 3))
    # The floor keeps a channel that was silent on the samples from clipping elsewhere.
    return largest.clamp(min=max(float(largest.median()) / 4, 1e-6)) / 255


def _integer_layer(
    weight: Tensor, bias: Tensor, input_scales: Tensor, inputs: Tensor
) -> dict[str, Tensor]:
    weight = (weight * input_scales[:, None, None]).permute(0, 2, 3, 1)
    scale = weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-7) / LARGEST_WEIGHT
    exact = weight / scale[:, None, None, None]
    rounded = exact.round()
    # Inputs are never negative, so rounding shifts each output's mean; the bias takes that back.
    shift = ((rounded - exact) * inputs.mean(dim=(0, 2, 3)) / input_scales).sum(dim=(1, 2, 3))
    return {
        "weight": functional.pad(rounded, (0, -rounded.shape[3] % 4)).to(torch.int8),
        "bias": (bias / scale - shift).round().to(torch.int32),
        "scale": scale,
    }


def _padded_to_whole_vectors(values: Tensor) -> Tensor:
    padding = values.new_zeros(-len(values) % CHANNEL_MULTIPLE, *values.shape[1:])
    return torch.cat([values, padding]).contiguous()
