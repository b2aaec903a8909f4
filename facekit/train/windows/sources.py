"""Where the objects are: from a labelled set, OpenCV's info.dat and bg.txt, or a plain folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.media.arrays import Pixels
from facekit.media.folders import FolderSearch
from facekit.media.images import read_named_image
from facekit.tables.labels import LabelledPhoto, read_labels
from facekit.tables.text import read_text
from facekit.train.windows.face_points import face_placements


@dataclass(frozen=True)
class MarkedPhoto:
    path: Path
    # (objects, 5): the centre's x and y, width, height, and the turn in radians.
    placements: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 5)))

    @property
    def rows(self) -> list[list[float]]:
        return list(self.placements.tolist())

    def read_grey(self) -> Pixels:
        return _core.to_grey(read_named_image(self.path))


def read_objects(sources: Sequence[Path]) -> list[MarkedPhoto]:
    """The photos that show examples. In a plain folder, each picture is one example's crop."""
    photos: list[MarkedPhoto] = []
    for source in sources:
        if not source.is_dir():
            found = [_info_line(source, *line) for line in _lines(source)]
        elif _is_set(source):
            found = [MarkedPhoto(p.path, _examples(p)) for p in read_labels(source, "train")]
        else:
            found = [
                _whole(MarkedPhoto(Path(path))) for path in FolderSearch().files_at(str(source))
            ]
        photos += _checked(source, [p for p in found if len(p.placements)], "marks no object")
    return photos


def read_backgrounds(sources: Sequence[Path]) -> list[MarkedPhoto]:
    """Photos that show no object, except in the boxes that a set gives."""
    photos: list[MarkedPhoto] = []
    for source in sources:
        if not source.is_dir():
            found = [MarkedPhoto(_listed(source, name)) for _, name in _lines(source)]
        elif _is_set(source):
            found = [_background(photo) for photo in read_labels(source, "train")]
        else:
            found = [MarkedPhoto(Path(path)) for path in FolderSearch().files_at(str(source))]
        photos += _checked(source, found, "has no picture")
    return photos


def _is_set(folder: Path) -> bool:
    return (folder / "labels.csv").exists()


def _checked(source: Path, photos: list[MarkedPhoto], if_empty: str) -> list[MarkedPhoto]:
    if not photos:
        raise ValueError(f"{source} {if_empty} to train on")
    for photo in photos:
        if not photo.path.is_file():
            raise ValueError(f"{source} names {photo.path}, which does not exist")
        if not (np.isfinite(photo.placements).all() and (photo.placements[:, 2:4] > 0).all()):
            raise ValueError(f"{source}: a box in {photo.path} is empty or endless")
    return photos


def _placed(boxes: NDArray[np.floating]) -> NDArray[np.float64]:
    corners, sizes = np.hsplit(boxes[~np.isnan(boxes[:, 0])].astype(float), 2)
    return np.column_stack([corners + sizes / 2, sizes, np.zeros(len(sizes))])


def _whole(photo: MarkedPhoto) -> MarkedPhoto:
    height, width = photo.read_grey().shape
    return MarkedPhoto(photo.path, _placed(np.array([[0.0, 0, width, height]])))


def _examples(photo: LabelledPhoto) -> NDArray[np.float64]:
    valid = [row for row in photo.rows if not row.get("invalid")]
    boxes = np.array([[row[side] for side in "xywh"] for row in valid if "x" in row])
    faces = face_placements([row for row in valid if "x" not in row])
    return np.vstack([_placed(boxes.reshape(-1, 4)), faces])


def _background(photo: LabelledPhoto) -> MarkedPhoto:
    if any("x0" in row and "x" not in row for row in photo.rows):
        raise ValueError(f"{photo.path} has a face without a box, so it cannot be a background")
    placements = _placed(photo.table(*"xywh"))
    return MarkedPhoto(photo.path, placements[(placements[:, 2:4] > 0).all(axis=1)])


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, read_text(file).split("\n")), 1):
        if line and not line.startswith("#"):
            yield number, line


def _listed(file: Path, name: str) -> Path:
    """OpenCV's tools read info.dat's names from its folder, and bg.txt's from the current one."""
    path = Path(name.strip('"').replace("\\", "/"))
    return path if path.is_file() and not (file.parent / path).is_file() else file.parent / path


def _info_line(file: Path, number: int, line: str) -> MarkedPhoto:
    # A name may hold spaces, but it ends in an extension, so not in a number.
    if parts := re.fullmatch(r"(.*\.\w*[A-Za-z]\w*\"?)\s+(\d+)((?:\s+-?\d+(?:\.\d*)?)*)", line):
        numbers = np.array(parts[3].split(), float)
        if len(numbers) == 4 * int(parts[2]):
            return MarkedPhoto(_listed(file, parts[1]), _placed(numbers.reshape(-1, 4)))
    raise ValueError(
        f"{file}: line {number} must be a picture, a count, and x y w h for each object; "
        f"got {line[:80]!r}"
    )
