"""Model-labels sets with MediaPipe: 68 points, pose and action units, for `facekit train`.

It needs an environment of its own, with mediapipe==0.10.14 (later releases send usage metrics),
numpy<2 and pandas. Labels that people gave are kept, and take the place of the teacher's.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]

POINTS = [f"{axis}{index}" for index in range(68) for axis in "xy"]
# The blendshape behind each unit, and the value at which the unit counts as half present.
# Its cheekSquint and noseSneer never move, so units 6 and 9 get no label.
BLENDSHAPES = {
    "AU01": ("browInnerUp", 0.4),
    "AU02": ("browOuterUp", 0.35),
    "AU04": ("browDown", 0.4),
    "AU05": ("eyeWide", 0.12),
    "AU07": ("eyeSquint", 0.55),
    "AU10": ("mouthUpperUp", 0.3),
    "AU12": ("mouthSmile", 0.4),
    "AU14": ("mouthDimple", 0.06),
    "AU15": ("mouthFrown", 0.06),
    "AU17": ("mouthShrugLower", 0.25),
    "AU20": ("mouthStretch", 0.2),
    "AU23": ("mouthPress", 0.2),
    "AU26": ("jawOpen", 0.15),
    "AU45": ("eyeBlink", 0.55),
}
PROXIES = {"smile": "AU12", "mouth_open": "AU25", "eyes_closed": "AU45"}
CROP_PX = 320
CROP_OVER_FACE = 2.2
LEAST_FACE_PX = 48
EYE_CORNERS = [33, 263]  # of the mesh
RIDGE = 0.02
# Sitters turn less than they are told to. Past this pan the teacher fails, so they are believed.
MOST_TAUGHT_PAN, PAN_SHARE, TILT_SHARE = 45, 0.85, 0.6


class Teacher:
    def __init__(self, task_file: Path) -> None:
        vision = mediapipe.tasks.vision
        options = vision.FaceLandmarkerOptions(
            mediapipe.tasks.BaseOptions(model_asset_path=str(task_file)),
            output_face_blendshapes=True,
            output_facial_transformation_matrixes=True,
        )
        self._landmarker = vision.FaceLandmarker.create_from_options(options)

    def look(self, folder: Path, row: Any) -> tuple[Array, dict[str, float]] | None:
        """The mesh as x + iy, and the other labels. Its pose assumes a centred face."""
        bgr = np.asarray(cv2.imread(str(folder / row["file"])))
        centre, side = _square(row, bgr.shape)
        step = side / CROP_PX
        corner = centre - side * (0.5 + 0.5j)
        if step > 1.5:
            bgr = cv2.blur(bgr, (int(step) | 1,) * 2)
        to_photo = np.array([[step, 0, corner.real], [0, step, corner.imag]])
        crop = cv2.warpAffine(
            bgr, to_photo, (CROP_PX,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        rgb = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(crop, cv2.COLOR_BGR2RGB))
        found = self._landmarker.detect(rgb)
        if not found.face_landmarks:
            return None
        mesh = corner + side * np.array([complex(p.x, p.y) for p in found.face_landmarks[0]])
        if abs(mesh.mean() - centre) > 0.2 * side:  # a neighbour
            return None
        labels = _angles(found.facial_transformation_matrixes[0])
        shapes = {shape.category_name: shape.score for shape in found.face_blendshapes[0]}
        for unit, (name, even) in BLENDSHAPES.items():
            value = np.mean([score for shape, score in shapes.items() if shape.startswith(name)])
            labels[unit] = value**4 / (value**4 + even**4)
        return mesh, labels


def _angles(turn: Array) -> dict[str, float]:
    angles = -np.arcsin(turn[0, 2]), *np.arctan2(turn[[1, 0], [2, 1]], turn[[2, 0], [2, 0]])
    return dict(zip(("yaw", "pitch", "roll"), np.degrees(angles), strict=True))


def _square(row: Any, shape: tuple[int, ...]) -> tuple[complex, float]:
    if "w" in row:
        centre = complex(row["x"] + row["w"] / 2, row["y"] + row["h"] / 2)
        return centre, CROP_OVER_FACE * (row["w"] * row["h"]) ** 0.5
    if "x67" in row:
        points = _points(row)
        return points.mean(), CROP_OVER_FACE * max(np.ptp(points.real), np.ptp(points.imag))
    return complex(shape[1], shape[0]) / 2, 1.5 * min(shape[:2])


def _points(row: Any) -> Array:
    return np.array([row[name] for name in POINTS], float).view(complex)


def _levelled(points: Array, mesh: Array) -> Array:
    """As real numbers, in the frame of the mesh's centre and eyes."""
    return np.asarray((points - mesh.mean()) / np.diff(mesh[EYE_CORNERS])).view(float)


