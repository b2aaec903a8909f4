"""A Parquet file is unreadable until closed, so rows go to whole parts, joined at the end.

While the folder of parts exists it is the table, and its parts are always the table's first rows.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from facekit.atomic import remove_partials, replacing
from facekit.faces import FaceColumns
from facekit.faces.arrow import TableShape, arrow_schema, arrow_table
from facekit.tables.writer import FileWriter, StoredRow

PART_ROWS = 5_000
PART_SECONDS = 10


def parts_folder(output: Path) -> Path:
    return output.with_name(output.name + ".parts")


class ParquetWriter(FileWriter):
    """A stored row's start and end count rows."""

    def __init__(self, output: Path, shape: TableShape) -> None:
        super().__init__(output, shape)
        self._folder, self._fields = parts_folder(output), arrow_schema(shape)
        # A dictionary of measured numbers is slow to build, and never pays.
        self._text_columns = [field.name for field in self._fields if field.type == "string"]
        self._stored_groups: list[tuple[Path, int, range]] = []  # each one's file, number and rows
        self._waiting: list[FaceColumns] = []
        self._saved_at = time.monotonic()
        self._part_count = 0

    def stored_rows(self) -> Iterator[StoredRow]:
        from pyarrow import ArrowException, parquet

        self._stored_groups, start = [], 0
        for file in self._parts() if self._folder.exists() else [self.output]:
            try:
                stored = parquet.ParquetFile(file)
                for group in range(stored.num_row_groups):
                    cells = stored.read_row_group(group, ["source", "error"])
                    self._stored_groups.append((file, group, range(start, start + len(cells))))
                    for source, fault in zip(*cells.to_pydict().values(), strict=True):
                        yield StoredRow(source, fault, start, start + 1)
                        start += 1
            except ArrowException as error:
                raise ValueError(f"cannot resume from {file}: {error}") from None

    def discard(self) -> None:
        """An earlier whole file stays until this one is whole."""
        self._folder.mkdir(exist_ok=True)
        self._remove_parts(0)

    def open(self, end: int) -> None:
        from pyarrow import parquet

        if not self._folder.exists():  # the run had ended, and its file becomes the first part
            with replacing(self._folder) as folder:
                folder.mkdir()
                shutil.copyfile(self.output, folder / self._part(0).name)
        left = end
        while left > 0:
            left -= parquet.read_metadata(self._part(self._part_count)).num_rows
            self._part_count += 1
        self._remove_parts(self._part_count)
        if left < 0:
            last = parquet.ParquetFile(self._part(self._part_count - 1)).read()
            self._save(last.slice(0, len(last) + left), self._part_count - 1)

    def write(self, results: Sequence[FaceColumns]) -> None:
        self._waiting += results
        overdue = time.monotonic() - self._saved_at > PART_SECONDS
        if overdue or sum(len(faces) or 1 for faces in self._waiting) >= PART_ROWS:
            self._save_waiting()

    def copy_rows(self, table: FileWriter, start: int, end: int) -> None:
        from pyarrow import parquet

        assert isinstance(table, ParquetWriter)
        self._save_waiting()
        for file, group, rows in table._stored_groups:
            first, last = max(start, rows.start), min(end, rows.stop)
            if first < last:
                stored = parquet.ParquetFile(file).read_row_group(group)
                self._save(stored.slice(first - rows.start, last - first), self._part_count)
                self._part_count += 1

    def replace_with(self, file: Path) -> None:
        super().replace_with(file)
        self._remove_folder()

    def close(self, complete: bool) -> None:
        from pyarrow import parquet

        if not complete:
            return self._save_waiting()
        with (
            replacing(self.output) as partial,
            parquet.ParquetWriter(partial, self._fields, use_dictionary=self._text_columns) as out,
        ):
            for part in map(parquet.ParquetFile, self._parts()):
                for group in range(part.num_row_groups):
                    out.write_table(part.read_row_group(group, use_threads=False))
            if self._waiting:
                out.write_table(arrow_table(self._waiting, self.shape))
        self._remove_folder()

    def _remove_folder(self) -> None:
        self._remove_parts(0)
        if self._folder.exists() and not any(self._folder.iterdir()):
            self._folder.rmdir()

    def _save_waiting(self) -> None:
        # Taken first: after a failure, these rows must not be saved twice, or after a gap.
        results, self._waiting, self._saved_at = self._waiting, [], time.monotonic()
        if results:
            self._save(arrow_table(results, self.shape), self._part_count)
            self._part_count += 1

    def _save(self, table: Any, number: int) -> None:
        from pyarrow import parquet

        with replacing(self._part(number)) as partial:
            parquet.write_table(
                table,
                partial,
                use_dictionary=self._text_columns,
                compression="none",
                write_statistics=False,
            )

    def _part(self, number: int) -> Path:
        return self._folder / f"part-{number:06}.parquet"

    def _parts(self) -> Iterator[Path]:
        return takewhile(Path.exists, map(self._part, count()))

    def _remove_parts(self, first: int) -> None:
        for part in sorted(self._folder.glob("part-*.parquet"), reverse=True):
            if part >= self._part(first):
                part.unlink()
        remove_partials(self._folder / "*")
