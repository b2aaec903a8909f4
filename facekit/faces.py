"""The faces of one picture, as parallel arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import NDArray

from facekit.layout import Layout

if TYPE_CHECKING:
    import pandas
    import pyarrow

Floats = NDArray[np.float32]

AGE_GROUPS = np.array(["<18", "18-45", ">45"])
AGE_DECADES = np.array(["0s", "10s", "20s", "30s", "40s", "50s", "60+"])


def age_group_of(years: NDArray[np.floating]) -> NDArray[np.int64]:
    """The place in AGE_GROUPS."""
    return np.asarray(np.add(years >= 18, years > 45, dtype=np.int64))


def age_decade_of(years: NDArray[np.floating]) -> NDArray[np.int64]:
    """The place in AGE_DECADES."""
    return np.digitize(years, (10, 20, 30, 40, 50, 60))


@dataclass(eq=False, repr=False, slots=True)
class Faces:
    """The faces of one picture, best score first. Each column is an array, one entry a face.

    Index it with a mask, a slice, a list or a number to get the Faces of a subset, and with a
    name, such as "AU12", to get that column.
    """

    values: Floats  # (N, len(layout.index))
    layout: Layout
    source: str | None = None  # the path, if the input was one
    error: str | None = None  # why `map` or `video` could not analyse the input, or the rest of it
    frame: int | None = None  # in a video, from 0
    time: float | None = None  # the container's own, in seconds
    picture_size: tuple[int, int] | None = None  # width and height, upright

    @property
    def boxes(self) -> Floats:
        """(N, 4) x, y, w, h in pixels of the upright picture, inside it."""
        return self.values[:, :4]

    @property
    def x(self) -> Floats:
        return self._column("x")

    @property
    def y(self) -> Floats:
        return self._column("y")

    @property
    def w(self) -> Floats:
        return self._column("w")

    @property
    def h(self) -> Floats:
        return self._column("h")

    @property
    def score(self) -> Floats:
        return self._column("score")

    @property
    def smile(self) -> Floats:
        """The probability of a smile."""
        return self._column("smile")

    @property
    def male(self) -> Floats:
        """The probability that the training labels would say male: appearance, not identity."""
        return self._column("male")

    @property
    def age(self) -> Floats:
        """Apparent age in years."""
        return self._column("age")

    @property
    def age_group(self) -> NDArray[np.str_]:
        return AGE_GROUPS[age_group_of(self.age)]

    @property
    def age_decade(self) -> NDArray[np.str_]:
        return AGE_DECADES[age_decade_of(self.age)]

    @property
    def track(self) -> NDArray[np.int64]:
        """In a video, a number that stays with each face; -1 in a photo."""
        return self.values[:, self.layout.index["track"]].astype(np.int64)

    @property
    def landmarks(self) -> Floats:
        """(N, 68, 2) x and y of the iBUG points, with (0, 0) the centre of the top left pixel."""
        return self._block("x0", 136, "landmarks").reshape(-1, 68, 2)

    @property
    def yaw(self) -> Floats:
        """Degrees, positive with the nose to the picture's left."""
        return self._column("yaw", "pose")

    @property
    def pitch(self) -> Floats:
        """Degrees, positive upward."""
        return self._column("pitch", "pose")

    @property
    def roll(self) -> Floats:
        """Degrees, positive clockwise in the picture."""
        return self._column("roll", "pose")

    @property
    def unit_names(self) -> tuple[str, ...]:
        return self.layout.units

    @property
    def action_units(self) -> Floats:
        """(N, units) probabilities that each is present, in the order of `unit_names`."""
        return self._unit_block(0)

    @property
    def intensities(self) -> Floats:
        """(N, units) from 0 to 5; NaN for a unit whose model learned none."""
        return self._unit_block(2)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the table's columns that describe a face."""
        return self.layout.columns

    def to_arrow(self) -> "pyarrow.Table":
        """The rows that `facekit analyze` writes: one a face, or one empty row for no face."""
        from facekit.io.table import arrow_table

        return arrow_table([self])

    def to_pandas(self) -> "pandas.DataFrame":
        """As `to_arrow`; needs pandas."""
        return self.to_arrow().to_pandas()

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, index: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> "Faces": ...
    def __getitem__(self, index: Any) -> "Faces | NDArray[Any]":
        if not isinstance(index, str):
            return replace(self, values=self.values[np.atleast_1d(np.arange(len(self))[index])])
        if index not in self.columns:
            raise KeyError(f"{index!r} is not among this result's columns")
        at = self.layout.index.get(index)
        return np.asarray(getattr(self, index) if at is None else self.values[:, at])

    def __getattr__(self, name: str) -> Floats:
        """Any other column, such as `faces.AU12`, or `faces.glasses` from a user's own head."""
        if name != "layout" and name in self.layout.own_attributes:
            return self._column(name)
        if name[:2] == "AU" or (name[:1] in "xy" and name[1:].isdigit()):
            return self._column(name, "expression" if name[:2] == "AU" else "landmarks")
        return cast(Floats, object.__getattribute__(self, name))  # raises, with a property's reason

    def __iter__(self) -> Iterator["Faces"]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        error = f", error={self.error!r}" if self.error else ""
        frame = "" if self.frame is None else f", frame={self.frame}"
        return f"Faces({len(self)}, source={self.source!r}{frame}{error})"

    def _column(self, name: str, task: str = "attributes") -> Floats:
        return self._block(name, 1, task)[:, 0]

    def _block(self, first: str, count: int, task: str) -> Floats:
        if first not in self.columns:
            raise AttributeError(
                f"`{first}` was not computed: it needs the task `{task}`, and a head for it"
            )
        return self.values[:, self.layout.index[first] :][:, :count]

    def _unit_block(self, part: int) -> Floats:
        units = self.layout.units
        block = self._block(units[0] if units else "AU01", 3 * len(units), "expression")
        return block[:, part * len(units) :][:, : len(units)]
