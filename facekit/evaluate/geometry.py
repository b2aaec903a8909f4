"""Landmarks and pose against their labels."""

import numpy as np

from facekit.evaluate.columns import Columns
from facekit.evaluate.findings import Findings, Plot, share_up_to
from facekit.layout import POINT_COLUMNS

OUTER_EYE_CORNERS = 36, 45
ALIASES = {"yaw": "pan", "pitch": "tilt", "roll": "roll"}
MOST_DEGREES = 45  # for the mean errors
CLEARLY_TURNED_DEGREES = 30, 60  # for the signs


def judge_landmarks(labels: Columns, faces: Columns, findings: Findings) -> None:
    truth, points = (side.stack(POINT_COLUMNS).reshape(-1, 68, 2) for side in (labels, faces))
    eye_spans = np.linalg.norm(np.diff(truth[:, OUTER_EYE_CORNERS], axis=1)[:, 0], axis=1)
    errors = 100 * np.linalg.norm(points - truth, axis=2).mean(axis=1) / eye_spans
    if not np.isnan(errors).all():
        findings.add_mean("nme", errors)
        findings.plots["Landmarks"] = Plot(
            "error in % of the eyes' span", "share of faces", {"": share_up_to(errors)}
        )
        findings.add_mistakes("Worst landmarks", faces, errors, lambda row: f"{errors[row]:.1f} %")


def judge_pose(labels: Columns, faces: Columns, findings: Findings) -> None:
    angles = {
        name: labels[name if name in labels else alias]
        for name, alias in ALIASES.items()
        if name in labels or alias in labels
    }
    moderate = ~np.any([abs(truth) > MOST_DEGREES for truth in angles.values()], axis=0)
    for name, truth in angles.items():
        errors = np.where(moderate, abs(faces[name] - truth), np.nan)
        if not np.isnan(errors).all():
            findings.add_mean(f"{name}_mae", errors)
            plot = findings.plots.setdefault("Pose", Plot("error in degrees", "share of faces", {}))
            plot.lines[name] = share_up_to(errors)
            captions = [f"{error:.0f} degrees off" for error in errors]
            findings.add_mistakes(f"Worst {name}", faces, errors, captions.__getitem__)
        least, most = CLEARLY_TURNED_DEGREES
        turned = (abs(truth) >= least) & (abs(truth) <= most) & faces.has(name)
        findings.add_mean(f"{name}_sign", (faces[name] * truth > 0)[turned])
