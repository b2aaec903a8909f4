"""A stage for users' own pipelines on Ray Data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from facekit.analyzer import Analyzer
from facekit.batch.inputs import analyze_files
from facekit.faces.arrow import arrow_table

if TYPE_CHECKING:
    import pyarrow

INPUT_COLUMNS = ("image", "bytes", "path")


class AnalyzeBatch:
    """For `dataset.map_batches(AnalyzeBatch, fn_constructor_kwargs=...)`: rows of pictures to rows
    of faces. Each worker makes one, and so loads the models once.

    Args:
        column: of arrays, encoded bytes or paths. Unset, the first of `image`, `bytes` and `path`.
            Where there is a `path`, it becomes `source`.
        settings: those of `Analyzer`. It uses one thread unless they say more.
    """

    def __init__(self, column: str | None = None, **settings: Any) -> None:
        self._columns = (column,) if column else INPUT_COLUMNS
        settings.setdefault("threads", 1)
        self._analyzer = Analyzer(**settings)

    def __call__(self, batch: Mapping[str, Any]) -> "pyarrow.Table":
        """Takes Ray's default batch: a NumPy array for each column."""
        if not (column := next((name for name in self._columns if name in batch), None)):
            raise ValueError(f"expected a column {' or '.join(self._columns)}, got {list(batch)}")
        inputs = list(batch[column])
        if not inputs:
            return arrow_table([self._analyzer.no_faces()]).slice(0, 0)
        if all(isinstance(each, str) for each in inputs):
            return arrow_table(list(analyze_files(self._analyzer, map(str, inputs))))
        sources = batch.get("path", [None] * len(inputs))
        results = zip(self._analyzer.map(inputs), sources, strict=True)
        return arrow_table([replace(faces, source=source) for faces, source in results])
