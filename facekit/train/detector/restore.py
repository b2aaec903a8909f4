"""A quantised detector as a network that can be trained further."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from facekit import _core
from facekit.train.detector.network import LAYERS, DenseNetwork
from facekit.train.layers import ConvNorm

USUAL_STEP = 1 / 32  # of a map, which spans 255 of them
USUAL_WEIGHT = 0.1  # the size that training leaves, and that its rate suits


@torch.no_grad()
def restored(file: Path, samples: Tensor) -> DenseNetwork:
    """Each batch norm is set to give back what it takes out of the samples."""
    _core.load_detector(file)  # which checks it
    arrays, network = safetensors.torch.load_file(file), DenseNetwork().eval()
    steps = [torch.ones(3)]

    def unrounded(index: int, conv: nn.Conv2d, step: Tensor) -> tuple[Tensor, Tensor]:
        name, (outputs, inputs) = f"layer{index}", conv.weight.shape[:2]
        weight = arrays[f"{name}.weight"][:outputs, ..., :inputs].permute(0, 3, 1, 2)
        scale = arrays[f"{name}.scale"][:outputs] * step
        weight = weight * scale[:, None, None, None] / steps[index][:, None, None]
        return weight, arrays[f"{name}.bias"][:outputs] * scale

    wiring = [[layer.stride, layer.skip or 0] for layer in LAYERS]
    if "wiring" not in arrays or arrays["wiring"][:-1].tolist() != wiring:
        raise ValueError(f"{file}: expected a model from `facekit train detector`")
    for index, (layer, part) in enumerate(zip(LAYERS, network.convs, strict=True)):
        assert isinstance(part, ConvNorm)
        steps.append(
            torch.full([layer.channels], USUAL_STEP)
            if layer.skip is None
            else steps[layer.skip] / arrays[f"layer{index}.skip_scale"]
        )
        weight, bias = unrounded(index, part.conv, steps[-1])
        gain = USUAL_WEIGHT / weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-12)
        part.conv.weight.copy_(weight * gain[:, None, None, None])
        variance, mean = torch.var_mean(part.conv(network.maps(samples)[index]), (0, 2, 3))
        state = {"running_mean": mean, "running_var": variance, "bias": bias + mean / gain}
        state["weight"] = (variance + part.norm.eps).sqrt() / gain
        part.norm.load_state_dict(state, strict=False)
    weight, bias = unrounded(len(LAYERS), network.head, torch.ones(1))
    network.head.load_state_dict({"weight": weight, "bias": bias})
    return network
