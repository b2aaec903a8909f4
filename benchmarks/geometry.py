"""Landmarks by each method, roll under rotation, and SIFT against OpenCV's."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from benchmarks.bench import Bench, Rows
from benchmarks.peers import Array
from benchmarks.timing import at_each_simd_level, each, race
from facekit import Aam, Analyzer, Faces, sift
from facekit.evaluate.geometry import normalised_mean_errors
from facekit.faces.schema import POINT_COLUMNS
from facekit.media.images import read_rgb
from facekit.tables.labels import read_labels

FACE_WIDTHS_PX = (16, 24, 32, 64, 160)
TURNS = (-30, -15, 15, 30)
MOST_FRONTAL_DEGREES = 15


def landmarks(bench: Bench) -> Rows:
    """NME on `w300` dev, with each photo scaled so that its points span a given width."""
    both, cnn, aam = Analyzer(device="cpu"), Analyzer(device="cpu", aam=False), Aam()
    rows: Rows = []
    for width in FACE_WIDTHS_PX:
        errors = []
        for crop, truth in _crops(bench, width, 3 * width):
            if (face := _middle(cnn(crop))) is None or (refined := _middle(both(crop))) is None:
                continue
            alone, started = (
                aam.fit(crop, face.boxes, start).points for start in ((), face.landmarks[0])
            )
            found = np.array([face.landmarks[0], alone, started, refined.landmarks[0]])
            errors.append(normalised_mean_errors(found, truth))
        means = [f"{error:.2f}" for error in np.mean(errors, axis=0)]
        rows.append(
            {"face px": width, **dict(zip(("CNN", "AAM", "both", "default"), means, strict=True))}
        )
    return rows


def roll(bench: Bench) -> Rows:
    """How far roll strays from the turn that is given to a frontal `w300` dev photo."""
    analyzer = Analyzer(device="cpu")
    errors: dict[int, list[float]] = {turn: [] for turn in TURNS}
    for crop, _ in _crops(bench, 120, 320):
        face = _middle(analyzer(crop))
        if face is None or np.abs([face.yaw, face.pitch, face.roll]).max() > MOST_FRONTAL_DEGREES:
            continue
        for turn in TURNS:
            matrix = cv2.getRotationMatrix2D((160, 160), -turn, 1)
            turned = _middle(analyzer(np.asarray(cv2.warpAffine(crop, matrix, (320, 320)))))
            errors[turn].append(
                np.nan if turned is None else abs(turned.roll - face.roll - turn)[0]
            )
    return [
        {
            "turn": turn,
            "mean error": f"{np.nanmean(e):.2f}",
            "found and within 2": f"{np.mean(np.less(e, 2)):.3f}",
        }
        for turn, e in errors.items()
    ]


def descriptors(bench: Bench) -> Rows:
    """68 of size 32, on a 192-pixel crop."""
    opencv = vars(cv2)["SIFT_create"]()
    jobs = [
        (
            cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY),
            points,
            [cv2.KeyPoint(x, y, 32 / 6, 0) for x, y in points.tolist()],
        )
        for crop, points in _crops(bench, 140, 192)
    ]

    def ours(job: Any) -> Array:
        return sift(job[0], job[1], 32)

    def theirs(job: Any) -> Array:
        return np.asarray(opencv.compute(job[0], job[2])[1])

    pairs = np.array([(ours(job), theirs(job)) for job in jobs])
    cosine = np.median(
        pairs.prod(axis=1).sum(axis=-1) / np.linalg.norm(pairs, axis=-1).prod(axis=1).clip(1)
    )
    levels = at_each_simd_level(each(ours))
    times = race({"OpenCV": each(theirs), **levels}, jobs, bench.rounds)
    ratios = {f"x {name}": round(times["OpenCV"].median / times[name].median, 1) for name in levels}
    return [{"median cosine": f"{cosine:.3f}", "OpenCV ms": times["OpenCV"], **ratios}]


def _crops(bench: Bench, face_px: int, side: int) -> Iterator[tuple[Array, Array]]:
    for photo in read_labels(bench.folder("w300"), "dev"):
        points = photo.table(*POINT_COLUMNS)[0].reshape(-1, 2)
        scale = face_px / float(np.ptp(points[:, 0]))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        scaled = cv2.resize(read_rgb(photo.path), None, fx=scale, fy=scale, interpolation=method)
        points = (points + 0.5) * scale - 0.5
        shift = np.rint(side / 2 - points.mean(axis=0))
        yield (
            cv2.warpAffine(scaled, np.column_stack([np.eye(2), shift]), (side, side)),
            points + shift,
        )


def _middle(faces: Faces) -> Faces | None:
    assert faces.picture_size is not None
    offsets = np.linalg.norm(
        faces.boxes[:, :2] + (faces.boxes[:, 2:] - faces.picture_size) / 2, axis=1
    )
    return faces[int(offsets.argmin())] if (offsets < faces.w / 2).any() else None
