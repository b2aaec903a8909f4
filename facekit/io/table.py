"""The result table: its columns, and Faces as its rows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facekit.faces import Faces

if TYPE_CHECKING:
    import pyarrow

TABLE_FORMAT = {"facekit.kind": "faces", "facekit.format_version": "1"}
VIDEO_COLUMNS = {"frame": "int64", "time": "float64", "track": "int64"}  # empty for photos
TEXT_COLUMNS = ("source", "age_group", "age_decade", "error")
DECIMALS = 6  # in text; float32 holds little more


def column_names(faces: Faces) -> list[str]:
    return ["source", *VIDEO_COLUMNS, *faces.columns, "error"]


def text_rows(results: Sequence[Faces]) -> Iterator[tuple[Any, ...]]:
    """Plain Python values in the order of `column_names`, with None for an empty cell."""
    cells = []
    for values, empty in _columns(results).values():
        if values.dtype.kind == "f":
            values = values.astype(np.float64).round(DECIMALS)
        cells.append(np.where(empty, np.array(None), values).tolist())
    return zip(*cells, strict=True)


def arrow_table(results: Sequence[Faces]) -> "pyarrow.Table":
    import pyarrow  # slow to import, and CSV does without it

    types = dict.fromkeys(TEXT_COLUMNS, "string") | VIDEO_COLUMNS
    arrays = {
        name: pyarrow.array(values, pyarrow.type_for_alias(types.get(name, "float32")), mask=empty)
        for name, (values, empty) in _columns(results).items()
    }
    return pyarrow.table(arrays, metadata=TABLE_FORMAT)


def _columns(results: Sequence[Faces]) -> dict[str, tuple[NDArray[Any], NDArray[np.bool_]]]:
    """Each column's values, and where it is empty. An input without a face still has a row."""
    counts = np.array([len(faces) for faces in results])
    rows = np.maximum(counts, 1)
    faceless = np.repeat(counts == 0, rows)
    values = np.zeros((len(faceless), results[0].values.shape[1]), np.float32)
    values[~faceless] = np.concatenate([faces.values for faces in results])
    joined = Faces(values, results[0].attribute_columns)

    columns = {}
    for name in column_names(joined):
        if name in joined.columns:
            columns[name] = getattr(joined, name), faceless
        elif name in VIDEO_COLUMNS:
            columns[name] = np.zeros(len(values), VIDEO_COLUMNS[name]), np.ones_like(faceless)
        else:
            texts = np.array([_unicode(getattr(faces, name) or "") for faces in results], object)
            columns[name] = texts.repeat(rows), (texts == "").repeat(rows)
    return columns


def _unicode(text: str) -> str:
    r"""A file name's bytes that are not UTF-8 become `\xe9` and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
