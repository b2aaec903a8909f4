"""Tables that grow on disk, in input order, a whole number of inputs at a time."""

import csv
import json
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from facekit import _core
from facekit.atomic import refuse_existing, replacing
from facekit.faces import Faces
from facekit.io.table import arrow_table, column_names, plain, text_rows
from facekit.layout import POSE_COLUMNS

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PART_ROWS = 5_000
PART_SECONDS = 30


class Writer(ABC):
    @abstractmethod
    def write(self, results: Sequence[Faces]) -> None: ...

    @abstractmethod
    def close(self, complete: bool) -> None:
        """`complete` is false when the run was cut short."""


WriterKinds = dict[str, Callable[[Path, Faces], Writer]]


def open_writer(
    output: Path, blank: Faces, overwrite: bool, kinds: WriterKinds | None = None
) -> Writer:
    """By the file's extension. `blank` is any result with the run's columns."""
    kinds = kinds or {".csv": CsvWriter, ".jsonl": JsonLinesWriter, ".parquet": ParquetWriter}
    if output.suffix.lower() not in kinds:
        raise ValueError(f"{output}: the output must end in {', '.join(kinds)}")
    for path in output, parts_folder(output):
        refuse_existing(path, overwrite)
    if output.is_dir():
        raise ValueError(f"{output} is a folder")
    output.parent.mkdir(parents=True, exist_ok=True)
    return kinds[output.suffix.lower()](output, blank)


def parts_folder(output: Path) -> Path:
    return output.with_name(output.name + ".parts")


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def no_formula(path: str | None) -> str | None:
    """Behind `./` a name is the same path, and no formula to a spreadsheet."""
    return f"./{path}" if path and path.startswith(FORMULA_STARTS) else path


def csv_cells(cells: Sequence[Any]) -> str:
    """Joined and quoted, without a line's end."""
    return str(csv.writer(SimpleNamespace(write=str)).writerow(cells)).removesuffix("\r\n")


class LineWriter(Writer):
    def __init__(self, output: Path, blank: Faces) -> None:
        self._names = column_names(blank)
        self._file = output.open("w", encoding="utf-8", newline="")

    def append(self, lines: str) -> None:
        self._file.write(lines)
        self._file.flush()

    def close(self, complete: bool) -> None:
        self._file.close()


class CsvWriter(LineWriter):
    def __init__(self, output: Path, blank: Faces) -> None:
        super().__init__(output, blank)
        self.append(",".join(self._names) + "\r\n")

    def write(self, results: Sequence[Faces]) -> None:
        rows, bulk = text_rows(results)
        lines = (
            f"{csv_cells([no_formula(source), *cells])}{numbers}{csv_cells(['', error])}\r\n"
            for (source, *cells, error), numbers in zip(rows, _core.csv_cells(bulk), strict=True)
        )
        self.append("".join(lines))


class JsonLinesWriter(LineWriter):
    def write(self, results: Sequence[Faces]) -> None:
        rows, bulk = text_rows(results)
        records = (
            dict(zip(self._names, (*cells, *numbers, error), strict=True))
            for (*cells, error), numbers in zip(rows, plain(bulk, np.isnan(bulk)), strict=True)
        )
        self.append("".join(json.dumps(record) + "\n" for record in records))


class ParquetWriter(Writer):
    """A Parquet file is unreadable until closed, so rows go to whole parts, joined at the end."""

    def __init__(self, output: Path, blank: Faces) -> None:
        self._output, self._folder = output, parts_folder(output)
        self._schema = arrow_table([blank]).schema
        self._waiting: list[Any] = []
        self._saved_at = time.monotonic()
        self._parts: list[Path] = []
        self._folder.mkdir(exist_ok=True)
        self._remove_parts()

    def write(self, results: Sequence[Faces]) -> None:
        self._waiting.append(arrow_table(results))
        overdue = time.monotonic() - self._saved_at > PART_SECONDS
        if overdue or sum(map(len, self._waiting)) >= PART_ROWS:
            self._save_part()

    def close(self, complete: bool) -> None:
        from pyarrow import parquet

        self._save_part()
        if not complete:
            return
        with (
            replacing(self._output) as partial,
            parquet.ParquetWriter(partial, self._schema) as out,
        ):
            for part in self._parts:
                out.write_table(parquet.ParquetFile(part).read(use_threads=False))
        self._remove_parts()
        if not any(self._folder.iterdir()):
            self._folder.rmdir()

    def _save_part(self) -> None:
        from pyarrow import concat_tables, parquet

        if self._waiting:
            part = self._folder / f"part-{len(self._parts):06}.parquet"
            with replacing(part) as partial:
                parquet.write_table(concat_tables(self._waiting), partial)
            self._parts.append(part)
        self._waiting, self._saved_at = [], time.monotonic()

    def _remove_parts(self) -> None:
        for part in self._folder.glob("part-*.parquet"):
            part.unlink()


class TerminalWriter(Writer):
    """Aligned columns for a person. The path comes last, since its width is not known ahead."""

    def __init__(self, blank: Faces) -> None:
        formats = dict.fromkeys(("x", "y", "w", "h", "age"), "6.0f")
        formats |= dict.fromkeys(("score", "smile", "male"), "6.2f")
        formats |= {name: f"{max(len(name), 6)}.2f" for name in blank.layout.own_attributes}
        formats |= dict.fromkeys(POSE_COLUMNS, "6.0f")
        self._formats = {name: formats[name] for name in blank.columns if name in formats}
        print(*(f"{name:>6}" for name in self._formats), " source")

    def write(self, results: Sequence[Faces]) -> None:
        for faces in results:
            source = printable(faces.source or "")
            if faces.frame is not None:
                source += f"  frame {faces.frame}"
            for face in faces:
                track = f"  track {face.track[0]}" if faces.frame is not None else ""
                units = "".join(f" {unit}" for unit in face.unit_names if face[unit][0] > 0.5)
                numbers = (format(face[name][0], form) for name, form in self._formats.items())
                print(*numbers, "", source + track + units)
            if not len(faces):
                note = f"error: {printable(faces.error)}" if faces.error else "no face"
                print(*(f"{'-':>6}" for _ in self._formats), "", f"{source}  ({note})")
        sys.stdout.flush()

    def close(self, complete: bool) -> None:
        pass
