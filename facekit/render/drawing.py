"""Faces marked on a picture."""

import cv2
import numpy as np

from facekit.faces import Faces
from facekit.media.arrays import Pixels

GREEN, BLACK, WHITE = (60, 220, 90), (0, 0, 0), (255, 255, 255)
FRACTION_BITS = 4
FONT = cv2.FONT_HERSHEY_SIMPLEX
LEAST_CAPTIONED_PX = 28  # captions of smaller faces would hide the crowd


def draw_faces(pixels: Pixels, faces: Faces) -> Pixels:
    """Draws on the pixels themselves where it can, since a copy of a large picture is large too.

    They are grey, RGB or RGBX, and the result is RGB or RGBX.
    """
    canvas = (
        pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else np.require(pixels, None, ["C", "W"])
    )
    for face in faces[::-1]:  # the surest on top
        x, y, w, h = (round(value) for value in face.boxes[0].tolist())
        cv2.rectangle(canvas, (x, y), (x + w - 1, y + h - 1), GREEN, max(1, round(w / 70)))
        if w >= LEAST_CAPTIONED_PX:
            _draw_geometry(canvas, face)
            text, scale = caption(face), max(0.36, w / 260)
            weight = max(1, round(1.5 * scale))
            (width, height), descent = cv2.getTextSize(text, FONT, scale, weight)
            left, bottom = max(0, min(x, canvas.shape[1] - width)), max(y, height + descent + 2)
            cv2.rectangle(
                canvas, (left, bottom - height - descent - 2), (left + width, bottom), GREEN, -1
            )
            cv2.putText(
                canvas, text, (left, bottom - descent), FONT, scale, BLACK, weight, cv2.LINE_AA
            )
    return canvas


def _draw_geometry(canvas: Pixels, face: Faces) -> None:
    """The points, and a line the way that the head faces."""
    size, steps = float(face.w[0]), 1 << FRACTION_BITS
    if "x0" in face.schema.shown:
        radius = round(steps * max(0.6, size / 130))
        for point in np.rint(face.landmarks[0] * steps).astype(int).tolist():
            cv2.circle(canvas, point, radius, WHITE, -1, cv2.LINE_AA, FRACTION_BITS)
    if "yaw" in face.schema.shown:
        yaw, pitch = np.radians([face.yaw[0], face.pitch[0]])
        centre = face.boxes[0, :2] + face.boxes[0, 2:] / 2
        tip = centre - 0.6 * size * np.array([np.sin(yaw), np.sin(pitch) * np.cos(yaw)])
        start, end = np.rint([centre, tip]).astype(int).tolist()
        cv2.line(canvas, start, end, GREEN, max(1, round(size / 70)), cv2.LINE_AA)


def caption(face: Faces) -> str:
    words = [] if face.track[0] < 0 else [f"#{face.track[0]}"]
    if "male" in face.schema.shown and not np.isnan(face.male[0]):
        words.append("M" if face.male[0] > 0.5 else "F")
    if "age" in face.schema.shown and not np.isnan(face.age[0]):
        words.append(f"{face.age[0]:.0f}")
    flags = *face.schema.probabilities("attributes"), *face.unit_names
    words += (name for name in flags if name != "male" and face[name][0] > 0.5)
    return " ".join(words) or f"{face.score[0]:.2f}"