class MeshToPoints:
    """The 68 points as a linear function of the mesh, fitted where people placed them."""

    def __init__(self, pairs: list[tuple[Array, Array]]) -> None:
        meshes = np.array([_levelled(mesh, mesh) for mesh, _ in pairs])
        points = np.array([_levelled(points, mesh) for mesh, points in pairs])
        self._means = meshes.mean(axis=0), points.mean(axis=0)
        meshes -= self._means[0]
        gram = meshes.T @ meshes + RIDGE * np.eye(meshes.shape[1])
        self._weights = np.linalg.solve(gram, meshes.T @ points)

    def __call__(self, mesh: Array) -> dict[str, float]:
        levelled = (_levelled(mesh, mesh) - self._means[0]) @ self._weights + self._means[1]
        points = levelled.view(complex) * np.diff(mesh[EYE_CORNERS]) + mesh.mean()
        return dict(zip(POINTS, points.view(float), strict=True))


def _rows(folder: Path, split: str, most: int | None = None) -> list[Any]:
    table = pd.read_csv(folder / "labels.csv").query("split == @split")
    if "w" in table:
        table = table.query("w >= @LEAST_FACE_PX and invalid == 0")
    return list(table[:most].to_dict("records"))


def _label(teacher: Teacher, to_points: MeshToPoints, folder: Path, row: Any) -> dict[str, float]:
    too_turned = abs(row.get("pan", 0)) > MOST_TAUGHT_PAN
    labels = {}
    if seen := teacher.look(folder, row):
        labels = to_points(seen[0]) | seen[1]
    if "pan" in row and (too_turned or not seen):
        # A sitter turns, and then nods about the turned head's own axis.
        pan, tilt = np.radians([[0, -PAN_SHARE * row["pan"], 0], [-TILT_SHARE * row["tilt"], 0, 0]])
        labels = _angles(cv2.Rodrigues(pan)[0] @ cv2.Rodrigues(tilt)[0])
    if "x67" in row:
        labels |= {name: row[name] for name in POINTS}
    return labels | {unit: row[proxy] for proxy, unit in PROXIES.items() if proxy in row}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="each gives a set NAME-taught beside it")
    parser.add_argument("--task", type=Path, required=True, help="MediaPipe's face landmarker")
    parser.add_argument("--points", type=Path, required=True, help="a set with 68 points")
    parser.add_argument("--split", default="train")
    parser.add_argument("--most", type=int, help="rows from each set")
    options = parser.parse_args()

    teacher = Teacher(options.task)
    looks = ((teacher.look(options.points, row), row) for row in _rows(options.points, "train"))
    to_points = MeshToPoints([(seen[0], _points(row)) for seen, row in looks if seen])
    for folder in options.sets:
        output = folder.with_name(
            f"{folder.name}-taught" + f"-{options.split}" * (options.split != "train")
        )
        output.mkdir()
        rows = [
            {
                "file": os.path.relpath(folder / row["file"], output),
                "split": options.split,
                **labels,
            }
            for row in _rows(folder, options.split, options.most)
            if (labels := _label(teacher, to_points, folder, row))
        ]
        pd.DataFrame(rows).round(2).to_csv(output / "labels.csv", index=False)
        print(f"{output}: {len(rows)} faces")


if __name__ == "__main__":
    main()
