"""The dense detector's search as an ONNX file. It rounds as the core does."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from facekit import _core, models
from facekit.runtime.graph import Graph, save_graph

CELL_VALUES = 5


def export_dense(file: Path, output: Path) -> None:
    _core.load_detector(file)  # which checks it
    stored, graph = safetensors.numpy.load_file(file), Graph("dense.")
    arrays = {name.removeprefix("search."): values for name, values in stored.items()}
    if "wiring" not in arrays:
        raise ValueError(f"{file}: of the detectors, only the dense one converts to ONNX")

    def constant(values: Any) -> str:
        return graph.constant(np.asarray(values, np.float32))

    def scaled(x: str, name: str, count: int) -> str:
        return graph.apply("Mul", x, constant(arrays[name][:count, None, None]))

    maps, strides = ["pixels"], [1]
    for index, (stride, skip, *named) in enumerate(wiring := arrays["wiring"].tolist()):
        source = named[0] if named else index  # format 1 names none
        name, is_last = f"layer{index}", index == len(wiring) - 1
        weight = arrays[f"{name}.weight"].transpose(0, 3, 1, 2)[:, : None if source else 3]
        count = CELL_VALUES if is_last else len(weight)
        operands = constant(weight[:count]), constant(arrays[f"{name}.bias"][:count])
        before = (weight.shape[-1] - stride + 1) // 2
        pads = [before] * 2 + [weight.shape[-1] - stride - before] * 2
        x = graph.apply("Conv", maps[source], *operands, strides=[stride] * 2, pads=pads)
        x, stride = scaled(x, f"{name}.scale", count), strides[source] * stride
        if skip and stride > strides[skip]:
            x, stride = graph.apply("Resize", x, "", constant([1, 1, 2, 2])), strides[skip]
        if skip:
            x = graph.apply("Add", x, scaled(maps[skip], f"{name}.skip_scale", count))
        if not is_last:
            x = graph.apply("Round", graph.apply("Clip", x, constant(0), constant(255)))
        maps.append(x)
        strides.append(stride)
    graph.apply("Transpose", x, output="cells", perm=[0, 2, 3, 1])
    sizes = {"cell_px": str(strides[-1]), "side_multiple": str(max(strides))}
    whole = graph.whole(
        "dense", {"pixels": [1, 3, "H", "W"]}, {"cells": [1, "rows", "columns", CELL_VALUES]}
    )
    # The zoom and the verifier work on small and varied pictures, so they stay in the core.
    has_verifier = "verifier.wiring" in stored
    rest = {"original": file.read_bytes().hex()} if has_verifier else {"format_version": "1"}
    save_graph(whole, models.DETECTOR_FORMAT | sizes | rest, output)
