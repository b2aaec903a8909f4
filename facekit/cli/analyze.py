"""`facekit analyze`."""

import sys
import time
import warnings
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from facekit.cli import options
from facekit.cli.exits import (
    RUN_STOPPED,
    SOME_INPUTS_FAILED,
    WRONG_CALL,
    errors_exit_with,
    say,
    say_failed,
)

if TYPE_CHECKING:
    from facekit.batch.job import Tally
    from facekit.faces import Faces

LARGEST_PICTURE_PX = 300_000_000


class TableFormat(StrEnum):
    FACEKIT = "facekit"
    OPENFACE = "openface"


def analyze(
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Pictures, videos, or folders to search recursively."),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .csv, .jsonl or .parquet file to write."),
    ] = None,
    table_format: Annotated[
        TableFormat, Option("--format", help="openface writes OpenFace 2's columns to a .csv file.")
    ] = TableFormat.FACEKIT,
    tasks: Annotated[
        str,
        Option(
            metavar="LIST",
            help="A comma list of detect, attributes, landmarks, pose and expression, or all.",
        ),
    ] = "detect,attributes,landmarks,pose",
    detector: options.Detector = "dense",
    combine: options.Combine = None,
    model: options.Model = None,
    age_model: options.AgeModel = "cnn",
    aam: options.Aam = None,
    au_model: options.AuModel = None,
    min_face: options.MinFace = None,
    min_score: Annotated[
        float | None,
        Option(metavar="S", help="Keep faces that score this, 0 to 1. Unset, the detector's own."),
    ] = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    draw: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also save each picture or video with its faces marked."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the faces in photos and videos, and describe them.

    Exit status: 0; 1 if some inputs failed (the rest are written); 2 for a wrong call; 3 if the
    run had to stop.
    """
    from facekit.analyzer import Analyzer
    from facekit.batch.inputs import analyze_files
    from facekit.batch.job import write_all
    from facekit.cli.progress import with_progress
    from facekit.io.folders import PictureFiles
    from facekit.io.openface import OpenFaceWriter
    from facekit.io.writers import TerminalWriter, WriterKinds, open_writer

    started = time.monotonic()
    _set_picture_limit()
    with errors_exit_with(WRONG_CALL):
        if (openface := table_format == TableFormat.OPENFACE) and not output:
            raise ValueError("--format openface needs a file: -o FILE.csv")
        analyzer = Analyzer(
            tasks="landmarks,pose,expression" if openface else tasks,
            detector=detector,
            combine=combine,
            model=model,
            age_model=age_model,
            aam=options.aam_choice(aam),
            au_model=au_model,
            min_face=min_face,
            min_score=min_score,
            device=device,
            threads=threads,
        )
        files = PictureFiles(inputs, excluded_folder=draw, videos=True)
        drawings = None
        if draw:
            from facekit.io.drawing import DrawingFolder

            drawings = DrawingFolder(draw, inputs, overwrite)
        results: Iterable[Faces] = analyze_files(analyzer, files, drawings)
        say(f"device: {analyzer.device_summary}")
        blank = analyzer.no_faces()
        kinds: WriterKinds | None = {".csv": OpenFaceWriter} if openface else None
        writer = open_writer(output, blank, overwrite, kinds) if output else TerminalWriter(blank)

    if output or not sys.stdout.isatty():
        results = with_progress(results, files)
    with errors_exit_with(RUN_STOPPED):
        tally = write_all(results, writer)
    _summarise(tally, files.passed_over, time.monotonic() - started)
    if tally.failed:
        raise Exit(SOME_INPUTS_FAILED)


def _set_picture_limit() -> None:
    """Pillow's limit belongs to the process, so only the command may move it."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = LARGEST_PICTURE_PX // 2  # it warns here, and refuses at twice this
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def _summarise(tally: "Tally", passed_over: int, seconds: float) -> None:
    places = [_count(tally.photos, "photo")] if tally.photos or not tally.videos else []
    if tally.videos:
        places.append(f"{_count(tally.frames, 'frame')} of {_count(tally.videos, 'video')}")
    say(f"{_count(tally.faces, 'face')} in {' and '.join(places)}, {seconds:.1f} s")
    if passed_over:
        say(
            f"passed over {_count(passed_over, 'file')}: hidden, or not named as a picture or video"
        )
    if (first := tally.first_failure) is not None:
        say_failed(tally.failed, first.source, first.error)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
