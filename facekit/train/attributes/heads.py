"""Which columns of the labels become heads, and how much each one's loss counts."""

import math
from collections.abc import Sequence
from pathlib import Path

from facekit.faces.schema import is_free_column
from facekit.tables.labels import column_name, label_columns

BUNDLED_HEADS = ("smile", "male", "age")


def chosen_heads(wanted: str, sets: Sequence[Path]) -> dict[str, float | None]:
    """From a list such as `smile,glasses=2`; None where it gives no weight."""
    columns = {name: None for folder in sets for name in label_columns(folder)}
    if "age_min" in columns:
        columns["age"] = None
    heads = dict(_head(entry) for entry in wanted.split(",") if entry.strip())
    for name in heads:
        if name not in columns:
            known = ", ".join(columns)
            raise ValueError(f"line 1 of no labels.csv has a column `{name}`; there are {known}")
        if name not in BUNDLED_HEADS and not is_free_column(name):
            raise ValueError(f"facekit has its own use for the name `{name}`; rename the column")
    if not (heads := heads or dict.fromkeys(n for n in BUNDLED_HEADS if n in columns)):
        raise ValueError("no set has a column `smile`, `male` or `age`; name yours with --heads")
    return heads


def _head(entry: str) -> tuple[str, float | None]:
    title, _, text = entry.partition("=")
    try:
        weight = float(text) if text else None
    except ValueError:
        weight = math.nan
    if weight is not None and not 0 < weight < math.inf:
        raise ValueError(f"--heads {entry}: a weight is a number above 0")
    return column_name(title), weight
