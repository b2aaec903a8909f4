"""The trained network as the integer arrays that the C++ engine runs."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from facekit.atomic import replacing
from facekit.models import DETECTOR_FORMAT
from facekit.train.detector.network import LAYERS, DenseNetwork
from facekit.train.layers import ConvNorm
from facekit.train.linear import LARGEST_WEIGHT

CHANNEL_MULTIPLE = 16


@torch.no_grad()
def quantise(network: DenseNetwork, samples: Tensor, output: Path) -> None:
    """Each channel of each map gets its own step, from its range on the sample inputs."""
    maps = network.eval().maps(samples)
    steps = [torch.ones(3), *(_channel_steps(values) for values in maps[1:])]
    arrays: dict[str, NDArray[Any]] = {}
    for index, (layer, conv) in enumerate(zip(LAYERS, network.convs, strict=True)):
        assert isinstance(conv, ConvNorm)
        parts = _integer_layer(*conv.folded(), steps[index], maps[index])
        parts["scale"] /= steps[index + 1]
        if layer.skip is not None:
            parts["skip_scale"] = steps[layer.skip] / steps[index + 1]
        arrays |= _named(index, parts)
    assert network.head.bias is not None
    head = _integer_layer(network.head.weight, network.head.bias, steps[-1], maps[-1])
    arrays |= _named(len(LAYERS), head)
    wiring = [*((layer.stride, layer.skip or 0) for layer in LAYERS), (1, 0)]
    arrays["wiring"] = np.array(wiring, np.int32)
    with replacing(output) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays, DETECTOR_FORMAT))


def _channel_steps(values: Tensor) -> Tensor:
    largest = values.amax(dim=(0, 2, 3))
    # The floor keeps a channel that was silent on the samples from clipping elsewhere.
    return largest.clamp(min=max(float(largest.median()) / 4, 1e-6)) / 255


def _integer_layer(
    weight: Tensor, bias: Tensor, input_steps: Tensor, inputs: Tensor
) -> dict[str, Tensor]:
    weight = (weight * input_steps[:, None, None]).permute(0, 2, 3, 1)
    scale = weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-7) / LARGEST_WEIGHT
    exact = weight / scale[:, None, None, None]
    rounded = exact.round()
    # Inputs are never negative, so rounding shifts each output's mean; the bias takes that back.
    shift = ((rounded - exact) * inputs.mean(dim=(0, 2, 3)) / input_steps).sum(dim=(1, 2, 3))
    return {
        "weight": functional.pad(rounded, (0, -rounded.shape[3] % 4)).to(torch.int8),
        "bias": (bias / scale - shift).round().to(torch.int32),
        "scale": scale,
    }


def _named(index: int, parts: dict[str, Tensor]) -> dict[str, NDArray[Any]]:
    """With the output channels padded to whole vectors."""
    arrays = {}
    for name, values in parts.items():
        padding = values.new_zeros(-len(values) % CHANNEL_MULTIPLE, *values.shape[1:])
        arrays[f"layer{index}.{name}"] = torch.cat([values, padding]).contiguous().numpy()
    return arrays
