"""Parquet and CSV files with a column of pictures, or of their paths."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice, repeat
from typing import Any

from facekit.batch.sources.container import Container
from facekit.batch.sources.places import digest, is_url, listed_input, open_place
from facekit.errors import ImageError
from facekit.faces.origin import Origin, kept_key
from facekit.media.folders import is_input_name, local_path
from facekit.media.inputs import Input
from facekit.tables.csv_lines import csv_lines

Row = dict[str, Any]

SAMPLED_ROWS = 20  # to tell a column of paths
ROWS_AT_ONCE = 64


class ColumnChoiceError(ValueError):
    """The call must name the column of pictures, or names a wrong one."""


class PictureTable(Container):
    @abstractmethod
    def column_types(self) -> dict[str, Any]:
        """Each column's type, as pyarrow takes it."""

    @abstractmethod
    def _rows(self, columns: list[str]) -> Iterator[Row]: ...

    def _holds_bytes(self, column_type: Any) -> bool:
        return False

    def image_column(self) -> str:
        types, wanted = self.column_types(), self.options.image_column
        if wanted and wanted not in types:
            raise ColumnChoiceError(
                f"{self.location} has no column `{wanted}`, only {_listed(types)}"
            )
        if wanted:
            return wanted
        # Beside the pictures themselves, a column of their names is no rival.
        candidates = [name for name, kind in types.items() if self._holds_bytes(kind)]
        if len(candidates := candidates or self._path_columns(types)) != 1:
            raise ColumnChoiceError(
                f"{self.location}: name the column of pictures or paths with --image-column; "
                + (f"it may be {_listed(candidates)}" if candidates else f"it has {_listed(types)}")
            )
        if _is_path(candidates[0]) and os.path.exists(self._located(candidates[0])):
            raise ColumnChoiceError(
                f"{self.location} starts with the path {candidates[0]}; add a header line, or "
                f"give a plain list of paths as @{self.location}"
            )
        return candidates[0]

    def _path_columns(self, types: dict[str, Any]) -> list[str]:
        texts = [name for name, kind in types.items() if "string" in str(kind)]
        rows = list(islice(self._rows(texts), SAMPLED_ROWS))
        return [name for name in texts if any(_is_path(row[name]) for row in rows)]

    def _members(self, stamp: str, names_only: bool) -> Iterator[Input]:
        column, types = self.image_column(), self.column_types()
        kept = [name for name in self.options.kept_columns if name in types]
        # A column of nothing but bytes says nothing of its rows' names or stamps.
        skips_pictures = names_only and "binary" in str(types[column]).partition("<")[0]
        columns = [] if skips_pictures else list(dict.fromkeys([column, *kept]))
        for number, row in enumerate(self._rows(columns)):
            cells = {kept_key(name): row.get(name) for name in kept}
            origin = Origin(stamp, f"{self.output_name}/{number}", cells)
            yield self._input(f"{self.location}/{number}", row.get(column), origin)

    def _input(self, source: str, cell: Any, origin: Origin) -> Input:
        content = Input.of(cell).content
        if isinstance(content, bytes):
            return Input(source, content, origin)
        if not (isinstance(content, str) and content):
            return Input(source, ImageError("its cell holds no picture and no path"), origin)
        file = listed_input(self._located(content), self.options.follows_urls)
        assert file.origin is not None
        suffix = os.path.splitext(content)[1] if is_input_name(f"a{content[-6:]}") else ""
        stamp = digest(origin.stamp, file.origin.stamp)
        return Input(
            source,
            file.content,
            replace(origin, stamp=stamp, output_name=origin.output_name + suffix),
        )

    def _located(self, path: str) -> str:
        """From the table's own folder; or from the current one, if the file is only there."""
        if is_url(path):
            return path
        folder = os.path.dirname(self.location)
        if is_url(self.location):  # which must not lead to this machine's files
            return f"{folder}/{path}"
        beside = local_path(os.path.join(folder, path))
        return (
            beside
            if os.path.exists(beside) or not os.path.exists(local_path(path))
            else local_path(path)
        )


class ParquetTable(PictureTable):
    def column_types(self) -> dict[str, Any]:
        from pyarrow import parquet

        with open_place(self.location) as file:
            return {field.name: field.type for field in parquet.read_schema(file)}

    def _holds_bytes(self, column_type: Any) -> bool:
        from pyarrow import types

        if types.is_struct(column_type):
            return {field.name for field in column_type} == {"bytes", "path"}
        return "binary" in str(column_type).partition("<")[0]

    def _rows(self, columns: list[str]) -> Iterator[Row]:
        from pyarrow import parquet

        with open_place(self.location) as file:
            # With a buffer, a row group is read page by page and not whole.
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            if not columns:
                yield from repeat({}, table.metadata.num_rows)
                return
            for batch in table.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False):
                yield from batch.to_pylist()


class CsvTable(PictureTable):
    def column_types(self) -> dict[str, Any]:
        with open_place(self.location) as file, closing(csv_lines(file, self.location)) as lines:
            return dict.fromkeys(next(lines)[1], "string")

    def _rows(self, columns: list[str]) -> Iterator[Row]:
        with open_place(self.location) as file:
            lines = csv_lines(file, self.location)
            _, titles = next(lines)
            for _, cells in lines:
                yield dict.fromkeys(titles) | dict(zip(titles, cells, strict=False))


def _is_path(cell: str | None) -> bool:
    return bool(cell and (is_url(cell) or is_input_name(os.path.basename(cell))))


def _listed(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)
