"""The pictures under a list of files and folders."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".heif", ".hif", ".ppm", ".pgm"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".3gp", ".ogv"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".mxf"),
)
OUTPUT_MARK = ".facekit-output"  # a file in each folder that facekit writes pictures to


def has_video_name(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


class PictureFiles:
    """Paths in a repeatable order, found as they are needed. One that is named twice comes once.

    A file named outright is always an input. In a folder, the extension decides.

    Args:
        shard: (I, N) for every Nth path, from the Ith.
    """

    def __init__(
        self, inputs: Sequence[str], videos: bool = False, shard: tuple[int, int] = (0, 1)
    ) -> None:
        self._inputs, self._shard = inputs, shard
        self._suffixes = PICTURE_SUFFIXES + VIDEO_SUFFIXES if videos else PICTURE_SUFFIXES
        self.passed_over = 0

    def __iter__(self) -> Iterator[str]:
        return islice(self._all(), self._shard[0], None, self._shard[1])

    def _all(self) -> Iterator[str]:
        self.passed_over = 0
        # The real paths of the folders searched and the files named, and not of every file, so
        # that memory does not grow with a folder's size.
        taken: set[str] = set()
        for path in self._inputs:
            if os.path.isdir(path):
                yield from self._walk(path, taken)
                continue
            places = _places_of(path)
            if not any(place in taken or self._was_found(place, taken) for place in places):
                taken.update(places)
                yield path

    def _walk(self, folder: str, taken: set[str]) -> Iterator[str]:
        if (real := os.path.realpath(folder)) in taken:
            return
        taken.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            yield folder  # reading it fails again, which gives it a row with the cause
            return
        for name in names:
            path = os.path.join(folder, name)
            if self._is_picture(path):
                if os.path.join(real, name) not in taken:
                    yield path
            elif os.path.isdir(path) and not name.startswith(".") and not is_output_folder(path):
                yield from self._walk(path, taken)
            elif name != OUTPUT_MARK:
                self.passed_over += 1

    def _was_found(self, place: str, taken: set[str]) -> bool:
        """Whether the search of a folder has given this file already."""
        return (
            os.path.dirname(place) in taken and os.path.lexists(place) and self._is_picture(place)
        )

    def _is_picture(self, path: str) -> bool:
        """A broken link counts. A pipe or a device does not, since reading could wait for ever."""
        name = os.path.basename(path).lower()
        if name.startswith(".") or not name.endswith(self._suffixes):
            return False
        return os.path.isfile(path) or not os.path.exists(path)


def is_output_folder(folder: str | os.PathLike[str]) -> bool:
    return os.path.exists(os.path.join(folder, OUTPUT_MARK))


def _places_of(path: str) -> tuple[str, str]:
    """Where a file's name lies, and where it leads. They differ for a link."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name), os.path.realpath(path)
