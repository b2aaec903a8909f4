"""The sinks that take results alone, in input order, a whole number of inputs at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from facekit.faces import FaceColumns
from facekit.faces.arrow import TableShape, as_unicode


class Writer(ABC):
    @abstractmethod
    def write(self, results: Sequence[FaceColumns]) -> None: ...

    @abstractmethod
    def close(self, complete: bool) -> None:
        """`complete` is false when the run was cut short."""


class StoredRow(NamedTuple):
    """A row in the file. Its start and end count bytes, or rows, as its writer chooses."""

    source: str
    error: str | None
    start: int
    end: int


class FileWriter(Writer):
    """A table that grows on disk, and that a later run can continue. Making one touches no file."""

    def __init__(self, output: Path, shape: TableShape) -> None:
        self.output, self.shape = output, shape

    @staticmethod
    def source_cell(source: str) -> str:
        """The text that this table's `source` column has for that path."""
        return as_unicode(source)

    @abstractmethod
    def stored_rows(self) -> Iterator[StoredRow]:
        """Reads the rows that are in the file, up to the first that a kill left incomplete."""

    @abstractmethod
    def discard(self) -> None:
        """Drops the rows that are in the file."""

    @abstractmethod
    def open(self, end: int) -> None:
        """Prepares to write after the stored row with that end, or from the start if it is 0."""

    @abstractmethod
    def copy_rows(self, table: "FileWriter", start: int, end: int) -> None:
        """Writes that span of the stored rows of another table, of this kind and shape."""

    def replace_with(self, file: Path) -> None:
        """Moves a whole table to this one's place. A kill leaves the one or the other."""
        file.replace(self.output)
