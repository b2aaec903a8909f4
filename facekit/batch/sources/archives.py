"""The pictures and videos in tar and zip files. Nothing is unpacked to a disk."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from facekit.batch.sources.container import Container, Unread
from facekit.batch.sources.places import (
    LARGEST_HELD_BYTES,
    inside_name,
    open_place,
    require_holdable,
)
from facekit.errors import ImageError, error_text
from facekit.faces.origin import Origin
from facekit.media.folders import has_video_name, is_input_name
from facekit.media.headers import VIDEO_START, is_picture_start
from facekit.media.inputs import Input

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
TAR_FAULTS = tarfile.ReadError, EOFError
LARGE_BYTES = 32 << 20  # before this much is unpacked, its start must look right


class Archive(Container):
    def _member(self, name: str, stamp: str, read: Callable[[], bytes], seen: set[int]) -> Input:
        """A name that comes again gets a number, so that each row and output has its own."""
        first = name = inside_name(name)
        copies = 1
        while hash(name) in seen:
            copies += 1
            stem, dot, suffix = first.rpartition(".")
            name = f"{stem}~{copies}{dot}{suffix}"
        seen.add(hash(name))
        origin = Origin(stamp, f"{self.output_name}/{name}")
        return Input(f"{self.location}/{name}", Unread(read), origin)


class TarArchive(Archive):
    def _members(self, stamp: str, names_only: bool) -> Iterator[Input]:
        seen: set[int] = set()
        with open_place(self.location) as file, tarfile.open(fileobj=file) as tar:
            while entry := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
                if not entry.isdir() and _is_input(entry.name):
                    yield self._member(entry.name, stamp, partial(_read_tar, tar, entry), seen)
                    if _ends_inside(tar, entry):
                        return  # that member's row is the one that reports it
            # tarfile takes a cut or damaged header for the end, which is really a block of zeros.
            tar.fileobj.seek(tar.offset)
            if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it has no end mark")


class ZipArchive(Archive):
    def _members(self, stamp: str, names_only: bool) -> Iterator[Input]:
        seen: set[int] = set()
        with open_place(self.location) as file, zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                if not entry.is_dir() and _is_input(entry.filename):
                    read = partial(
                        _read, partial(archive.open, entry), entry.filename, entry.file_size
                    )
                    yield self._member(entry.filename, stamp, read, seen)


def _is_input(name: str) -> bool:
    """As in a folder. macOS adds a hidden twin of each file."""
    *folders, last = inside_name(name).split("/")
    return is_input_name(last) and not any(f.startswith((".", "__MACOSX")) for f in folders)


def _read_tar(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    if not entry.isfile():
        raise ImageError(
            "it is a link or a device; pack the file itself, as `tar --hard-dereference -h` does"
        )
    try:
        return _read(partial(tar.extractfile, entry), entry.name, entry.size)
    except TAR_FAULTS as error:
        raise ImageError(
            f"the archive is damaged or cut short here: {error_text(error)}"
        ) from error


def _ends_inside(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> bool:
    """It never seeks back, which would unpack a compressed file again from its start."""
    end = min(entry.offset_data + entry.size, tar.offset)  # a sparse file is stored shorter
    try:
        if entry.size > LARGEST_HELD_BYTES or tar.fileobj.tell() >= end:
            return False
        tar.fileobj.seek(end - 1)
        return not tar.fileobj.read(1)
    except TAR_FAULTS:
        return True


def _read(open_member: Callable[[], Any], name: str, size: int) -> bytes:
    require_holdable(size)
    member: IO[bytes] = open_member()
    with member:
        if size < LARGE_BYTES:
            return member.read(size)
        start = member.read(16)
        if not (is_picture_start(start) or VIDEO_START.match(start) or has_video_name(name)):
            raise ImageError("not a picture or a video")
        return start + member.read(size - len(start))
