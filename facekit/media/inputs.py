"""One picture or video with its name, wherever it lies."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from facekit.errors import ImageError
from facekit.faces.origin import Origin

FilePath = str | os.PathLike[str]
Encoded = FilePath | bytes | bytearray | memoryview | IO[bytes] | Callable[[], IO[bytes]]


@dataclass(frozen=True, slots=True)
class Input:
    source: Any  # its name in the results: a path, or a user's key
    content: Any  # whatever a call takes; or a function that opens it, or an ImageError
    origin: Origin | None = None

    @classmethod
    def of(cls, given: Any) -> "Input":
        """From anything that a call takes, a (key, input) pair, or a cell of a data set."""
        if isinstance(given, Input):
            return given
        if isinstance(given, str | os.PathLike):
            return cls(os.fspath(given), given)
        if isinstance(given, tuple) and len(given) == 2:
            key = os.fspath(given[0]) if isinstance(given[0], os.PathLike) else given[0]
            return cls(key, cls.of(given[1]).content)
        if hasattr(given, "as_py"):  # one of a pyarrow array
            return cls.of(given.as_py())
        if isinstance(given, dict) and given.keys() == {"bytes", "path"}:  # Hugging Face's
            return cls(given["path"], given["path"] if given["bytes"] is None else given["bytes"])
        if hasattr(given, "read"):
            name = getattr(given, "name", None)
            return cls(name if isinstance(name, str) else None, given)
        return cls(None, given)


def is_encoded(content: object) -> bool:
    kinds = str, os.PathLike, bytes, bytearray, memoryview, ImageError
    return isinstance(content, kinds) or hasattr(content, "read") or callable(content)


@contextmanager
def opened(content: Encoded | ImageError) -> Iterator[IO[bytes]]:
    """A file that can seek, at its start. A user's open file is read from where it stands."""
    if isinstance(content, ImageError):
        raise ImageError(*content.args)
    if isinstance(content, bytes | bytearray | memoryview):
        yield io.BytesIO(content)
    elif isinstance(content, str | os.PathLike) or callable(content):
        with content() if callable(content) else open(content, "rb") as file:
            yield file if file.seekable() else io.BytesIO(file.read())
    elif isinstance(content, io.TextIOBase):
        raise TypeError("expected a file that is open in binary mode, 'rb'")
    else:
        yield content if content.seekable() and content.tell() == 0 else io.BytesIO(content.read())
