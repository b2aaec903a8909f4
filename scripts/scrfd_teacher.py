"""Model-labels the training split of sets with SCRFD: boxes and roll, for `facekit train detector`.

Each SET gives a set SET-boxed beside it. Videos give some of their frames as pictures.
"""

import argparse
import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnx
from PIL import Image

from facekit.evaluate.detection import overlaps
from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.media.images import read_rgb
from facekit.media.video import is_video, read_frames
from facekit.runtime.sessions import open_session
from facekit.tables.labels import LabelledPhoto, read_labels

STRIDES = (8, 16, 32)
ANCHORS_A_CELL = 2
MARGIN_PX = 16  # it misses a face that fills its picture
SURE_SCORE, LEAST_SCORE = 0.5, 0.25  # between them, neither a face nor background
LEAST_PORTRAIT_SCORE = 0.1
SAME_FACE_OVERLAP = 0.4
FRAMES_APART = 40


@dataclass(frozen=True)
class Found:
    boxes: Floats  # (N, 4) x, y, w, h, best first
    scores: Floats
    rolls: Floats  # degrees, clockwise


class Scrfd:
    def __init__(self, file: Path, longest_side_px: int) -> None:
        model = onnx.load(file)
        height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
        height.dim_param, width.dim_param = "height", "width"
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        self._session = open_session(model.SerializeToString())
        self._longest_side_px = longest_side_px

    def __call__(self, pixels: Pixels) -> Found:
        scale = min(self._longest_side_px / max(pixels.shape), 1)
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        padding = [(MARGIN_PX, MARGIN_PX + -side % STRIDES[-1]) for side in small.shape[:2]]
        canvas = np.pad(small, [*padding, (0, 0)])
        planes = (canvas.transpose(2, 0, 1)[None].astype(np.float32) - 127.5) / 128
        outputs = [output[0] for output in self._session.run(None, {"images": planes})]

        corners, points = [], []
        for stride, sides, offsets in zip(STRIDES, outputs[3:6], outputs[6:], strict=True):
            rows, columns = np.indices([side // stride for side in canvas.shape[:2]])
            cells = np.column_stack([columns.ravel(), rows.ravel()]).repeat(ANCHORS_A_CELL, 0)
            corners.append(np.hstack([cells - sides[:, :2], cells + sides[:, 2:]]) * stride)
            points.append(offsets[:, ::2] + 1j * offsets[:, 1::2])
        boxes, scores = (np.vstack(corners) - MARGIN_PX) / scale, np.vstack(outputs[:3])[:, 0]
        boxes[:, 2:] -= boxes[:, :2]
        likely = np.flatnonzero(scores > LEAST_PORTRAIT_SCORE)
        best = cv2.dnn.NMSBoxes(boxes[likely].tolist(), scores[likely].tolist(), 0, 0.35)
        kept = likely[list(best)]
        return Found(boxes[kept], scores[kept], roll_of(np.vstack(points)[kept]))


def roll_of(points: np.ndarray) -> Floats:
    """From (N, 5) complex points. In profile the eyes coincide, so the way down counts too."""
    eye, other_eye, _nose, corner, other_corner = points.T
    across = other_eye - eye + other_corner - corner
    down = (corner + other_corner - eye - other_eye) / 2
    return np.asarray(np.degrees(np.angle(across - 1j * down)), np.float32)


def rows_with_given_boxes(photo: LabelledPhoto, found: Found) -> Iterator[list[object]]:
    """People's boxes, with the teacher's roll. A face that they left out becomes invalid."""
    unmatched = found.scores >= SURE_SCORE
    for *box, invalid in np.nan_to_num(photo.table(*"xywh", "invalid")):
        matches = overlaps(np.array([box]), found.boxes)[0] > SAME_FACE_OVERLAP
        unmatched &= ~matches
        yield [*box, int(invalid), round(found.rolls[matches][0]) if matches.any() else ""]
    for box in found.boxes[unmatched]:
        yield [*box.round(1), 1, ""]


def rows_of_teacher(found: Found, is_portrait: bool) -> Iterator[list[object]]:
    for index, (box, score) in enumerate(zip(found.boxes, found.scores, strict=True)):
        is_sure = score >= SURE_SCORE or (is_portrait and index == 0)
        if is_sure or score >= LEAST_SCORE:
            yield [*box.round(1), int(not is_sure), round(found.rolls[index])]


def pictures_of(photo: LabelledPhoto, output: Path) -> Iterator[Path]:
    if not is_video(str(photo.path)):
        yield photo.path
        return
    for index, frame in enumerate(read_frames(photo.path, 1, False)):
        if index % FRAMES_APART == 0:
            file = output / f"{photo.path.stem}-{index}.jpg"
            Image.fromarray(frame.pixels).save(file, quality=95)
            yield file


def label_set(folder: Path, teacher: Scrfd, options: argparse.Namespace) -> None:
    output = folder.with_name(f"{folder.name}-boxed")
    output.mkdir(exist_ok=True)
    photos = read_labels(folder, "train")
    with (output / "labels.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(["file", *"xywh", "invalid", "roll", "incomplete", "split"])
        for index in np.sort(np.random.default_rng(0).permutation(len(photos))[: options.most]):
            for file in pictures_of(photos[index], output):
                found = teacher(read_rgb(file))
                if options.keep_boxes:
                    rows = list(rows_with_given_boxes(photos[index], found))
                else:
                    rows = list(rows_of_teacher(found, options.portraits))
                if not rows and not options.incomplete:
                    rows = [[""] * 6]  # background
                name, incomplete = os.path.relpath(file, output), int(options.incomplete)
                writer.writerows([name, *row, incomplete, "train"] for row in rows)
        for photo in read_labels(folder, "dev") if options.keep_boxes else []:
            name = os.path.relpath(photo.path, output)
            writer.writerows([name, *row, "", 0, "dev"] for row in photo.table(*"xywh", "invalid"))
    print(f"wrote {output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--model", type=Path, required=True, help="scrfd_2.5g_kps.onnx")
    parser.add_argument("--keep-boxes", action="store_true", help="add only the roll to the sets'")
    parser.add_argument("--portraits", action="store_true", help="every photo shows a face")
    parser.add_argument("--incomplete", action="store_true", help="small faces may be missed")
    parser.add_argument("--side", type=int, default=608, help="the longest side to search at")
    parser.add_argument("--most", type=int, default=5000, help="photos from a set")
    options = parser.parse_args()
    teacher = Scrfd(options.model, options.side)
    for folder in options.sets:
        label_set(folder.resolve(), teacher, options)


if __name__ == "__main__":
    main()
