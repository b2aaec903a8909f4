"""Tables with a line of text for each row: CSV and JSON Lines."""

import csv
import json
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from facekit import _core
from facekit.atomic import naming
from facekit.faces import FaceColumns, Floats
from facekit.faces.arrow import TableShape, added_cells, as_unicode, table_rows
from facekit.tables.cells import as_text, csv_text, no_formula
from facekit.tables.writer import FileWriter, StoredRow

COPIED_BYTES = 1 << 20  # at a time


class LineWriter(FileWriter):
    EMPTY_CELL: str
    LINE_END: str

    def __init__(self, output: Path, shape: TableShape) -> None:
        super().__init__(output, shape)
        self.names = list(shape.types)
        self._bytes_read = 0

    @abstractmethod
    def prefix(self, column: str) -> str:
        """What stands before that column's cell."""

    @abstractmethod
    def quoted(self, text: str) -> str:
        """The cell for a text."""

    @abstractmethod
    def added_cell(self, value: Any) -> str:
        """The cell for a value of any type that is not None."""

    def header(self) -> str:
        return ""

    def discard(self) -> None:
        if self.output.is_file():  # and not a pipe
            os.truncate(self.output, 0)

    def open(self, end: int) -> None:
        if self.output.is_file():
            os.truncate(self.output, end)
        self._file: IO[bytes] = self.output.open("ab")
        self._owns_file = True
        if end == 0:
            self.append(self.header().encode())

    def open_stream(self, stream: IO[bytes]) -> None:
        """In place of `open`, for standard output."""
        self._file, self._owns_file = stream, False
        self.append(self.header().encode())

    def write(self, results: Sequence[FaceColumns]) -> None:
        values, row_counts = table_rows(results)
        row_cells = zip(
            self._face_cells(values), self._added_cells(results, row_counts), strict=True
        )
        source, frame, time = map(self.prefix, ("source", "frame", "time"))
        width, height, error = map(self.prefix, ("image_width", "image_height", "error"))
        lines = []
        for result, row_count in zip(results, row_counts.tolist(), strict=True):
            seconds = None if result.time is None else round(float(result.time), 6)
            start = (
                f"{source}{self._text_cell(self.source_cell(result.source or ''))}"
                f"{frame}{self._number_cell(result.frame)}{time}{self._number_cell(seconds)}"
            )
            across, down = map(self._number_cell, result.picture_size or (None, None))
            size = f"{width}{across}{height}{down}"
            end = f"{error}{self._text_cell(as_unicode(result.error or ''))}{self.LINE_END}"
            lines += [
                f"{start}{face}{size}{added}{end}" for face, added in islice(row_cells, row_count)
            ]
        self.append("".join(lines).encode())

    def copy_rows(self, table: FileWriter, start: int, end: int) -> None:
        with table.output.open("rb") as file:
            file.seek(start)
            for position in range(start, end, COPIED_BYTES):
                self.append(file.read(min(COPIED_BYTES, end - position)))

    def append(self, lines: bytes) -> None:
        with naming(self.output):
            self._file.write(lines)
            self._file.flush()

    def close(self, complete: bool) -> None:
        if self._owns_file:
            with naming(self.output):
                self._file.close()

    def _text_cell(self, text: str) -> str:
        return self.quoted(text) if text else self.EMPTY_CELL

    def _number_cell(self, number: float | None) -> str:
        return self.EMPTY_CELL if number is None else str(number)

    def _face_cells(self, values: Floats) -> Iterator[str]:
        """For each row, the cells of the schema's columns with their prefixes."""
        schema = self.shape.schema
        runs: list[Iterable[str]] = []
        are_reals = {n: c.type in ("real", "probability") for n, c in schema.shown.items()}
        for is_real, names in groupby(schema.shown, are_reals.get):
            if is_real:
                offsets, prefixes = zip(
                    *((schema.offsets[n], self.prefix(n)) for n in names), strict=True
                )
                runs.append(_core.number_cells(values[:, offsets], prefixes, self.EMPTY_CELL))
            else:
                runs += (self._discrete_cells(n, values[:, schema.offsets[n]]) for n in names)
        return map("".join, zip(*runs, strict=True))

    def _added_cells(self, results: Sequence[FaceColumns], rows: NDArray[np.int64]) -> list[str]:
        """For each row, the cells of the columns that the run adds, with their prefixes."""
        texts = [""] * rows.sum()
        for name, key, _ in self.shape.added:
            for row, value in enumerate(added_cells(results, rows, key)):
                texts[row] += self.prefix(name) + (
                    self.EMPTY_CELL if value is None else self.added_cell(value)
                )
        return texts

    def _discrete_cells(self, name: str, values: Floats) -> Iterable[str]:
        """Of a column of categories or whole numbers, which has few distinct values."""
        categories, prefix = self.shape.schema.shown[name].categories, self.prefix(name)
        numbers = np.where(np.isnan(values), -1, values).astype(int).tolist()
        cells = {-1: prefix + self.EMPTY_CELL}
        for number in set(numbers) - {-1}:
            cells[number] = prefix + (
                self.quoted(categories[number]) if categories else str(number)
            )
        return map(cells.__getitem__, numbers)

    def _whole_lines(self) -> Iterator[str]:
        self._bytes_read = 0
        with self.output.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") or b"\0" in line:  # a power cut can leave zeros
                    return
                self._bytes_read += len(line)
                yield line.decode(errors="replace")

    def _changed(self) -> ValueError:
        return ValueError(
            f"cannot resume {self.output}: it has been changed since facekit wrote it"
        )


