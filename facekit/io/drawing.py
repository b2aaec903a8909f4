"""Copies of the pictures and videos with their faces marked."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facekit.atomic import refuse_existing, replacing
from facekit.faces import Faces
from facekit.io.arrays import Pixels
from facekit.io.images import read_rgb
from facekit.io.video import is_video, read_frames

GREEN, BLACK, WHITE = (60, 220, 90), (0, 0, 0), (255, 255, 255)
PICTURE, VIDEO = (".jpg", ".jpeg"), (".mp4",)
FRACTION_BITS = 4
FONT = cv2.FONT_HERSHEY_SIMPLEX
LEAST_CAPTIONED_PX = 28  # captions of smaller faces would hide the crowd


def draw_faces(rgb: Pixels, faces: Faces) -> Pixels:
    canvas = rgb.copy()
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
    if face.layout.landmarks:
        radius = round(steps * max(0.6, size / 130))
        for point in np.rint(face.landmarks[0] * steps).astype(int).tolist():
            cv2.circle(canvas, point, radius, WHITE, -1, cv2.LINE_AA, FRACTION_BITS)
    if face.layout.pose:
        yaw, pitch = np.radians([face.yaw[0], face.pitch[0]])
        centre = face.boxes[0, :2] + face.boxes[0, 2:] / 2
        tip = centre - 0.6 * size * np.array([np.sin(yaw), np.sin(pitch) * np.cos(yaw)])
        start, end = np.rint([centre, tip]).astype(int).tolist()
        cv2.line(canvas, start, end, GREEN, max(1, round(size / 70)), cv2.LINE_AA)


def caption(face: Faces) -> str:
    words = [] if face.frame is None else [f"#{face.track[0]}"]
    if "male" in face.columns:
        words.append("M" if face.male[0] > 0.5 else "F")
    if "age" in face.columns:
        words.append(f"{face.age[0]:.0f}")
    if "smile" in face.columns and face.smile[0] > 0.5:
        words.append("smile")
    words += (name for name in face.layout.own_attributes if face[name][0] > 0.5)
    words += (unit for unit in face.unit_names if face[unit][0] > 0.5)
    return " ".join(words) or f"{face.score[0]:.2f}"


def _not_drawn(faces: Faces, error: Exception) -> Faces:
    """It costs that one drawing, unless the disk is full."""
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        raise error
    return replace(faces, error=f"not drawn: {getattr(error, 'strerror', None) or error}")


class DrawingFolder:
    """JPEGs laid out as the inputs are, so that two files with one name do not collide."""

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[str],
        overwrite: bool,
        only: Iterable[str] | None = None,
    ) -> None:
        """Runs that each draw `only` some of the inputs may share the folder."""
        if any(Path(path).resolve().is_relative_to(folder.resolve()) for path in inputs):
            raise ValueError(f"{folder} holds inputs, which drawings could replace; choose another")
        homes = [path if os.path.isdir(path) else os.path.dirname(path) for path in inputs]
        self._root = os.path.commonpath([os.path.abspath(home) for home in homes])
        self._folder = folder
        if not overwrite and folder.exists():
            if only is None and any(folder.iterdir()):
                raise ValueError(f"{folder} is not empty; choose another, or pass --overwrite")
            for path in only or ():
                refuse_existing(self._place(path, VIDEO if is_video(path) else PICTURE), overwrite)

    def save(self, faces: Faces) -> Faces:
        if faces.source is None or faces.error:
            return faces
        try:
            drawn = Image.fromarray(draw_faces(read_rgb(faces.source), faces))
            with replacing(self._target(faces.source, PICTURE)) as partial:
                drawn.save(partial, "JPEG", quality=90)
        except (OSError, ValueError) as error:
            return _not_drawn(faces, error)
        return faces

    def save_video(self, source: str, frames: Iterable[Faces]) -> Iterator[Faces]:
        """Passes the results on. They come late, so it decodes again instead of holding frames."""
        from av import FFmpegError

        from facekit.io.video_writer import video_writer

        results, faces = iter(frames), None
        try:
            with ExitStack() as stack:
                pictures = read_frames(source)
                for faces in results:
                    yield faces
                    if faces.frame == 0:
                        write = stack.enter_context(video_writer(self._target(source, VIDEO)))
                    if not faces.error:
                        write(draw_faces(read_rgb(next(pictures).pixels), faces), faces.time or 0)
        except (OSError, ValueError, FFmpegError) as error:
            assert faces is not None
            failure = _not_drawn(replace(faces[:0], frame=None, time=None), error)
            yield from results
            yield failure

    def _target(self, path: str, suffixes: Sequence[str]) -> Path:
        (target := self._place(path, suffixes)).parent.mkdir(parents=True, exist_ok=True)
        return target

    def _place(self, path: str, suffixes: Sequence[str]) -> Path:
        source = Path(os.path.abspath(path))
        name = source.name
        if source.suffix.lower() not in suffixes:
            while source.with_name(name).exists():  # a.png must not take the name of a.png.jpg
                name += suffixes[0]
        return self._folder / source.relative_to(self._root).with_name(name)
