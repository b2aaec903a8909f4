"""A camera's intrinsics, from a calibration file of OpenCV's or ROS's."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from facekit.tables.text import read_text

DISTORTION_TERMS = 8
MATRIX_KEYS = ("cameramatrix", "k")  # in lower case, without underscores
DISTORTION_KEYS = ("distortioncoefficients", "distcoeffs", "d")


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    pinhole: tuple[float, ...]  # fx, fy, cx, cy
    distortion: tuple[float, ...] = (0.0,) * DISTORTION_TERMS  # k1, k2, p1, p2, k3, k4, k5, k6

    @classmethod
    def ideal(cls, width: int, height: int, field_of_view: float) -> "Lens":
        focus = width / 2 / math.tan(field_of_view / 2)
        return cls(width, height, (focus, focus, (width - 1) / 2, (height - 1) / 2))

    def scaled(self, width: int, height: int) -> "Lens":
        fx, fy, cx, cy = self.pinhole
        across, down = width / self.width, height / self.height
        pinhole = fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5
        return Lens(width, height, pinhole, self.distortion)


def read_calibration(file: Path, default_size: tuple[int, int]) -> Lens:
    """YAML, JSON or XML. `default_size` serves a file that states none."""
    text = read_text(file).strip()
    try:
        entries = {key.lower().replace("_", ""): value for key, value in _entries(text).items()}
        fisheye = str(entries.get("fisheyemodel", "0")).strip() != "0"
        if fisheye or entries.get("distortionmodel") in ("equidistant", "fisheye"):
            raise ValueError("it is for a fisheye lens, which facekit has no model of")
        matrix, distortion = (_numbers(entries, keys) for keys in (MATRIX_KEYS, DISTORTION_KEYS))
        if len(matrix) != 9 or min(matrix[0], matrix[4]) < 1:
            raise ValueError("it needs a `camera_matrix` of 3 x 3 numbers")
        if any(distortion[DISTORTION_TERMS:]):
            raise ValueError("it has thin-prism or tilt terms; calibrate without them")
        width, height = (
            int(entries.get(f"image{side}", entries.get(side, default)))
            for side, default in zip(("width", "height"), default_size, strict=True)
        )
        if not (0 < matrix[2] < width and 0 < matrix[5] < height):
            raise ValueError(f"its optical centre lies outside {width} x {height} pixels")
    except (ValueError, TypeError, yaml.YAMLError, ElementTree.ParseError) as error:
        raise ValueError(f"{file}: {error}") from None
    padded = (*distortion, *[0.0] * DISTORTION_TERMS)[:DISTORTION_TERMS]
    return Lens(width, height, tuple(matrix[at] for at in (0, 4, 2, 5)), padded)


def _entries(text: str) -> dict[str, Any]:
    if text.startswith("<"):
        root = ElementTree.fromstring(text)
        return {e.tag: e.findtext("data", "").split() if len(e) else e.text for e in root}
    # OpenCV's first line is not valid YAML. The base loader passes over its tags.
    entries = yaml.load(re.sub(r"\A%YAML.*", "", text).expandtabs(), yaml.BaseLoader)
    return entries if isinstance(entries, dict) else {}


def _numbers(entries: dict[str, Any], keys: tuple[str, ...]) -> list[float]:
    given: Any = next((entries[key] for key in keys if key in entries), [])
    numbers = np.array(given.get("data", []) if isinstance(given, dict) else given, float)
    if not np.isfinite(numbers).all():
        raise ValueError("it has a number that is not finite")
    return list(numbers.ravel().tolist())
