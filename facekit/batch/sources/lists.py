"""A text with a path on each line."""

import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from facekit.atomic import naming
from facekit.media.folders import local_path

HEADERS = ("path", "file", "filename", "image", "source")


class PathList:
    """`@FILE`, or `-` for standard input. It can be gone through more than once."""

    def __init__(self, argument: str) -> None:
        # A copy, since a pipe can be read only once.
        self._copy = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        with (
            sys.stdin.buffer if argument == "-" else open(argument[1:], "rb") as text,
            naming(tempfile.gettempdir()),
        ):
            shutil.copyfileobj(text, self._copy)
        # Windows marks its UTF-8, and PowerShell writes UTF-16. JSON's rule tells them apart too.
        self._encoding = json.detect_encoding(os.pread(self._copy.fileno(), 4, 0))

    def __iter__(self) -> Iterator[str]:
        reader = io.BufferedReader(_OwnPosition(self._copy))
        errors = "surrogateescape" if self._encoding == "utf-8" else "replace"
        for number, line in enumerate(io.TextIOWrapper(reader, self._encoding, errors)):
            name = line.rstrip("\n")
            if not os.path.lexists(name):
                name = local_path(_unquoted(name))
            is_header = number == 0 and name.lower() in HEADERS and not os.path.exists(name)
            if name and not is_header:
                yield name


def _unquoted(line: str) -> str:
    """A spreadsheet quotes some cells, and may end a line with empty ones."""
    cell = line.strip().rstrip(",;\t")
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


class _OwnPosition(io.RawIOBase):
    """Reads a file that others are reading too."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._file.fileno(), [buffer], self._position)
        self._position += count
        return count
