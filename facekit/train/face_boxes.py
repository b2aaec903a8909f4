"""The box that the pipeline would give each labelled face."""

import numpy as np

from facekit import _core
from facekit.analyzer import Analyzer
from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.render.faces import Faces
from facekit.tables.labels import LabelledPhoto
from facekit.train.points import box_around, points_of

MOST_SHIFT, MOST_SIZE_RATIO = 0.3, 1.6  # between a detection and the box about a face's points


def labelled_boxes(photo: LabelledPhoto, pixels: Pixels, finder: Analyzer) -> list[Floats | None]:
    """For each row: its own box, the detection at its points, or else the photo's main face."""
    given = photo.table(*"xywh")
    if (given[:, 2:] > 0).all():
        return list(given)
    faces = finder(pixels)
    boxes: list[Floats | None] = []
    for box, points in zip(given, map(points_of, photo.rows), strict=True):
        if (box[2:] > 0).all():
            boxes.append(box)
        elif len(points) > 5:  # fewer do not outline a face
            boxes.append(_nearest(faces, box_around(points)))
        else:
            boxes.append(_main_face(faces, pixels))
    return boxes


def network_input(pixels: Pixels, box: Floats, side_px: int) -> Floats:
    """The face as the pipeline gives it to the multi-task CNN, in a batch of one."""
    view = _core.resample(pixels, _core.face_region(box.tolist()), side_px, side_px)
    return view[None, ..., :3].transpose(0, 3, 1, 2).astype(np.float32)


def _nearest(faces: Faces, expected: Floats) -> Floats:
    size = np.sqrt(expected[2:].prod())
    for box in faces.boxes:
        shift = np.hypot(*(box[:2] - expected[:2] + (box[2:] - expected[2:]) / 2)) / size
        if (
            shift < MOST_SHIFT
            and 1 / MOST_SIZE_RATIO < box[2:].prod() ** 0.5 / size < MOST_SIZE_RATIO
        ):
            return np.asarray(box)
    return expected


def _main_face(faces: Faces, pixels: Pixels) -> Floats | None:
    if not len(faces):
        return None
    height, width = pixels.shape[:2]
    offset = np.hypot(faces.x + (faces.w - width) / 2, faces.y + (faces.h - height) / 2)
    main: Floats = faces.boxes[np.argmax(faces.score * (faces.w + faces.h) - offset)]
    return main
