"""Results as the rows of a table, and as Arrow's form of it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from facekit.faces.schema import Floats, Schema

if TYPE_CHECKING:
    import pyarrow

TABLE_FORMAT = {"facekit.kind": "faces", "facekit.format_version": "1"}
# The columns that describe an input and not a face. The first three start a row, and one ends it.
INPUT_TYPES = {"source": "string", "frame": "int64", "time": "float64", "error": "string"}
FACE_TYPES = {"real": "float32", "probability": "float32", "integer": "int64", "category": "string"}


class Result(Protocol):
    """What a table needs of a Faces."""

    values: Floats
    schema: Schema
    source: str | None
    error: str | None
    frame: int | None
    time: float | None


def column_names(schema: Schema) -> list[str]:
    return ["source", "frame", "time", *schema.shown, "error"]


def table_rows(results: Sequence[Result]) -> tuple[Floats, NDArray[np.int64]]:
    """Each row's values, all NaN for a result without a face; and each result's number of rows."""
    faces = np.array([len(result.values) for result in results])
    rows = np.maximum(faces, 1)
    values = np.full((rows.sum(), results[0].schema.width), np.nan, np.float32)
    values[np.repeat(faces > 0, rows)] = np.concatenate([result.values for result in results])
    return values, rows


def arrow_table(results: Sequence[Result]) -> "pyarrow.Table":
    """Built from buffers, since `pyarrow.array` is slow to start, and imports pandas."""
    import pyarrow  # slow to import, and CSV does without it

    schema, (values, rows) = results[0].schema, table_rows(results)
    numbers = np.ascontiguousarray(values.T)
    is_known = np.packbits(~np.isnan(numbers), axis=1, bitorder="little")

    def buffers_of(name: str) -> tuple[Any, ...]:
        if INPUT_TYPES.get(name) == "string":
            texts = [as_unicode(getattr(result, name) or "").encode() for result in results]
            return _text_buffers(np.array(texts, object).repeat(rows))
        if name in INPUT_TYPES:
            cells = np.array([getattr(result, name) for result in results], float).repeat(rows)
            return _bits(~np.isnan(cells)), np.nan_to_num(cells).astype(INPUT_TYPES[name])
        column, offset = schema.shown[name], schema.offsets[name]
        if column.type == "category":
            return _text_buffers(column.labels(numbers[offset]).astype("S"))
        if column.type == "integer":
            return is_known[offset], np.nan_to_num(numbers[offset]).astype(np.int64)
        return is_known[offset], numbers[offset]

    fields = arrow_schema(schema)
    arrays = [
        pyarrow.Array.from_buffers(kind, len(values), [*map(pyarrow.py_buffer, buffers_of(name))])
        for name, kind in zip(fields.names, fields.types, strict=True)
    ]
    return pyarrow.Table.from_arrays(arrays, schema=fields)


@lru_cache(8)
def arrow_schema(schema: Schema) -> "pyarrow.Schema":
    import pyarrow

    types = INPUT_TYPES | {name: FACE_TYPES[column.type] for name, column in schema.shown.items()}
    return pyarrow.schema([(name, types[name]) for name in column_names(schema)], TABLE_FORMAT)


def as_unicode(text: str) -> str:
    r"""A file name's bytes that are not UTF-8 become `\xe9` and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _text_buffers(texts: NDArray[Any]) -> tuple[Any, ...]:
    """An empty text is a missing one."""
    cells = texts.tolist()
    ends = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    return _bits(np.diff(ends) > 0), ends, b"".join(cells)
