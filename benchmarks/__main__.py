"""Runs the benchmarks and prints a table for each."""

import dataclasses
import json
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import cv2
import rich
import typer
from rich import box
from rich.table import Table

from benchmarks.accuracy import accuracy
from benchmarks.bench import Bench, Rows
from benchmarks.cascades import cascades, classic_speed
from benchmarks.cmu import cmu
from benchmarks.detection import detection
from benchmarks.geometry import descriptors, landmarks, roll
from benchmarks.memory import memory
from benchmarks.pipeline import pipeline
from benchmarks.templates import templates
from benchmarks.video import video
from facekit import data as opencv_data

BENCHMARKS = {
    run.__name__: run
    for run in (
        *(accuracy, detection, pipeline, memory, cascades, classic_speed, cmu, templates),
        *(landmarks, roll, descriptors, video),
    )
}


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="The folder of labelled sets.")],
    peers: Annotated[Path, typer.Option(help="Holds the peers' models.")] = Path("../shared/peers"),
    scorer: Annotated[Path, typer.Option(exists=True)] = Path("../shared/data/score.py"),
    dlib_model: Path = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat"),
    mediapipe: Annotated[Path | None, typer.Option(help="A Python with mediapipe and av.")] = None,
    videos: Annotated[Path, typer.Option(help="Holds .mkv clips of one face.")] = Path(
        "../shared/samples/videos"
    ),
    only: Annotated[str, typer.Option(help="A comma list.")] = ",".join(BENCHMARKS),
    rounds: Annotated[int, typer.Option(min=1)] = 3,
    plots: Annotated[Path, typer.Option(help="The folder for plots.")] = Path("plots"),
    json_file: Annotated[Path | None, typer.Option("--json")] = None,
) -> None:
    """Measure facekit's speed and accuracy beside its peers, in one run."""
    if unknown := set(only.split(",")) - set(BENCHMARKS):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(BENCHMARKS)}")
    cv2.setNumThreads(1)
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            data, peers, dlib_model, mediapipe, videos, scorer, Path(scratch), plots, rounds
        )
        for name in only.split(","):
            if missing := _missing_peers(name, bench):
                print(f"{name}: skipped, needs {', '.join(missing)}")
                continue
            results[name] = BENCHMARKS[name](bench)
            _show(name, results[name])
    if json_file:
        json_file.write_text(json.dumps(results, indent=1, default=dataclasses.asdict))


def _missing_peers(name: str, bench: Bench) -> list[str]:
    models = {
        "detection": [bench.yunet("n"), bench.yunet("s")],
        "pipeline": [bench.yunet("n"), bench.dlib_model],
        "video": [bench.landmarker, bench.videos],
    }
    missing = [str(model) for model in models.get(name, []) if not model.exists()]
    if name == "video" and not bench.mediapipe:
        missing.append("--mediapipe")
    if name in ("cascades", "classic_speed"):
        if not hasattr(cv2, "CascadeClassifier"):
            missing.append("OpenCV 4")
        try:
            _ = opencv_data.haarcascades, opencv_data.lbpcascades
        except FileNotFoundError:
            missing.append("OpenCV's cascade files")
    return missing + (["the package dlib"] if name == "pipeline" and not find_spec("dlib") else [])


def _show(title: str, rows: Rows) -> None:
    table = Table(*rows[0], title=title, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*("" if value is None else str(value) for value in row.values()))
    rich.print(table)


typer.run(main)
