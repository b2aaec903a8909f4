"""FaceColumns marked on a picture."""

import cv2
import numpy as np

from facekit.faces import FaceColumns
from facekit.media.arrays import Pixels
from facekit.render.captions import FONT, LEAST_CAPTIONED_PX, placed_captions

GREEN, BLACK, WHITE = (60, 220, 90), (0, 0, 0), (255, 255, 255)
FRACTION_BITS = 4


def draw_faces(pixels: Pixels, faces: FaceColumns) -> Pixels:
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
    for caption in placed_captions(faces, canvas.shape[1], canvas.shape[0]):
        left, top, right, bottom = caption.place
        cv2.rectangle(canvas, (left, top), (right - 1, bottom - 1), GREEN, cv2.FILLED)
        for number, line in enumerate(caption.lines, 1):
            origin = left, top + number * caption.line_height - caption.descent
            cv2.putText(
                canvas,
                line,
                origin,
                FONT,
                caption.font_scale,
                BLACK,
                caption.thickness,
                cv2.LINE_AA,
            )
    return canvas


def _draw_geometry(canvas: Pixels, face: FaceColumns) -> None:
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
