"""Reading a table of results back."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from facekit.faces.arrow import INPUT_TYPES

if TYPE_CHECKING:
    import pyarrow


def read_table(file: Path, wanted: Callable[[str], bool] = bool) -> "pyarrow.Table":
    """The wanted columns of a Parquet, JSON Lines or CSV table."""
    import pyarrow
    from pyarrow import json, parquet

    try:
        match file.suffix.lower():
            case ".parquet":
                table = parquet.read_table(file)
            case ".jsonl":
                table = json.read_json(file)
            case _:
                table = _read_csv(file, wanted)
    except pyarrow.ArrowException as error:
        raise ValueError(f"{file}: {error}") from None
    if "source" not in table.column_names:
        raise ValueError(
            f"{file}: expected a table from `facekit analyze`, "
            "as Parquet, JSON Lines or CSV with commas"
        )
    return table.select(list(filter(wanted, table.column_names)))


def _read_csv(file: Path, wanted: Callable[[str], bool]) -> "pyarrow.Table":
    """Types are inferred from all the rows, since the first may have no face."""
    from pyarrow import csv

    lines = csv.ParseOptions(newlines_in_values=True)
    cells = csv.ConvertOptions(
        column_types=INPUT_TYPES,
        include_columns=list(filter(wanted, csv.open_csv(file, parse_options=lines).schema.names)),
        null_values=[""],
        strings_can_be_null=True,
    )
    return csv.read_csv(file, None, lines, cells)
