"""What a batch knows of an input beyond its name."""

from dataclasses import dataclass, field
from typing import Any


class PerFace(list[Any]):
    """A cell for each face, where any other value is the same on all of an input's rows."""


@dataclass(frozen=True, slots=True)
class Origin:
    stamp: str  # changes whenever the input does
    output_name: str  # the relative path that its outputs take in a folder
    cells: dict[str, Any] = field(default_factory=dict)  # of the columns that a run adds


def kept_key(column: str) -> str:
    """The key among the cells for a user's column, which may have the name of one of facekit's."""
    return f"input:{column}"
