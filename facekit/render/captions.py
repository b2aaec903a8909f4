"""What to write beside each face, and where, so that no caption covers another face."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facekit.faces import FaceColumns

FONT = cv2.FONT_HERSHEY_SIMPLEX
LEAST_CAPTIONED_PX = 28  # a smaller face shows only its track's number
LEAST_FONT_SCALE = 0.36
UNITS_A_LINE = 4

Rectangle = tuple[int, int, int, int]  # left, top, right, bottom


class Caption(NamedTuple):
    lines: list[str]
    font_scale: float
    thickness: int
    line_height: int
    descent: int
    place: Rectangle


def caption_lines(face: FaceColumns) -> list[str]:
    """For one face. The first line says who, and the others its action units."""
    words = [] if face.track[0] < 0 else [f"#{face.track[0]}"]
    if "male" in face.schema.shown and not np.isnan(face.male[0]):
        words.append("M" if face.male[0] > 0.5 else "F")
    if "age" in face.schema.shown and not np.isnan(face.age[0]):
        words.append(f"{face.age[0]:.0f}")
    flags = face.schema.probabilities("attributes")
    words += (name for name in flags if name != "male" and face[name][0] > 0.5)
    units = [unit for unit in face.unit_names if face[unit][0] > 0.5]
    unit_lines = (units[at : at + UNITS_A_LINE] for at in range(0, len(units), UNITS_A_LINE))
    return [" ".join(words) or f"{face.score[0]:.2f}", *map(" ".join, unit_lines)]


def placed_captions(faces: FaceColumns, width: int, height: int) -> Iterator[Caption]:
    """Each face gets its longest caption that has a free place. The surest choose first."""
    boxes = np.rint(faces.xyxy).astype(int)
    taken = np.vstack([boxes, np.zeros_like(boxes)])  # the faces, and then their captions
    for index, box in enumerate(boxes.tolist()):
        face, taken[index] = faces[index], 0
        number = [[f"#{face.track[0]}"]] if face.track[0] >= 0 else []
        choices = number
        if box[2] - box[0] >= LEAST_CAPTIONED_PX:
            lines = caption_lines(face)
            choices = [lines, lines[:1], [" ".join(lines[0].split()[:2])], *number]
        options = [c for lines in choices for c in _options(lines, box, width, height)]
        chosen = next((c for c in options if not _covers(c.place, taken)), None)
        if chosen is None and number:
            chosen = options[-1]  # in its own box
        taken[index] = box
        if chosen:
            taken[len(boxes) + index] = chosen.place
            yield chosen


def _options(lines: list[str], box: list[int], width: int, height: int) -> Iterator[Caption]:
    """Above the box, below it, and last, for a caption that is no wider, on its forehead."""
    left, top, right, bottom = box
    scale = max(LEAST_FONT_SCALE, (right - left) / 260)
    thickness = max(1, round(1.5 * scale))
    sizes = [cv2.getTextSize(line, FONT, scale, thickness) for line in lines]
    text_width, descent = max(size[0] for size, _ in sizes), max(below for _, below in sizes)
    line_height = max(size[1] for size, _ in sizes) + descent + 2
    text_height = line_height * len(lines)
    places = [(x, y) for y in (top - text_height, bottom) for x in (left, right - text_width)]
    if len(lines) == 1 and (text_width <= right - left or " " not in lines[0]):
        places.append((left, top))
    for x, y in places:
        x, y = max(min(x, width - text_width), 0), max(min(y, height - text_height), 0)
        yield Caption(
            lines, scale, thickness, line_height, descent, (x, y, x + text_width, y + text_height)
        )


def _covers(place: Rectangle, others: np.typing.NDArray[np.int64]) -> bool:
    starts, ends = np.maximum(others[:, :2], place[:2]), np.minimum(others[:, 2:], place[2:])
    return bool((starts < ends).all(axis=1).any())
