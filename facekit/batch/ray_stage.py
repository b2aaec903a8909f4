"""A stage for users' own pipelines on Ray Data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from facekit.analyzer import Analyzer
from facekit.batch.inputs import analyze_files
from facekit.faces.arrow import TableShape, arrow_table, joined_table
from facekit.media.inputs import Input

if TYPE_CHECKING:
    import pyarrow

INPUT_COLUMNS = ("image", "bytes", "path")


class AnalyzeBatch:
    """For `dataset.map_batches(AnalyzeBatch, fn_constructor_kwargs=...)`: rows of pictures to rows
    of faces. Each worker makes one, and so loads the models once.

    Args:
        column: of arrays, encoded bytes or paths. Unset, the first of `image`, `bytes` and `path`.
            Where there is a `path`, it becomes `source`. Any other column is kept.
        settings: those of `Analyzer`. It uses one thread unless they say more.
    """

    def __init__(self, column: str | None = None, **settings: Any) -> None:
        self._columns = (column,) if column else INPUT_COLUMNS
        settings.setdefault("threads", 1)
        self._analyzer = Analyzer(**settings)

    def __call__(self, batch: Mapping[str, Any]) -> "pyarrow.Table":
        """Takes Ray's default batch: a NumPy array for each column."""
        import pyarrow

        if not (column := next((name for name in self._columns if name in batch), None)):
            raise ValueError(f"expected a column {' or '.join(self._columns)}, got {list(batch)}")
        inputs, sources = list(batch[column]), batch.get("path")
        if not inputs:
            return joined_table([], self._analyzer.schema)
        # Each is first named by its place, so that its rows find their other columns.
        results = list(analyze_files(self._analyzer, map(Input.of, enumerate(inputs))))
        places = np.repeat([faces.source for faces in results], [len(f) or 1 for f in results])
        for faces in results:
            place = faces.source
            faces.source = Input.of(inputs[place]).source if sources is None else sources[place]
        table = arrow_table(results)
        others = [name for name in batch if name not in (column, "path")]
        shape = TableShape.of(self._analyzer.schema, dict.fromkeys(others), {})
        for added, name in zip(shape.added, others, strict=True):
            cells = np.asarray(batch[name])[places]
            values = pyarrow.array(cells if cells.ndim == 1 else cells.tolist())
            table = table.add_column(table.num_columns - 1, added.name, values)
        return table
