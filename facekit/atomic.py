"""Files that appear whole or not at all."""

import errno
import glob
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

KEPT_OF_NAME = 40  # characters, so that the longest name still leaves room
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """A failed write says only that a disk is full. This adds where."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


def failure_text(error: Exception) -> str:
    """Why one output could not be made. A full disk would fail them all, so that is raised."""
    if getattr(error, "errno", None) in NO_ROOM:
        raise error
    return str(getattr(error, "strerror", None) or error)


@contextmanager
def replacing(path: Path, sole_writer: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and move it there if the block succeeds."""
    with partial_of(path, sole_writer) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def partial_of(path: Path, sole_writer: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and remove whatever is there in the end.

    A `sole_writer` always gets the same one, and so takes over what a kill has left.
    """
    tag = f"{zlib.crc32(os.fsencode(path.name)):08x}" if sole_writer else os.urandom(4).hex()
    partial = path.with_name(f".{path.name[-KEPT_OF_NAME:]}.{tag}.partial")
    try:
        with naming(path):
            yield partial
    finally:
        _remove(partial)


def remove_partials(path: Path) -> None:
    """Those that a killed process left; for every file of a folder if the name is `*`."""
    name = "*" if path.name == "*" else glob.escape(path.name[-KEPT_OF_NAME:])
    for partial in path.parent.glob(f".{name}.{'[0-9a-f]' * 8}.partial"):
        _remove(partial)


def refuse_existing(path: Path, allowed: bool, options: str = "--overwrite") -> None:
    if os.path.lexists(path) and not allowed:
        raise ValueError(f"{path} exists; choose another name, or pass {options}")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
