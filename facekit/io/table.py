"""The result table: its columns, and Faces as its rows."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facekit.faces import Faces, Floats

if TYPE_CHECKING:
    import pyarrow

TABLE_FORMAT = {"facekit.kind": "faces", "facekit.format_version": "1"}
VIDEO_COLUMNS = {"frame": "int64", "time": "float64", "track": "int64"}
TEXT_COLUMNS = ("source", "age_group", "age_decade", "error")
DECIMALS = 6  # in text; float32 holds little more


def column_names(faces: Faces) -> list[str]:
    return ["source", *VIDEO_COLUMNS, *faces.columns, "error"]


def text_rows(results: Sequence[Faces]) -> tuple[Iterator[tuple[Any, ...]], Floats]:
    """Plain Python values for all but the bulk columns, with None for an empty cell; and those."""
    columns, bulk = _columns(results)
    return zip(*(plain(*column) for column in columns.values()), strict=True), bulk


def plain(values: NDArray[Any], empty: NDArray[np.bool_]) -> list[Any]:
    if values.dtype.kind == "f":
        values = values.astype(np.float64).round(DECIMALS)
    return list(np.where(empty, np.array(None), values).tolist())


def arrow_table(results: Sequence[Faces]) -> "pyarrow.Table":
    import pyarrow  # slow to import, and CSV does without it

    columns, bulk = _columns(results)
    numbers = np.ascontiguousarray(bulk.T)
    columns |= zip(
        results[0].layout.bulk_columns, zip(numbers, np.isnan(numbers), strict=True), strict=True
    )
    arrays = {
        name: pyarrow.array(
            columns[name][0],
            pyarrow.type_for_alias(_type_of(name)),
            mask=columns[name][1],
        )
        for name in column_names(results[0])
    }
    return pyarrow.table(arrays, metadata=TABLE_FORMAT)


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


def _columns(
    results: Sequence[Faces],
) -> tuple[dict[str, tuple[NDArray[Any], NDArray[np.bool_]]], Floats]:
    """Each column's values and where it is empty; and the bulk columns, with NaN for empty.

    An input or frame without a face still has a row.
    """
    layout, counts = results[0].layout, np.array([len(faces) for faces in results])
    rows = np.maximum(counts, 1)
    faceless = np.repeat(counts == 0, rows)
    values = np.zeros((len(faceless), len(layout.index)), np.float32)
    values[~faceless] = np.concatenate([faces.values for faces in results])
    joined = Faces(values, layout)

    def text(name: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        texts = np.array([as_unicode(getattr(faces, name) or "") for faces in results], object)
        return texts.repeat(rows), (texts == "").repeat(rows)

    def number(name: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        numbers = np.array([getattr(faces, name) for faces in results], float).repeat(rows)
        return np.nan_to_num(numbers).astype(VIDEO_COLUMNS[name]), np.isnan(numbers)

    columns = {
        "source": text("source"),
        "frame": number("frame"),
        "time": number("time"),
        "track": (joined.track, faceless | (joined.track < 0)),
        **{name: (joined[name], faceless) for name in layout.brief_columns},
        "error": text("error"),
    }
    bulk = values[:, layout.bulk_places]
    bulk[faceless] = np.nan
    return columns, bulk


def as_unicode(text: str) -> str:
    r"""A file name's bytes that are not UTF-8 become `\xe9` and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
