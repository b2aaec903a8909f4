"""What each head should answer, and a loss that skips the labels a face lacks."""

import torch
from torch import Tensor
from torch.nn import functional

from facekit.train.attributes.network import OLDEST

LOSS_WEIGHTS = {"smile": 1.5, "male": 2.0, "age": 0.08}  # age sums a loss for every year


def head_targets(labels: Tensor) -> dict[str, Tensor]:
    """From rows of LABEL_COLUMNS to (N, outputs) probabilities, NaN where unknown."""
    smile, male, age, age_min, age_max = labels.T[..., None]
    # An age counts whole years, so 26 is somewhere from 26 to 27; a band is just wider.
    low = torch.where(age.isnan(), age_min, age)
    high = torch.where(age.isnan(), age_max, age) + 1
    years = torch.arange(OLDEST, device=labels.device) + 0.5
    return {"smile": smile, "male": male, "age": ((high - years) / (high - low)).clamp(0, 1)}


def masked_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Summed over the faces that have the label."""
    known = ~targets.isnan()
    return functional.binary_cross_entropy_with_logits(
        logits[known], targets[known], reduction="sum"
    )


@torch.no_grad()
def doubt(logits: dict[str, Tensor], labels: Tensor) -> Tensor:
    """(N,) from 0 to 1: how near to even the least sure of a face's labelled yes-or-no heads is."""
    targets, most = head_targets(labels), labels.new_zeros(len(labels))
    for name in logits.keys() - {"age"}:
        evenness = 2 * torch.sigmoid(-logits[name].abs())
        most = most.maximum((evenness * ~targets[name].isnan())[:, 0])
    return most


def multi_task_loss(logits: dict[str, Tensor], labels: Tensor) -> Tensor:
    targets = head_targets(labels)
    losses = [LOSS_WEIGHTS[name] * masked_entropy(logits[name], targets[name]) for name in logits]
    return torch.stack(losses).sum() / len(labels)
