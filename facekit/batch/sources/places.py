"""Local files and URLs: opening them, stamping them, and naming their outputs."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import IO, Any

from facekit.errors import ImageError
from facekit.faces.origin import Origin
from facekit.media.inputs import Input

URL = re.compile(r"[a-zA-Z][\w+.-]+(::[\w+.-]+)*://")
LARGEST_HELD_BYTES = 1 << 30  # of an input that is read into memory; more than any picture needs
READ_AHEAD_BYTES = 8 << 20


def is_url(location: str) -> bool:
    return bool(URL.match(location))


def file_system(url: str) -> tuple[Any, str]:
    """fsspec's, and the path in it. Nothing is cached, so that a resumed run sees changes."""
    if not find_spec("fsspec"):
        raise ValueError(f"{url} needs fsspec; in a clone, run `pip install '.[remote]'`")
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url)
    except ImportError as error:
        raise ValueError(f"{url}: {error}") from error
    return system, path


@contextmanager
def store_errors(url: str) -> Iterator[None]:
    """Each store's client has errors of its own."""
    try:
        yield
    except (OSError, ValueError):
        raise
    except Exception as error:
        raise OSError(f"{url}: {error}") from error


def open_place(location: str) -> IO[bytes]:
    if not is_url(location):
        return open(location, "rb")
    system, path = file_system(location)
    with store_errors(location):
        file: IO[bytes] = system.open(path, "rb", block_size=READ_AHEAD_BYTES)
    return file


@dataclass(frozen=True)
class RemoteFile:
    url: str
    size: int | None = None

    def __call__(self) -> IO[bytes]:
        return open_place(self.url)

    def fetch(self) -> bytes:
        """In one request."""
        require_holdable(self.size or 0)
        system, path = file_system(self.url)
        with store_errors(self.url):
            return bytes(system.cat_file(path))


def require_holdable(size: int) -> None:
    if size > LARGEST_HELD_BYTES:
        raise ImageError(f"its {size / 2**30:.1f} GiB are more than the limit of 1 GiB")


def digest(*parts: object) -> str:
    return hashlib.blake2b(os.fsencode(" ".join(map(str, parts))), digest_size=8).hexdigest()


def stamp_of(location: str) -> str:
    """A digest that changes when the file is written, replaced or removed."""
    try:
        if is_url(location):
            system, path = file_system(location)
            with store_errors(location):
                return remote_stamp(location, system.info(path))
        status = os.stat(location)
    except (OSError, ValueError):
        return digest(location)
    return digest(location, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def remote_stamp(url: str, details: dict[str, Any]) -> str:
    """Stores name a file's version in different ways."""
    keys = "ETag", "etag", "md5Hash", "sha", "mtime", "LastModified", "created"
    return digest(url, details.get("size"), next((details[k] for k in keys if k in details), ""))


def inside_name(name: str) -> str:
    """A relative path that cannot lead out of the folder that it is joined to."""
    parts = (part for part in re.split(r"[/\\]", name.replace("\0", "_")) if part not in ("", "."))
    return "/".join("__" if part == ".." else part for part in parts)


def listed_input(name: str, follows_urls: bool) -> Input:
    """For a path or a URL that a list or a table gives."""
    if not is_url(name):
        # Under the current folder it keeps its layout from there, and elsewhere from the root.
        path, here = os.path.abspath(name), os.path.join(os.getcwd(), "")
        return Input(name, name, Origin(stamp_of(name), inside_name(path.removeprefix(here))))
    output_name = inside_name(URL.sub("", name))
    if not follows_urls:
        refusal = ImageError("a URL inside a list or a table is opened only with --follow-urls")
        return Input(name, refusal, Origin(digest(name), output_name))
    # Asking each one's version would double the requests.
    return Input(name, RemoteFile(name), Origin(digest(name), output_name))
