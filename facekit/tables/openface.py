"""The table in OpenFace 2's columns, followed by `source` and `error`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facekit import _core
from facekit.faces import FaceColumns, Floats
from facekit.faces.arrow import TableShape, as_unicode
from facekit.tables.cells import csv_cells
from facekit.tables.lines import CsvWriter

POSE_COLUMNS = [f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"]
POINT_COLUMNS = [f"{axis}_{index}" for axis in "xy" for index in range(_core.FACE_POINTS)]
EYE_SPAN_MM = 90  # between an adult's outer eye corners
EYES_TO_MOUTH_MM = 70


class OpenFaceWriter(CsvWriter):
    """As in OpenFace, frames count from 1, and one without a face has `success` 0 and zeros."""

    def __init__(self, output: Path, shape: TableShape) -> None:
        super().__init__(output, shape)
        if shape.added:
            raise ValueError("OpenFace's format has no room for --keep-column")
        units = shape.schema.units
        self._numbers = [
            *POSE_COLUMNS,
            *POINT_COLUMNS,
            *(f"{u}_{kind}" for kind in "rc" for u in units),
        ]
        names = "frame", "face_id", "timestamp", "confidence", "success", *self._numbers
        self.names = [*names, "source", "error"]

    def write(self, results: Sequence[FaceColumns]) -> None:
        lines = []
        for faces in results:
            frame, time = 1 + (faces.frame or 0), round(faces.time or 0, 6)
            end = csv_cells(
                ["", self.source_cell(faces.source or ""), as_unicode(faces.error or "")]
            )
            if not len(faces):
                start = ",,,0,0" if faces.error else f"{frame},0,{time},0,0"
                lines.append(f"{start}{',0' * len(self._numbers)}{end}\r\n")
                continue
            ids = np.where(faces.track < 0, np.arange(len(faces)), faces.track)
            # A face that is too small to describe is as good as none to OpenFace's readers.
            successes = ~np.isnan(faces.yaw)
            for face, score, success, cells in zip(
                ids,
                faces.score,
                successes.tolist(),
                _core.number_cells(_numbers(faces), [","] * len(self._numbers), ""),
                strict=True,
            ):
                lines.append(f"{frame},{face},{time},{score:.2f},{success:d}{cells}{end}\r\n")
        self.append("".join(lines).encode())


def _numbers(faces: FaceColumns) -> Floats:
    # Its camera has y down and z away, and its angles turn about those axes in the same order.
    angles = np.radians([-faces.pitch, faces.yaw, faces.roll]).T
    points = faces.landmarks.transpose(0, 2, 1).reshape(len(faces), -1)
    parts = _positions_mm(faces), angles, points, faces.intensities, faces.action_units > 0.5
    return np.where(np.isnan(faces.yaw)[:, None], 0, np.hstack(parts, dtype=np.float32))


def _positions_mm(faces: FaceColumns) -> Floats:
    """For a head of usual size, and a focal length of 500 pixels at 640 x 480."""
    assert faces.picture_size is not None
    (width, height), points = faces.picture_size, faces.landmarks
    focal_px = (500 * width / 640 + 500 * height / 480) / 2
    eyes, mouth = points[:, [36, 45]].mean(axis=1), points[:, [48, 54]].mean(axis=1)
    seen_px = np.hypot(*(points[:, 45] - points[:, 36]).T) + np.hypot(*(mouth - eyes).T)
    yaw, pitch = np.radians([faces.yaw, faces.pitch])
    mm_per_px = (EYE_SPAN_MM * abs(np.cos(yaw)) + EYES_TO_MOUTH_MM * abs(np.cos(pitch))) / seen_px
    offsets = points.mean(axis=1) - (width / 2, height / 2)
    rays = np.column_stack([offsets, np.full(len(points), focal_px)])
    return np.asarray(rays * mm_per_px[:, None], np.float32)
