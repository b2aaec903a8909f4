"""`facekit export`."""

import math
import os
import shutil
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facekit.atomic import replacing
from facekit.cli import options
from facekit.cli.exits import WRONG_CALL, counted, errors_exit_with, say

if TYPE_CHECKING:
    from facekit.tables.export import Picture


class DatasetFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"


def export(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="From `facekit analyze`, or part of one.")
    ],
    dataset_format: Annotated[
        DatasetFormat, Option("--format", help="coco has the 68 points too.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="PATH", help="COCO's .json file, or YOLO's folder.")
    ],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a table of faces as a COCO or YOLO data set."""
    from facekit.tables.export import read_pictures, write_coco

    with errors_exit_with(WRONG_CALL):
        pictures = read_pictures(table)
        if dataset_format == DatasetFormat.COCO:
            options.prepare_outputs([output], [table], overwrite)
            with replacing(output) as partial:
                write_coco(_with_sizes(pictures), partial)
        else:
            pictures = _write_yolo(pictures, table, output, overwrite)
    faces = sum(len(picture.faces) for picture in pictures)
    say(f"wrote {counted(faces, 'face')} in {counted(len(pictures), 'picture')} to {output}")


def _write_yolo(
    pictures: list["Picture"], table: Path, folder: Path, overwrite: bool
) -> list["Picture"]:
    from facekit.render.folder import OutputFolder
    from facekit.tables.export import write_yolo

    photos = [each for each in pictures if each.frame is None and os.path.isfile(each.source)]
    if not photos:
        raise ValueError(f"YOLO needs photos in files, and none of {table} is found from here")
    output = OutputFolder(folder, [photo.source for photo in photos], overwrite)
    _with_sizes(photos)
    output.create()
    if (folder / "data.yaml").exists():  # an earlier export's
        for name in "images", "labels":
            shutil.rmtree(folder / name, ignore_errors=True)
    write_yolo(photos, folder)
    if left_out := len(pictures) - len(photos):
        say(f"left out {counted(left_out, 'picture')}: frames, members of archives, or missing")
    return photos


def _with_sizes(pictures: list["Picture"]) -> list["Picture"]:
    """A table from 0.1.0, or one that was cut down, has none. They are then read from the files."""
    from facekit.media.images import read_named_image
    from facekit.media.video import read_frames

    sizes: dict[str, tuple[float, float]] = {}
    for picture in pictures:
        if math.isnan(sum(picture.size)) and picture.source not in sizes:
            is_photo = picture.frame is None
            pixels = (
                read_named_image(picture.source)
                if is_photo
                else next(read_frames(picture.source)).pixels
            )
            sizes[picture.source] = pixels.shape[1], pixels.shape[0]
        picture.size = sizes.get(picture.source, picture.size)
    return pictures
