"""`facekit analyze`."""

import sys
import time
import warnings
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from facekit.cli.exits import RUN_STOPPED, SOME_INPUTS_FAILED, WRONG_CALL, errors_exit_with, say

if TYPE_CHECKING:
    from facekit.batch.job import Tally
    from facekit.faces import Faces

LARGEST_PICTURE_PX = 300_000_000

DetectorOption = Annotated[
    str,
    Option(
        metavar="NAME|FILE",
        help="dense, cascade, rowley, rowley-and, rowley-or, rowley-vote, rowley-fast or "
        "correlation; a file from `facekit train`, an OpenCV cascade, or an ONNX file with "
        "YuNet's outputs; or several, joined by +.",
    ),
]
MinFaceOption = Annotated[
    float | None,
    Option(
        metavar="PX",
        help="Find faces down to this size. Unset, about 1/25 of a large photo's height.",
    ),
]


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
    detector: DetectorOption = "dense",
    combine: Annotated[
        str | None,
        Option(
            metavar="and|or|vote|N",
            help="How many of several detectors must find a face. Unset, vote: most of them.",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A file from `facekit train attributes`.")
    ] = None,
    aam: Annotated[
        str | None,
        Option(
            metavar="FILE|none", help="A file from `facekit train aam`, to refine the landmarks."
        ),
    ] = None,
    au_model: Annotated[
        Path | None, Option(metavar="FILE", help="A file from `facekit train au`.")
    ] = None,
    min_face: MinFaceOption = None,
    min_score: Annotated[
        float | None,
        Option(metavar="S", help="Keep faces that score this, 0 to 1. Unset, the detector's own."),
    ] = None,
    device: Annotated[
        str, Option(metavar="auto|cpu|cuda", help="auto takes CUDA where it works.")
    ] = "auto",
    threads: Annotated[int | None, Option(metavar="N", help="Unset, every usable core.")] = None,
    draw: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also save each picture or video with its faces marked."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an existing table or drawings.")
    ] = False,
) -> None:
    """Find the faces in photos and videos, and describe them.

    Exit status: 0; 1 if some inputs failed (the rest are written); 2 for a wrong call; 3 if the
    run had to stop.
    """
    from facekit.analyzer import Analyzer
    from facekit.batch.inputs import analyze_files
    from facekit.batch.job import write_all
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
            aam=False if aam == "none" else aam,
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

    if sys.stderr.isatty() and (output or not sys.stdout.isatty()):
        results = _with_progress(results, total=sum(1 for _ in files))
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


def _with_progress(results: Iterable["Faces"], total: int) -> Iterable["Faces"]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task, source, done = progress.add_task("files", total=total), None, 0
        for faces in results:
            done, source = done + (faces.source != source), faces.source
            label = "files" if faces.frame is None else f"frame {faces.frame:,}"
            progress.update(task, completed=done - (faces.frame is not None), description=label)
            yield faces


def _summarise(tally: "Tally", passed_over: int, seconds: float) -> None:
    from facekit.io.writers import printable

    places = [_count(tally.photos, "photo")] if tally.photos or not tally.videos else []
    if tally.videos:
        places.append(f"{_count(tally.frames, 'frame')} of {_count(tally.videos, 'video')}")
    say(f"{_count(tally.faces, 'face')} in {' and '.join(places)}, {seconds:.1f} s")
    if passed_over:
        say(
            f"passed over {_count(passed_over, 'file')}: hidden, or not named as a picture or video"
        )
    if (first := tally.first_failure) is not None:
        say(printable(f"{tally.failed} failed, first {first.source}: {first.error}"))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
