"""Action units against their codes, or against labels that stand in for them."""

import re

import numpy as np

from facekit.evaluate.columns import Columns, Mask, Numbers
from facekit.evaluate.findings import Findings, Plot

PROXIES = {"AU12": "smile", "AU25": "mouth_open"}
CLOSED_EYES = "eyes_closed"


def add_unit_metrics(labels: Columns, faces: Columns, findings: Findings) -> None:
    """In a frame without a face, no unit is present."""
    coded: dict[str, tuple[float, float]] = {}
    worst = np.zeros(len(faces))
    worst_units = np.full(len(faces), "", object)
    for unit in filter(re.compile(r"AU\d+").fullmatch, faces.arrays):
        code = next((n for n in (f"{unit}_c", unit, PROXIES.get(unit, "")) if n in labels), "")
        known = labels.has(code)
        present, predicted = labels[code][known] >= 0.5, np.nan_to_num(faces[unit][known])
        if present.all() or not present.any():
            continue
        alarms, recall = _roc_curve(present, predicted)
        area = float(np.diff(alarms) @ (recall[1:] + recall[:-1]) / 2)
        f1 = 2 * (present & (predicted > 0.5)).sum() / (present.sum() + (predicted > 0.5).sum())
        findings.figures |= {f"{unit}_auc": area, f"{unit}_f1": f1}
        plot = findings.plots.setdefault("Action units", Plot("false alarm rate", "recall", {}))
        plot.lines[unit] = alarms, recall
        if code.startswith("AU"):
            coded[unit] = area, f1
        gaps = np.nan_to_num(abs(faces[unit] - labels[code].clip(0, 1))) - 0.5
        worst_units[gaps > worst], worst = unit, np.maximum(gaps, worst)
    if coded:
        area, f1 = np.mean(list(coded.values()), axis=0)
        findings.figures |= {"au_auc": area, "au_f1": f1, "au_count": len(coded)}
    if "AU45" in faces:
        closed = labels[CLOSED_EYES] == 1
        findings.add_mean("AU45_recall", (faces["AU45"] > 0.5)[closed])
        findings.add_mean("AU45_rate", (faces["AU45"] > 0.5)[~closed])

    def caption(row: int) -> str:
        return f"{worst_units[row]} predicted {faces[worst_units[row]][row]:.2f}"

    findings.add_mistakes("Surest mistakes: action units", faces, worst, caption)


def _roc_curve(present: Mask, predicted: Numbers) -> tuple[Numbers, Numbers]:
    """The false alarm rate and the recall as the threshold falls, with ties taken together."""
    levels = np.unique(-predicted, return_inverse=True)[1]
    alarms, hits = (np.append(0, np.bincount(levels, w).cumsum()) for w in (~present, present))
    return alarms / alarms[-1], hits / hits[-1]
