"""Tables that grow on disk, in input order, a whole number of inputs at a time."""

import csv
import json
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facekit import _core
from facekit.faces import Faces
from facekit.io.table import as_unicode, column_names, joined
from facekit.layout import POSE_COLUMNS

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets split at semicolons or tabs too


class Writer(ABC):
    @abstractmethod
    def write(self, results: Sequence[Faces]) -> None: ...

    @abstractmethod
    def close(self, complete: bool) -> None:
        """`complete` is false when the run was cut short."""


class StoredRow(NamedTuple):
    source: str
    error: str | None
    end: int  # in the writer's own measure


class FileWriter(Writer):
    @abstractmethod
    def __init__(self, output: Path, blank: Faces) -> None:
        """Touches no file. `blank` is any result with the run's columns."""

    @staticmethod
    def written(source: str) -> str:
        """As the table has it."""
        return as_unicode(source)

    @abstractmethod
    def stored_rows(self) -> Iterator[StoredRow]:
        """Those that an earlier run wrote whole."""

    @abstractmethod
    def discard(self) -> None:
        """Gives up an earlier run's rows."""

    @abstractmethod
    def open(self, kept: StoredRow | None) -> None:
        """To write after that row, or from the start."""


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def no_formula(path: str) -> str:
    """Behind `./` a name is the same path, and no formula to a spreadsheet."""
    return f"./{path}" if path.lstrip(" ").startswith(FORMULA_STARTS) else path


def csv_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def csv_cells(cells: Sequence[object]) -> str:
    """Joined and quoted, without a line's end."""
    return ",".join("" if cell is None else csv_text(str(cell)) for cell in cells)


class LineWriter(FileWriter):
    def __init__(self, output: Path, blank: Faces) -> None:
        self._output, self.names = output, column_names(blank)
        self._read_to = 0

    def header(self) -> str:
        return ""

    def discard(self) -> None:
        if self._output.is_file():  # and not a pipe
            os.truncate(self._output, 0)

    def open(self, kept: StoredRow | None) -> None:
        if self._output.is_file():
            os.truncate(self._output, kept.end if kept else 0)
        self._file = self._output.open("a", encoding="utf-8", newline="")
        if not kept:
            self.append(self.header())

    def lines_of(
        self,
        results: Sequence[Faces],
        start: Callable[[str], str],
        text: Callable[[str], str],
        nothing: str,
    ) -> Iterator[str]:
        """`start` gives what stands before a column's cell, and `text` a cell of text."""
        faces, rows = joined(results)
        is_number = faces.layout.index.__contains__
        parts: list[Iterable[str]] = []
        for are_numbers, group in groupby(faces.columns, is_number):
            names = list(group)
            if are_numbers:
                numbers = faces.values[:, [faces.layout.index[name] for name in names]]
                parts.append(_core.number_cells(numbers, list(map(start, names)), nothing))
                continue
            for name in names:
                labels = np.where(np.isnan(faces.age), "", faces[name]).tolist()
                cells = {
                    word: start(name) + (text(word) if word else nothing) for word in set(labels)
                }
                parts.append(map(cells.__getitem__, labels))
        tracks = faces.values[:, faces.layout.index["track"]].tolist()
        described = zip(tracks, map("".join, zip(*parts, strict=True)), strict=True)
        source, frame, time, track, error = map(
            start, ("source", "frame", "time", "track", "error")
        )
        for result, count in zip(results, rows.tolist(), strict=True):
            first = (
                f"{source}{text(self.written(result.source)) if result.source else nothing}"
                f"{frame}{nothing if result.frame is None else result.frame}"
                f"{time}{nothing if result.time is None else round(float(result.time), 6)}{track}"
            )
            last = error + (text(as_unicode(result.error)) if result.error else nothing)
            for number, cells_of_face in islice(described, count):
                yield f"{first}{int(number) if number >= 0 else nothing}{cells_of_face}{last}"

    def append(self, lines: str) -> None:
        self._file.write(lines)
        self._file.flush()

    def close(self, complete: bool) -> None:
        self._file.close()

    def whole_lines(self) -> Iterator[str]:
        with self._output.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") or b"\0" in line:  # a power cut can leave zeros
                    return
                self._read_to += len(line)
                yield line.decode(errors="replace")

    def stored(self, source: str, error: str | None) -> StoredRow:
        return StoredRow(source, error, self._read_to)

    def damaged(self) -> ValueError:
        return ValueError(
            f"cannot resume {self._output}: it has been changed since facekit wrote it"
        )


class CsvWriter(LineWriter):
    @staticmethod
    def written(source: str) -> str:
        return no_formula(as_unicode(source))

    def header(self) -> str:
        return ",".join(self.names) + "\r\n"

    def write(self, results: Sequence[Faces]) -> None:
        lines = self.lines_of(results, lambda name: "," * (name != "source"), csv_text, "")
        self.append("\r\n".join([*lines, ""]))

    def stored_rows(self) -> Iterator[StoredRow]:
        lines, at = self.whole_lines(), self.names.index("source")
        if next(lines, self.header()) != self.header():
            raise self.damaged()
        try:
            for cells in csv.reader(lines, strict=True):
                if len(cells) != len(self.names):
                    raise self.damaged()
                yield self.stored(cells[at], cells[-1] or None)
        except csv.Error:  # cut inside a quoted name, unless more follows
            if next(lines, None):
                raise self.damaged() from None


class JsonLinesWriter(LineWriter):
    def __init__(self, output: Path, blank: Faces) -> None:
        super().__init__(output, blank)
        self._starts = {name: f", {json.dumps(name)}: " for name in self.names}
        self._starts["source"] = '{"source": '

    def write(self, results: Sequence[Faces]) -> None:
        self.append(
            "}\n".join([*self.lines_of(results, self._starts.__getitem__, json.dumps, "null"), ""])
        )

    def stored_rows(self) -> Iterator[StoredRow]:
        try:
            for record in map(json.loads, self.whole_lines()):
                yield self.stored(record["source"], record["error"])
        except (ValueError, KeyError, TypeError):
            raise self.damaged() from None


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
