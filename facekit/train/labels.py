"""Labelled sets: a folder with `labels.csv` beside the pictures that it names."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class LabelledPhoto:
    """One picture and its rows of `labels.csv`."""

    path: Path
    rows: list[dict[str, float]]  # numeric cells only; an empty cell is left out

    def table(self, *columns: str) -> NDArray[np.float32]:
        """(rows, columns) values, NaN where one is missing."""
        values = [[row.get(column, math.nan) for column in columns] for row in self.rows]
        return np.array(values, np.float32)


NUMERIC_COLUMN = re.compile(
    r"[xywh]|[xy]\d+|invalid|smile|male|age(_min|_max)?|yaw|pitch|roll"
    r"|frame|success|confidence|AU\d+(_[cr])?"
)
FLAG_COLUMNS = ("invalid", "smile", "male")
SPLITS = ("train", "dev", "test")


def read_labels(folder: Path, split: str) -> list[LabelledPhoto]:
    """The photos of one split. Without a `split` column, every row is for training."""
    table = folder / "labels.csv"
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            delimiter = max(",;\t", key=file.readline().count)
            file.seek(0)
            reader = csv.DictReader(
                file, delimiter=delimiter, skipinitialspace=True, restval="", strict=True
            )
            reader.fieldnames = [
                re.sub(r"^au(?=\d)", "AU", name.strip().lower()) for name in reader.fieldnames or []
            ]
            numeric = list(filter(NUMERIC_COLUMN.fullmatch, reader.fieldnames))
            if "file" not in reader.fieldnames:
                raise ValueError(f"line 1 must name a `file` column, got {reader.fieldnames}")
            photos: dict[str, list[dict[str, float]]] = {}
            for row in reader:
                if any(row.values()) and _split_of(row, reader.line_num) == split:
                    name = row["file"].strip().replace("\\", "/")
                    photos.setdefault(name, []).append(_numbers(row, numeric, reader.line_num))
    except UnicodeDecodeError as error:
        raise ValueError(f"{table}: not UTF-8 text; save it as CSV UTF-8") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{table}: {error}") from error
    return [LabelledPhoto(folder / name, rows) for name, rows in photos.items()]


def _split_of(row: dict[str, str], line: int) -> str:
    if None in row:
        raise ValueError(f"line {line} has more cells than the header")
    split = row.get("split", "train").strip().lower()
    if split not in SPLITS:
        raise ValueError(f"line {line}: `split` is {split!r}, expected one of {', '.join(SPLITS)}")
    return split


def _numbers(row: dict[str, str], columns: list[str], line: int) -> dict[str, float]:
    numbers = {}
    for column in columns:
        if (text := row[column].strip()).lower() not in ("", "nan"):
            try:
                numbers[column] = float(text)
            except ValueError:
                raise ValueError(f"line {line}: `{column}` is {text!r}, not a number") from None
            if column in FLAG_COLUMNS and not 0 <= numbers[column] <= 1:
                raise ValueError(f"line {line}: `{column}` is {text}, expected 0 or 1")
    if 0 < len(numbers.keys() & set("xywh")) < 4:
        raise ValueError(f"line {line}: a box needs all of x, y, w and h")
    return numbers
