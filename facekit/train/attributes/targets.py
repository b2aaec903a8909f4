"""What each head should answer, and a loss that skips the labels a face lacks."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

OLDEST = 96
AGE_COLUMNS = ("age", "age_min", "age_max")


def logit_count(head: str) -> int:
    """The age head answers "older than this?" for each year, which bands of ages can label too."""
    return OLDEST if head == "age" else 1


def columns_for(heads: Sequence[str]) -> list[str]:
    return [column for head in heads for column in (AGE_COLUMNS if head == "age" else [head])]


def head_targets(labels: Tensor, heads: Sequence[str]) -> dict[str, Tensor]:
    """From rows of `columns_for(heads)` to (N, logits) probabilities, NaN where unknown."""
    targets = dict(zip(columns_for(heads), labels.T[..., None], strict=True))
    if "age" in heads:
        age, age_min, age_max = map(targets.pop, AGE_COLUMNS)
        # An age counts whole years, so 26 is somewhere from 26 to 27; a band is just wider.
        low = torch.where(age.isnan(), age_min, age)
        high = torch.where(age.isnan(), age_max, age) + 1
        years = torch.arange(OLDEST, device=labels.device) + 0.5
        targets["age"] = ((high - years) / (high - low)).clamp(0, 1)
    return targets


def masked_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Summed over the faces that have the label."""
    known = ~targets.isnan()
    return functional.binary_cross_entropy_with_logits(
        logits[known], targets[known], reduction="sum"
    )


@torch.no_grad()
def uncertainty(logits: dict[str, Tensor], targets: dict[str, Tensor]) -> Tensor:
    """(N,) from 0 to 1: how near to even the least sure of a face's labelled yes-or-no heads is."""
    uncertainties = [
        2 * torch.sigmoid(-logits[name][:, 0].abs()) * ~known[:, 0].isnan() * (name != "age")
        for name, known in targets.items()
    ]
    return torch.stack(uncertainties).amax(0)


def multi_task_loss(
    logits: dict[str, Tensor], targets: dict[str, Tensor], weights: dict[str, float]
) -> Tensor:
    losses = [
        weight * masked_entropy(logits[name], targets[name]) / len(targets[name])
        for name, weight in weights.items()
    ]
    return torch.stack(losses).sum()
