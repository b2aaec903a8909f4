"""Tables that grow on disk, in input order, a whole number of inputs at a time."""

import csv
import io
import json
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from facekit.atomic import replacing
from facekit.faces import Faces
from facekit.io.table import arrow_table, column_names, text_rows

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
PART_ROWS = 50_000
PART_SECONDS = 30


class Writer(ABC):
    @abstractmethod
    def write(self, results: Sequence[Faces]) -> None: ...

    @abstractmethod
    def close(self, complete: bool) -> None:
        """`complete` is false when the run was cut short."""


def open_writer(output: Path, blank: Faces, overwrite: bool) -> Writer:
    """By the file's extension. `blank` is any result with the run's columns."""
    kinds: dict[str, Callable[[Path, Faces], Writer]]
    kinds = {".csv": CsvWriter, ".jsonl": JsonLinesWriter, ".parquet": ParquetWriter}
    if output.suffix.lower() not in kinds:
        raise ValueError(f"{output}: the output must end in {', '.join(kinds)}")
    for path in output, parts_folder(output):
        if path.exists() and not overwrite:
            raise ValueError(f"{path} exists; choose another name, or pass --overwrite")
    if output.is_dir():
        raise ValueError(f"{output} is a folder")
    output.parent.mkdir(parents=True, exist_ok=True)
    return kinds[output.suffix.lower()](output, blank)


def parts_folder(output: Path) -> Path:
    return output.with_name(output.name + ".parts")


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


class _LineWriter(Writer):
    def __init__(self, output: Path, blank: Faces) -> None:
        self._names = column_names(blank)
        self._file = output.open("w", encoding="utf-8", newline="")

    def _append(self, lines: str) -> None:
        self._file.write(lines)
        self._file.flush()

    def close(self, complete: bool) -> None:
        self._file.close()


class CsvWriter(_LineWriter):
    def __init__(self, output: Path, blank: Faces) -> None:
        super().__init__(output, blank)
        self._append(",".join(self._names) + "\r\n")

    def write(self, results: Sequence[Faces]) -> None:
        lines = io.StringIO()
        # Behind `./` a name is the same path, and no formula to a spreadsheet.
        csv.writer(lines).writerows(
            (f"./{row[0]}", *row[1:]) if (row[0] or "").startswith(FORMULA_STARTS) else row
            for row in text_rows(results)
        )
        self._append(lines.getvalue())


class JsonLinesWriter(_LineWriter):
    def write(self, results: Sequence[Faces]) -> None:
        records = (dict(zip(self._names, row, strict=True)) for row in text_rows(results))
        self._append("".join(json.dumps(record) + "\n" for record in records))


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
        self._formats = {name: formats[name] for name in blank.columns if name in formats}
        print(*(f"{name:>6}" for name in self._formats), " source")

    def write(self, results: Sequence[Faces]) -> None:
        for faces in results:
            source = printable(faces.source or "")
            for row in zip(*(getattr(faces, name) for name in self._formats), strict=True):
                print(*map(format, row, self._formats.values()), "", source)
            if not len(faces):
                note = f"error: {printable(faces.error)}" if faces.error else "no face"
                print(*(f"{'-':>6}" for _ in self._formats), "", f"{source}  ({note})")
        sys.stdout.flush()

    def close(self, complete: bool) -> None:
        pass
