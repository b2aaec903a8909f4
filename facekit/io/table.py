"""The result table: its columns, and Faces as its rows."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facekit.faces import Faces

if TYPE_CHECKING:
    import pyarrow

TABLE_FORMAT = {"facekit.kind": "faces", "facekit.format_version": "1"}
VIDEO_COLUMNS = {"frame": "int64", "time": "float64", "track": "int64"}
TEXT_COLUMNS = ("source", "age_group", "age_decade", "error")


def column_names(faces: Faces) -> list[str]:
    return ["source", *VIDEO_COLUMNS, *faces.columns, "error"]


def joined(results: Sequence[Faces]) -> tuple[Faces, NDArray[np.int64]]:
    """A face for each row, all NaN where an input or frame has none; and each result's rows."""
    layout, counts = results[0].layout, np.array([len(faces) for faces in results])
    rows = np.maximum(counts, 1)
    values = np.full((rows.sum(), len(layout.index)), np.nan, np.float32)
    values[np.repeat(counts > 0, rows)] = np.concatenate([faces.values for faces in results])
    return Faces(values, layout), rows


def arrow_table(results: Sequence[Faces]) -> "pyarrow.Table":
    import pyarrow  # slow to import, and CSV does without it

    faces, rows = joined(results)
    numbers = np.ascontiguousarray(faces.values.T)
    known = np.packbits(~np.isnan(numbers), axis=1, bitorder="little")

    def buffers_of(name: str) -> tuple[Any, ...]:
        if name in ("source", "error"):
            texts = [as_unicode(getattr(each, name) or "").encode() for each in results]
            return _text_buffers(np.array(texts, object).repeat(rows))
        if name in TEXT_COLUMNS:
            return _text_buffers(np.where(np.isnan(faces.age), b"", faces[name].astype("S")))
        if name not in VIDEO_COLUMNS:
            return known[at := faces.layout.index[name]], numbers[at]
        if name == "track":
            cells = np.where((tracks := numbers[faces.layout.index[name]]) < 0, np.nan, tracks)
        else:
            cells = np.array([getattr(each, name) for each in results], float).repeat(rows)
        return _bits(~np.isnan(cells)), np.nan_to_num(cells).astype(VIDEO_COLUMNS[name])

    # From buffers, since `pyarrow.array` is slow to start, and imports pandas.
    schema = arrow_schema(tuple(column_names(faces)))
    arrays = [
        pyarrow.Array.from_buffers(kind, len(faces), list(map(pyarrow.py_buffer, buffers_of(name))))
        for name, kind in zip(schema.names, schema.types, strict=True)
    ]
    return pyarrow.Table.from_arrays(arrays, schema=schema)


@cache
def arrow_schema(columns: tuple[str, ...]) -> "pyarrow.Schema":
    import pyarrow

    return pyarrow.schema([(name, _type_of(name)) for name in columns], TABLE_FORMAT)


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def _text_buffers(texts: NDArray[Any]) -> tuple[Any, ...]:
    """An empty text is a missing one."""
    cells = texts.tolist()
    ends = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    return _bits(np.diff(ends) > 0), ends, b"".join(cells)


def read_table(file: Path, wanted: Callable[[str], bool] = bool) -> "pyarrow.Table":
    """The wanted columns of a Parquet, JSON Lines or CSV table."""
    import pyarrow
    from pyarrow import csv, json, parquet

    try:
        if file.suffix.lower() in (".parquet", ".jsonl"):
            table = (json.read_json if file.suffix.lower() == ".jsonl" else parquet.read_table)(
                file
            )
        else:
            lines = csv.ParseOptions(newlines_in_values=True)
            names = list(filter(wanted, csv.open_csv(file, parse_options=lines).schema.names))
            # Named outright, since the first rows may have no face to infer a type from.
            cells = csv.ConvertOptions(
                column_types={name: _type_of(name) for name in names},
                include_columns=names,
                null_values=[""],
                strings_can_be_null=True,
            )
            table = csv.read_csv(file, None, lines, cells)
    except pyarrow.ArrowException as error:
        raise ValueError(f"{file}: {error}") from None
    if "source" not in table.column_names:
        raise ValueError(
            f"{file}: expected a table from `facekit analyze`, "
            "as Parquet, JSON Lines or CSV with commas"
        )
    return table.select(list(filter(wanted, table.column_names)))


def _type_of(column: str) -> str:
    return "string" if column in TEXT_COLUMNS else VIDEO_COLUMNS.get(column, "float32")


def as_unicode(text: str) -> str:
    r"""A file name's bytes that are not UTF-8 become `\xe9` and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
