"""Where each value lies in the core's table of faces, and which of them a result shows."""

import re
from dataclasses import dataclass, fields
from functools import cached_property

DETECTION_COLUMNS = ("x", "y", "w", "h", "score")
ATTRIBUTE_COLUMNS = ("smile", "male", "age")
POSE_COLUMNS = ("yaw", "pitch", "roll")
FIRST_COLUMNS = (*DETECTION_COLUMNS, *ATTRIBUTE_COLUMNS, "track", *POSE_COLUMNS)  # always there


def point_columns(count: int) -> tuple[str, ...]:
    return tuple(f"{axis}{index}" for index in range(count) for axis in "xy")


POINT_COLUMNS = point_columns(68)


def is_free_column(name: str) -> bool:
    """Whether a user's head may have this name: a plain word that means nothing else here."""
    taken = (
        r"source|frame|time|error|file|split|faces|landmarks|pose|expression"
        r"|age_(group|decade|min|max)|[xy]\d+|AU\d+.*"
    )
    return bool(re.fullmatch(rf"(?!(?:{taken})$)\w+", name)) and name not in FIRST_COLUMNS


@dataclass(frozen=True)
class Layout:
    attributes: tuple[str, ...] = ()
    landmarks: bool = False
    pose: bool = False
    units: tuple[str, ...] = ()
    graded_units: tuple[str, ...] = ()  # those with more than two states
    own_attributes: tuple[str, ...] = ()  # a user's heads

    @cached_property
    def index(self) -> dict[str, int]:
        points = POINT_COLUMNS if self.landmarks or self.pose or self.units else ()
        units = (unit + part for part in ("", "_state", "_intensity") for unit in self.units)
        names = *FIRST_COLUMNS, *self.own_attributes, *points, *units
        return {name: at for at, name in enumerate(names)}

    @cached_property
    def columns(self) -> tuple[str, ...]:
        derived = ("age_group", "age_decade") if "age" in self.attributes else ()
        return (
            *(*DETECTION_COLUMNS, *self.attributes, *derived, *self.own_attributes),
            *(*POINT_COLUMNS * self.landmarks, *POSE_COLUMNS * self.pose, *self.units),
            *(f"{unit}_state" for unit in self.graded_units),
        )

    def __reduce__(self) -> tuple[type["Layout"], tuple[object, ...]]:
        return Layout, tuple(getattr(self, field.name) for field in fields(self))  # not the caches