class CsvWriter(LineWriter):
    EMPTY_CELL, LINE_END = "", "\r\n"

    @staticmethod
    def source_cell(source: str) -> str:
        return no_formula(as_unicode(source))

    def prefix(self, column: str) -> str:
        return "" if column == self.names[0] else ","

    def quoted(self, text: str) -> str:
        return csv_text(text)

    def added_cell(self, value: Any) -> str:
        if isinstance(value, int | float):
            return str(value)
        is_nested = isinstance(value, list | dict)
        return csv_text(as_text(as_unicode(_json(value) if is_nested else _plain(value))))

    def header(self) -> str:
        return ",".join(csv_text(as_text(name)) for name in self.names) + self.LINE_END

    def stored_rows(self) -> Iterator[StoredRow]:
        lines, source = self._whole_lines(), self.names.index("source")
        if next(lines, self.header()) != self.header():
            raise self._changed()
        start = self._bytes_read
        try:
            for cells in csv.reader(lines, strict=True):
                if len(cells) != len(self.names):
                    raise self._changed()
                yield StoredRow(cells[source], cells[-1] or None, start, self._bytes_read)
                start = self._bytes_read
        except csv.Error:  # cut inside a quoted name, unless more follows
            if next(lines, None):
                raise self._changed() from None


class JsonLinesWriter(LineWriter):
    EMPTY_CELL, LINE_END = "null", "}\n"

    def __init__(self, output: Path, shape: TableShape) -> None:
        super().__init__(output, shape)
        self._prefixes = {name: f", {json.dumps(name)}: " for name in self.names}
        self._prefixes["source"] = '{"source": '

    def prefix(self, column: str) -> str:
        return self._prefixes[column]

    def quoted(self, text: str) -> str:
        return json.dumps(text)

    def added_cell(self, value: Any) -> str:
        return self.EMPTY_CELL if value != value else _json(value)  # NaN is no JSON

    def stored_rows(self) -> Iterator[StoredRow]:
        start = 0
        try:
            for record in map(json.loads, self._whole_lines()):
                yield StoredRow(record["source"], record["error"], start, self._bytes_read)
                start = self._bytes_read
        except (ValueError, KeyError, TypeError):
            raise self._changed() from None


def _plain(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _json(value: Any) -> str:
    return json.dumps(value, default=_plain)
