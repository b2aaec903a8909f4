"""The faces of one picture, as parallel arrays."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    import pyarrow

Floats = NDArray[np.float32]

DETECTION_COLUMNS = ("x", "y", "w", "h", "score")
ATTRIBUTE_COLUMNS = ("smile", "male", "age")
VALUE_COLUMNS = DETECTION_COLUMNS + ATTRIBUTE_COLUMNS  # as the core lays them out

AGE_GROUPS = np.array(["<18", "18-45", ">45"])
AGE_DECADES = np.array(["0s", "10s", "20s", "30s", "40s", "50s", "60+"])


class Faces:
    """The faces of one picture, best score first. Each column is an array, one entry a face.

    Index it with a mask, a slice, a list or a number to get the Faces of a subset.
    """

    __slots__ = ("attribute_columns", "error", "source", "values")

    def __init__(
        self,
        values: Floats,
        attribute_columns: tuple[str, ...] = (),
        source: str | None = None,
        error: str | None = None,
    ) -> None:
        self.values = values  # (N, VALUE_COLUMNS)
        self.attribute_columns = attribute_columns  # those that were computed
        self.source = source  # the path, if the input was one
        self.error = error  # why `Analyzer.map` could not analyse the input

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
        return np.take(AGE_GROUPS, np.add(self.age >= 18, self.age > 45, dtype=int))

    @property
    def age_decade(self) -> NDArray[np.str_]:
        return AGE_DECADES[np.digitize(self.age, (10, 20, 30, 40, 50, 60))]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the arrays that this result has."""
        derived = ("age_group", "age_decade") if "age" in self.attribute_columns else ()
        return DETECTION_COLUMNS + self.attribute_columns + derived

    def to_arrow(self) -> "pyarrow.Table":
        """The rows that `facekit analyze` writes: one a face, or one empty row for no face."""
        from facekit.io.table import arrow_table

        return arrow_table([self])

    def to_pandas(self) -> "pandas.DataFrame":
        """As `to_arrow`; needs pandas."""
        return self.to_arrow().to_pandas()

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: int | slice | list[int] | NDArray[Any]) -> "Faces":
        values = self.values[np.atleast_1d(np.arange(len(self))[index])]
        return Faces(values, self.attribute_columns, self.source, self.error)

    def __iter__(self) -> Iterator["Faces"]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        error = f", error={self.error!r}" if self.error else ""
        return f"Faces({len(self)}, source={self.source!r}{error})"

    def _column(self, name: str) -> Floats:
        if name not in self.columns:
            raise AttributeError(
                f"`{name}` was not computed: it needs the task `attributes`, and a head for it"
            )
        return self.values[:, VALUE_COLUMNS.index(name)]
