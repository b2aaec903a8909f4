"""Files that appear whole or not at all."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

KEPT_OF_NAME = 40  # characters, so that the longest name still leaves room


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, and move it there if the block succeeds."""
    partial = path.with_name(f".{path.name[-KEPT_OF_NAME:]}.{os.urandom(4).hex()}.partial")
    try:
        yield partial
        partial.replace(path)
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
