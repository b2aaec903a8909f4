"""What each cell should answer, and the loss for answering otherwise."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from facekit._core import BOX_UNIT_PX
from facekit.faces import Floats
from facekit.train.detector.networks import CELL_PX

# A face's score fades in and out over these sizes; other pyramid levels take the rest.
FADE_SIZES_PX = (3.5, 5.5, 76, 110)

# Planes of a target.
PRESENCE, WEIGHT, BOX = 0, 1, slice(2, 6)


def cell_targets(boxes: Floats, sure: NDArray[np.bool_], cells: int) -> Floats:
    """(cells, cells, 6): presence, loss weight, and the box about the cell's centre, in pixels.

    Presence falls off smoothly from a face's centre, so that no two similar windows are asked
    for opposite answers.
    """
    target = np.zeros((cells, cells, 6), np.float32)
    target[..., WEIGHT] = 1
    if not len(boxes):
        return target
    centres = (np.arange(cells, dtype=np.float32) + 0.5) * CELL_PX
    offsets = boxes[:, :2, None] - centres  # (faces, axis, cells)
    inner = np.maximum(CELL_PX / 2, 0.15 * boxes[:, 2:, None])
    outer = np.maximum(CELL_PX + 1, 0.40 * boxes[:, 2:, None])
    nearness = (outer - np.abs(offsets)) / (outer - inner)
    nearness = np.minimum(nearness[:, 1, :, None], nearness[:, 0, None, :])
    sizes = np.sqrt(boxes[:, 2] * boxes[:, 3])
    in_range = np.interp(sizes, FADE_SIZES_PX, (0, 1, 1, 0))

    rows, columns = np.nonzero(nearness.max(axis=0) > 0)
    face = nearness[:, rows, columns].argmax(axis=0)
    presence = np.minimum(nearness[face, rows, columns], 1) * in_range[face]
    # A large face has more cells, and must not count for that many more.
    weight = np.where(presence > 0, np.clip(32 / sizes[face], 0.5, 1.2), 1)
    target[rows, columns, PRESENCE] = presence * sure[face]
    target[rows, columns, WEIGHT] = weight * sure[face]
    target[rows, columns, BOX] = np.column_stack(
        [offsets[face, 0, columns], offsets[face, 1, rows], boxes[face, 2:]]
    )
    return target


def centred_overlaps(centres: Tensor, sizes: Tensor, true: Tensor) -> Tensor:
    """Each box's intersection over union with its true one: centre x, centre y, w, h."""
    low = torch.maximum(centres - sizes / 2, true[:, :2] - true[:, 2:] / 2)
    high = torch.minimum(centres + sizes / 2, true[:, :2] + true[:, 2:] / 2)
    shared = (high - low).clamp(min=0).prod(1)
    return shared / (sizes.prod(1) + true[:, 2:].prod(1) - shared)


def detection_loss(cells: Tensor, targets: Tensor) -> Tensor:
    """Quality focal loss on the scores (Li and others, 2020) plus distance-IoU on the boxes."""
    cells = cells.permute(0, 2, 3, 1)
    presence, weight = targets[..., PRESENCE], targets[..., WEIGHT]
    near = presence > 0
    found, true = cells[near], targets[near][:, BOX]
    centre, size = found[:, 1:3] * CELL_PX, found[:, 3:].clamp(-3, 3).exp() * BOX_UNIT_PX
    overlap = centred_overlaps(centre, size, true)
    distance = ((centre - true[:, :2]) / true[:, 2:]).square().sum(1)
    box_weight = (presence * weight)[near]
    box_loss = ((1 - overlap + distance) * box_weight).sum()

    # The verifier mends a box that is nearly right, so the score should not tell how nearly.
    quality = presence.masked_scatter(near, presence[near] * (overlap.detach() / 0.6).clamp(max=1))
    logits = cells[..., 0]
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    score_loss = (entropy * (logits.sigmoid() - quality).square() * weight).sum()
    return (score_loss + box_loss) / box_weight.sum().clamp(min=8)
