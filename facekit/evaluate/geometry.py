"""Landmarks and pose against their labels."""

import numpy as np

from facekit._core import FACE_POINTS
from facekit.evaluate.columns import Columns, Numbers
from facekit.evaluate.findings import Findings, Plot, share_up_to
from facekit.faces.schema import POINT_COLUMNS

OUTER_EYE_CORNERS = 36, 45
ALIASES = {"yaw": "pan", "pitch": "tilt", "roll": "roll"}
MOST_DEGREES = 45  # for the mean errors
CLEARLY_TURNED_DEGREES = 30, 60  # for the signs


def normalised_mean_errors(points: Numbers, truth: Numbers) -> Numbers:
    """The NME of each (68, 2) face, in percent of the distance between its outer eye corners."""
    left, right = OUTER_EYE_CORNERS
    eye_spans = np.linalg.norm(truth[..., left, :] - truth[..., right, :], axis=-1)
    return np.asarray(100 * np.linalg.norm(points - truth, axis=-1).mean(axis=-1) / eye_spans)


def add_landmark_metrics(labels: Columns, faces: Columns, findings: Findings) -> None:
    truth, points = (
        side.stack(POINT_COLUMNS).reshape(-1, FACE_POINTS, 2) for side in (labels, faces)
    )
    errors = normalised_mean_errors(points, truth)
    if not np.isnan(errors).all():
        findings.add_mean("nme", errors)
        findings.plots["Landmarks"] = Plot(
            "error in % of the eyes' span", "share of faces", {"": share_up_to(errors)}
        )
        findings.add_mistakes("Worst landmarks", faces, errors, lambda row: f"{errors[row]:.1f} %")


def add_pose_metrics(labels: Columns, faces: Columns, findings: Findings) -> None:
    angles = {
        name: labels[name if name in labels else alias]
        for name, alias in ALIASES.items()
        if name in labels or alias in labels
    }
    moderate = ~np.any([abs(truth) > MOST_DEGREES for truth in angles.values()], axis=0)
    for name, truth in angles.items():
        errors = np.where(moderate, abs((faces[name] - truth + 180) % 360 - 180), np.nan)
        if not np.isnan(errors).all():
            findings.add_mean(f"{name}_mae", errors)
            plot = findings.plots.setdefault("Pose", Plot("error in degrees", "share of faces", {}))
            plot.lines[name] = share_up_to(errors)
            captions = [f"{error:.0f} degrees off" for error in errors]
            findings.add_mistakes(f"Worst {name}", faces, errors, captions.__getitem__)
        least, most = CLEARLY_TURNED_DEGREES
        turned = (abs(truth) >= least) & (abs(truth) <= most) & faces.has(name)
        findings.add_mean(f"{name}_sign", (faces[name] * truth > 0)[turned])
