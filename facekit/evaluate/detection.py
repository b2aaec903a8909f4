"""Boxes against labelled boxes, as WIDER FACE scores them, or against CMU's six points."""

from collections.abc import Callable

import numpy as np

from facekit.evaluate.columns import BOX, Columns, Mask, Numbers
from facekit.evaluate.findings import Findings, Plot

Fit = Callable[[Numbers, Columns], Numbers]  # (boxes, labels): above 0 where a box finds a label

LEAST_OVERLAP = 0.5
SUBSETS = ("easy", "medium", "hard")
FALSE_ALARMS = (10, 79, 99, 185, 484)  # all but the first are those of Rowley's four systems


def has_six_points(labels: Columns) -> bool:
    return "x5" in labels and "x6" not in labels


def add_detection_metrics(
    labels: Columns, chosen: Mask, faces: Columns, findings: Findings
) -> None:
    """In the pictures that have a chosen label. Finding any other label counts for nothing."""
    faces = faces.take(np.isin(faces["photo"], labels["photo"][chosen]))
    faces = faces.take(np.argsort(-faces["score"], kind="stable"))
    by_box = "w" in labels
    matches = _matches(labels, faces, _overlaps_enough if by_box else _holds_eyes_and_mouth)
    counted = chosen & labels.has("w" if by_box else "x0") & (labels["invalid"] != 1)
    subsets = {f"ap_{name}": counted & (labels[name] == 1) for name in SUBSETS if name in labels}

    lines = {}
    for name, subset in (subsets or {"ap": counted}).items():
        if subset.any():
            hits = _hits(matches, subset)
            precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])
            findings.figures[name] = float(precision[::-1][hits].sum() / subset.sum())
            lines[name] = hits.cumsum() / subset.sum(), precision[::-1]
    hits = _hits(matches, counted)
    findings.figures["false_alarms"] = int((~hits).sum())
    if counted.any():
        recall, alarms = hits.cumsum() / counted.sum(), (~hits).cumsum().astype(float)
        findings.figures["recall"] = float(recall.max(initial=0))
        for most in FALSE_ALARMS:
            findings.figures[f"recall_at_{most}"] = float(recall[alarms <= most].max(initial=0))
        findings.plots["Precision"] = Plot("recall", "precision", lines)
        findings.plots["Recall"] = Plot("false alarms", "recall", {"": (alarms, recall)}, True)

    _add_false_alarms(faces, matches < 0, findings)
    missed = counted & ~np.isin(np.arange(len(labels)), matches)
    sizes = np.nan_to_num(labels["w"], nan=1)
    findings.add_mistakes("Largest faces missed", labels, missed * sizes, lambda row: "missed")


def add_background_metrics(labels: Columns, faces: Columns, findings: Findings) -> None:
    faces = faces.take(np.isin(faces["photo"], labels["photo"]))
    findings.figures["boxes_an_image"] = len(faces) / len(np.unique(labels["photo"]))
    _add_false_alarms(faces, faces.has("w"), findings)


def _add_false_alarms(faces: Columns, are_false: Mask, findings: Findings) -> None:
    scores = faces["score"]
    findings.add_mistakes(
        "Surest false alarms", faces, are_false * scores, lambda row: f"score {scores[row]:.2f}"
    )


def _matches(labels: Columns, faces: Columns, fit: Fit) -> np.typing.NDArray[np.int64]:
    """For each face, the label that it fits best, or -1."""
    matches, boxes, labelled = np.full(len(faces), -1), faces.stack(BOX), labels.by_picture()
    for picture, rows in faces.by_picture().items():
        if own := labelled.get(picture):
            fits = np.nan_to_num(fit(boxes[rows], labels.take(np.array(own))))
            matches[rows] = np.where(fits.max(axis=1) > 0, np.take(own, fits.argmax(axis=1)), -1)
    return matches


def _hits(matches: np.typing.NDArray[np.int64], counted: Mask) -> Mask:
    """Whether each face is the first on a label. Those on labels that are not counted drop out."""
    kept = matches[np.append(counted, True)[matches]]
    hits = np.zeros(len(kept), bool)
    hits[np.unique(kept, return_index=True)[1]] = True
    return np.asarray(hits & (kept >= 0))


def overlaps(boxes: Numbers, others: Numbers) -> Numbers:
    """The intersection over union of each (x, y, w, h) box with each of the others."""
    a, b = boxes[:, None], others
    low = np.maximum(a[..., :2], b[:, :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[:, :2] + b[:, 2:])
    shared = (high - low).clip(0).prod(axis=2)
    return np.asarray(shared / (a[..., 2:].prod(axis=2) + b[:, 2:].prod(axis=1) - shared + 1e-9))


def _overlaps_enough(boxes: Numbers, labels: Columns) -> Numbers:
    shares = overlaps(boxes, labels.stack(BOX))
    return np.asarray(shares * (shares >= LEAST_OVERLAP))


def _holds_eyes_and_mouth(boxes: Numbers, labels: Columns) -> Numbers:
    """And is under five eye distances wide."""
    points = labels.stack(("x0", "y0", "x1", "y1", "x4", "y4")).reshape(-1, 3, 2)
    within = points - boxes[:, None, None, :2]
    inside = ((within >= 0) & (within <= boxes[:, None, None, 2:])).all(axis=(2, 3))
    eye_distances = np.linalg.norm(points[:, 0] - points[:, 1], axis=1)
    return np.asarray(inside & (boxes[:, 2, None] < 5 * eye_distances), float)
