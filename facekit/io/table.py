"""The result table: its columns, and Faces as its rows."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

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
    # Built from buffers, since `pyarrow.array` takes longer to start than a photo to analyse.
    known = np.packbits(~np.isnan(numbers), axis=1, bitorder="little")
    owners = np.arange(len(results), dtype=np.int64).repeat(rows)

    def column(name: str) -> "pyarrow.Array":
        kind = pyarrow.type_for_alias(_type_of(name))
        if name in ("source", "error", "frame", "time"):
            cells = [getattr(each, name) for each in results]
            if name in TEXT_COLUMNS:
                cells = [as_unicode(cell) if cell else None for cell in cells]
            return pyarrow.array(cells, kind).take(owners)
        at = faces.layout.index.get(name)
        if at is None:
            return pyarrow.array(faces[name], kind, mask=np.isnan(faces.age))
        if name == "track":
            return pyarrow.array(
                np.nan_to_num(numbers[at]).astype(np.int64), mask=~(numbers[at] >= 0)
            )
        buffers = [pyarrow.py_buffer(known[at]), pyarrow.py_buffer(numbers[at])]
        return pyarrow.Array.from_buffers(kind, len(faces), buffers)

    return pyarrow.table(
        {name: column(name) for name in column_names(faces)}, metadata=TABLE_FORMAT
    )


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
