"""`facekit train geometry`: add landmarks, pose and expression to an attribute model."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from facekit.analyzer import Analyzer
from facekit.faces.schema import POINT_COLUMNS
from facekit.tables.labels import read_labels
from facekit.train.attributes.crops import PLAIN_VIEW, STORED_PX, FaceCrop, face_crops, random_view
from facekit.train.attributes.network import INPUT_PX
from facekit.train.checkpoint import file_digest
from facekit.train.geometry.network import HEAD_SCALES, UNITS, GeometryBranch, Trunk, geometry_loss
from facekit.train.loop import best_device, fit, muon
from facekit.train.points import MIRRORED_68, as_complex, as_pairs, head_axes
from facekit.train.run import Run, console

COLUMNS = (*POINT_COLUMNS, "yaw", "pitch", "roll", *UNITS)
FACES_A_STEP = 128
MOST_DEGREES = 38


def train_geometry(sets: Sequence[Path], base: Path, finder: Analyzer, run: Run) -> None:
    """Each set's share of the samples is the root of its size, so that small ones still count."""
    trunk, listed = Trunk(base), [read_labels(folder, "train") for folder in sets]
    checkpoint = run.checkpoint(
        chain(*listed), list(map(len, listed)), file_digest(base), finder.fingerprint()
    )
    crops: list[FaceCrop] = []
    shares: list[float] = []
    for folder, photos in zip(sets, listed, strict=True):
        found = face_crops(photos, finder, COLUMNS)
        console.print(f"{folder}: {len(found)} faces")
        crops += found
        shares += [max(len(found), 1) ** -0.5] * len(found)
    plain = _targets(crops, np.tile(PLAIN_VIEW, (len(crops), 1, 1))) if crops else {}
    if not crops or any(target.isnan().all() for target in plain.values()):
        raise ValueError("the sets must label 68 points, yaw, pitch and roll, and an action unit")
    torch.manual_seed(run.seed)
    branch, device, limits = GeometryBranch(), best_device(), np.cumsum(shares)
    for name in ("landmarks", "pose"):
        branch.heads[name].state_dict()["bias"][:] = plain[name].nanmean(0) / HEAD_SCALES[name]

    def batch_loss(rng: np.random.Generator, _step: int) -> Tensor:
        batch = [crops[i] for i in limits.searchsorted(rng.uniform(0, limits[-1], FACES_A_STEP))]
        views, matrices = zip(
            *(random_view(c, crops, rng, MOST_DEGREES) for c in batch), strict=True
        )
        targets = {name: t.to(device) for name, t in _targets(batch, np.stack(matrices)).items()}
        return geometry_loss(branch(trunk(np.stack(views)).to(device)), targets)

    fit(branch, batch_loss, muon(rate=3e-3, weight_decay=0.1), run, checkpoint)
    branch.export(trunk, run.output)


def _targets(crops: Sequence[FaceCrop], to_views: NDArray[np.float64]) -> dict[str, Tensor]:
    """Points are from the view's centre, in its sides."""
    labels = np.stack([crop.labels for crop in crops])
    pairs, angles, units = np.hsplit(labels, [COLUMNS.index("yaw"), COLUMNS.index(UNITS[0])])
    x, y, side = np.array([crop.region for crop in crops]).T[..., None]
    stored = (as_complex(pairs) + 0.5 + 0.5j - x - 1j * y) * STORED_PX / side - 0.5 - 0.5j
    across, down, shift = (to_views[:, 0] + 1j * to_views[:, 1]).T[..., None]
    points = (
        (across * stored.real + down * stored.imag + shift + 0.5 + 0.5j) / INPUT_PX - 0.5 - 0.5j
    )
    axes = head_axes(angles)
    axes = across / abs(across) * axes.real + down / abs(down) * axes.imag
    mirrored = np.linalg.det(to_views[..., :2]) < 0
    points[mirrored] = points[mirrored][:, MIRRORED_68]
    axes[mirrored, 0] *= -1
    arrays = {"landmarks": as_pairs(points), "pose": as_pairs(axes), "expression": units}
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
