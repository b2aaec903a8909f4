"""Every detector on the CMU+MIT set, beside the table of Rowley, Baluja and Kanade (1998)."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from matplotlib.figure import Figure

from benchmarks.bench import Bench, Rows
from benchmarks.peers import Array
from facekit import data, models
from facekit.detectors import NAMED

PUBLISHED = {  # recall, and false alarms
    "rowley": (0.917, 484),
    "rowley-and": (0.866, 79),
    "rowley-vote": (0.884, 99),
    "rowley-or": (0.903, 185),
}
USUAL_ALARMS = 79
SEARCH = {"tasks": "detect", "min_face": 20}


def cmu(bench: Bench) -> Rows:
    """Also draws recall against false alarms."""
    figure = Figure((9, 6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(1, 2000), ylim=(0, 1))
    axes.set(xlabel="false alarms in 130 pictures", ylabel="recall", title="CMU+MIT")
    rows: Rows = []
    for index, (name, detector) in enumerate(_detectors(bench)):
        default = bench.score("cmu", "test", detector=detector, **SEARCH)
        tail = bench.score("cmu", "test", detector=detector, min_score=0.05, **SEARCH)
        colour, line = f"C{index % 10}", "--" if index > 9 else "-"
        axes.step(*_curve(bench), line, where="post", label=name, color=colour)
        recall, alarms = PUBLISHED.get(name, (None, USUAL_ALARMS))
        if recall:
            axes.plot(alarms, recall, "o", color=colour)
        rows.append(
            {
                "detector": name,
                "false alarms": alarms,
                "published recall": recall,
                "our recall": tail[f"recall_at_{alarms}"],
                "at 10": tail["recall_at_10"],
                "at its default": f"{default['recall']} with {default['false_alarms']:.0f}",
            }
        )
    axes.plot([], [], "ko", label="published")
    figure.legend(loc="outside right upper")
    bench.plots.mkdir(parents=True, exist_ok=True)
    figure.savefig(bench.plots / "cmu.png", dpi=90)
    return rows


def _detectors(bench: Bench) -> Iterator[tuple[str, str | Path]]:
    yield from ((name, name) for name in NAMED if not name[-1].isdigit())
    arrays = safetensors.numpy.load_file(models.DETECTORS["correlation"])
    for count in (2, 1):
        file = bench.scratch / f"correlation-{count}.safetensors"
        first = {name: array[:count] for name, array in arrays.items()}
        safetensors.numpy.save_file(first, file, models.CORRELATION_FORMAT)
        yield f"correlation, first {count}", file
    with contextlib.suppress(FileNotFoundError):
        yield "OpenCV's alt2 file", f"{data.haarcascades}haarcascade_frontalface_alt2.xml"


def _curve(bench: Bench) -> tuple[Array, Array]:
    """False alarms and recall as the threshold falls, by the scorer's rule."""
    labels = pd.read_csv(bench.data / "cmu" / "labels.csv").dropna()
    labels["name"] = [Path(file).name for file in labels.file]
    found = pd.read_csv(bench.table).dropna(subset="score").sort_values("score", ascending=False)
    taken: set[int] = set()
    counts = [0]
    for face in found.itertuples():
        taken.update(_held_by(face, labels[labels.name == Path(face.source).name])[:1])
        counts.append(len(taken))
    return np.arange(len(counts)) - counts, np.divide(counts, len(labels))


def _held_by(face: Any, labels: Any) -> list[int]:
    """The faces whose eyes and mouth lie in a box that is under five eye distances wide."""
    x, y = labels[["x0", "x1", "x4"]] - face.x, labels[["y0", "y1", "y4"]] - face.y
    inside = ((x >= 0) & (x <= face.w)).all(axis=1) & ((y >= 0) & (y <= face.h)).all(axis=1)
    return list(labels.index[inside & (face.w < 5 * np.hypot(x.x0 - x.x1, y.y0 - y.y1))])
