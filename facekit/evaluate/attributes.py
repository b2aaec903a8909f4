"""Yes-or-no heads and age against their labels. A face that was not found is a wrong answer."""

import numpy as np

from facekit.evaluate.columns import Columns, Numbers
from facekit.evaluate.findings import Findings, Plot, share_up_to
from facekit.faces.ages import AGE_DECADES, AGE_GROUPS, age_decade_of, age_group_of

CALIBRATION_BINS = 10
OLDEST_CHILD, YOUNGEST_ADULT = 12, 18


def add_flag_metrics(name: str, labels: Columns, faces: Columns, findings: Findings) -> None:
    labels, faces = labels.take(known := labels.has(name)), faces.take(known)
    truth, predicted, found = labels[name], faces[name], faces.has(name)
    if not len(labels):
        return
    answers = np.where(found, predicted > 0.5, np.nan)
    findings.add_mean(name, answers == (truth > 0.5))
    findings.add_confusion(name, ("no", "yes"), (truth > 0.5) * 1.0, answers)
    findings.add_mistakes(
        f"Surest mistakes: {name}",
        faces,
        abs(predicted - truth) - 0.5,
        lambda row: f"labelled {truth[row]:g}, predicted {predicted[row]:.2f}",
    )
    if found.any():
        bins = np.minimum(predicted[found] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        counts, predicted_sums, true_sums = (
            np.bincount(bins, w) for w in (None, predicted[found], truth[found])
        )
        findings.figures[f"{name}_calibration_error"] = (
            abs(predicted_sums - true_sums).sum() / found.sum()
        )
        ideal = {"ideal": (np.array([0.0, 1]), np.array([0.0, 1]))}
        plot = findings.plots.setdefault("Calibration", Plot("probability", "share true", ideal))
        used = counts > 0
        plot.lines[name] = predicted_sums[used] / counts[used], true_sums[used] / counts[used]


def add_age_metrics(labels: Columns, faces: Columns, findings: Findings) -> None:
    truth, predicted = labels["age"], faces["age"]
    least, most = (np.where(labels.has("age"), truth, labels[n]) for n in ("age_min", "age_max"))
    if np.isnan(least).all():
        return
    findings.add_mean("age_mae", errors := abs(predicted - truth))
    if not np.isnan(errors).all():
        findings.plots["Age"] = Plot("error in years", "share of faces", {"": share_up_to(errors)})
    findings.add_mean(
        "age_band", ((predicted >= least) & (predicted < most + 1))[labels.has("age_min")]
    )
    findings.add_mean("children_called_adults", (predicted >= YOUNGEST_ADULT)[most <= OLDEST_CHILD])
    for name, classes, place_of in (
        ("age_group", AGE_GROUPS, age_group_of),
        ("age_decade", AGE_DECADES, age_decade_of),
    ):
        low, high, answers = (_or_nan(place_of(years), years) for years in (least, most, predicted))
        # A band that spans two classes labels neither.
        right = findings.add_confusion(name, classes, np.where(low == high, low, np.nan), answers)
        if len(right):
            findings.figures |= {f"{name}_balanced": right.mean(), f"{name}_worst": right.min()}

    def caption(row: int) -> str:
        band = "" if least[row] == most[row] else f" to {most[row]:g}"
        return f"labelled {least[row]:g}{band}, predicted {predicted[row]:.0f}"

    findings.add_mistakes(
        "Worst ages", faces, np.maximum(least - predicted, predicted - most), caption
    )


def _or_nan(places: np.typing.NDArray[np.integer], years: Numbers) -> Numbers:
    return np.where(np.isnan(years), np.nan, places)
