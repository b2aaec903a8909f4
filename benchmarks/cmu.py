"""Every detector on the CMU+MIT set, beside the table of Rowley, Baluja and Kanade (1998)."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import safetensors.numpy
from matplotlib.figure import Figure

from benchmarks.bench import Bench, Rows
from facekit import data, models
from facekit.analyzer.detectors import NAMED

PUBLISHED = {  # recall, and false alarms
    "rowley": (0.917, 484),
    "rowley-and": (0.866, 79),
    "rowley-vote": (0.884, 99),
    "rowley-or": (0.903, 185),
}
DEFAULT_ALARMS = 79
SEARCH = {"tasks": "detect", "min_face": 20}


def cmu(bench: Bench) -> Rows:
    """Also draws recall against false alarms."""
    figure = Figure((9, 6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(1, 2000), ylim=(0, 1))
    axes.set(xlabel="false alarms in 130 pictures", ylabel="recall", title="CMU+MIT")
    rows: Rows = []
    for index, (name, detector) in enumerate(_detectors(bench)):
        default = bench.evaluate("cmu", "test", detector=detector, **SEARCH).figures
        findings = bench.evaluate("cmu", "test", detector=detector, min_score=0.05, **SEARCH)
        colour, line, tail = f"C{index % 10}", "--" if index > 9 else "-", findings.figures
        axes.step(*findings.plots["Recall"].lines[""], line, where="post", label=name, color=colour)
        recall, alarms = PUBLISHED.get(name, (None, DEFAULT_ALARMS))
        if recall:
            axes.plot(alarms, recall, "o", color=colour)
        rows.append(
            {
                "detector": name,
                "false alarms": alarms,
                "published recall": recall,
                "our recall": round(tail[f"recall_at_{alarms}"], 3),
                "at 10": round(tail["recall_at_10"], 3),
                "at its default": f"{default['recall']:.3f} with {default['false_alarms']:.0f}",
            }
        )
    axes.plot([], [], "ko", label="published")
    figure.legend(loc="outside right upper")
    bench.save_plot(figure, "cmu.png")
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
