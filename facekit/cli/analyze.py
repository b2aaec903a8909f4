"""`facekit analyze`."""

import re
import time
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from facekit.cli import options
from facekit.cli.exits import (
    RUN_STOPPED,
    SOME_INPUTS_FAILED,
    WRONG_CALL,
    ctrl_c_ends_the_process,
    errors_exit_with,
    say,
    say_failed,
)

if TYPE_CHECKING:
    from facekit.batch.tally import Tally


class TableFormat(StrEnum):
    FACEKIT = "facekit"
    OPENFACE = "openface"


def analyze(
    context: Context,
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
    resume: Annotated[
        bool, Option("--resume", help="Go on with the table that this command began.")
    ] = False,
    shard: Annotated[
        str | None,
        Option(metavar="I/N", help="Every Nth input, for a job array. Count I from 0 or from 1."),
    ] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on this Ray cluster; `local` starts one here."),
    ] = None,
) -> None:
    """Find the faces in photos and videos, and describe them.

    Exit status: 0; 1 if some inputs failed (the rest are written); 2 for a wrong call; 3 if the
    run had to stop.
    """
    from facekit.cli.job import Call, Job
    from facekit.media.headers import configure_pillow

    started, openface = time.monotonic(), table_format == TableFormat.OPENFACE
    configure_pillow()
    settings = options.analyzer_settings(context)
    settings["tasks"] = "landmarks,pose,expression" if openface else tasks
    with ctrl_c_ends_the_process(), errors_exit_with(RUN_STOPPED), ExitStack() as stack:
        with errors_exit_with(WRONG_CALL):
            call = Call(
                inputs=inputs,
                settings=settings,
                output=output,
                openface=openface,
                draw=draw,
                overwrite=overwrite,
                resume=resume,
                shard=_shard_of(shard or "0/1"),
                cluster=ray,
            )
            job = Job(call, stack)
        tally = job.run()
    _summarise(tally, job.files.passed_over, time.monotonic() - started)
    if job.table and job.table.resumes:
        say(f"resumed after {_count(job.table.kept_inputs, 'input')}")
    if tally.failed:
        raise Exit(SOME_INPUTS_FAILED)


def _shard_of(text: str) -> tuple[int, int]:
    """N/N is 0/N, so that both ways to count cover every input once."""
    numbers = re.fullmatch(r"\s*(\d+)\s*/\s*([1-9]\d*)\s*", text)
    if not numbers or int(numbers[1]) > int(numbers[2]):
        raise ValueError(f"--shard takes I/N, with I from 0 to N - 1 or from 1 to N; got {text!r}")
    return int(numbers[1]) % int(numbers[2]), int(numbers[2])


def _summarise(tally: "Tally", passed_over: int, seconds: float) -> None:
    places = [_count(tally.photos, "photo")] if tally.photos or not tally.videos else []
    if tally.videos:
        places.append(f"{_count(tally.frames, 'frame')} of {_count(tally.videos, 'video')}")
    say(f"{_count(tally.faces, 'face')} in {' and '.join(places)}, {seconds:.1f} s")
    if passed_over:
        say(
            f"passed over {_count(passed_over, 'file')}: hidden, facekit's own, "
            "or not named as a picture or video"
        )
    if (first := tally.first_failure) is not None:
        say_failed(tally.failed, first.source, first.error)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
