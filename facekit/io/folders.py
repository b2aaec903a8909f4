"""The pictures under a list of files and folders."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".heif", ".ppm", ".pgm"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".3gp", ".ogv"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".mxf"),
)


def has_video_name(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


class PictureFiles:
    """Paths in a repeatable order, found as they are needed.

    A file named outright is always an input. In a folder, the extension decides.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        excluded_folder: Path | None = None,
        videos: bool = False,
        shard: tuple[int, int] = (0, 1),
    ) -> None:
        """The shard (I, N) is every Nth path, from the Ith."""
        self._shard = shard
        self._suffixes = (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES * videos)
        self._inputs = inputs
        self._excluded = excluded_folder and os.path.realpath(excluded_folder)
        self.passed_over = 0

    def __iter__(self) -> Iterator[str]:
        return islice(self._all(), self._shard[0], None, self._shard[1])

    def _all(self) -> Iterator[str]:
        self.passed_over = 0
        for path in self._inputs:
            if os.path.isdir(path):
                yield from self._walk(path, ancestors=())
            else:
                yield path

    def _walk(self, folder: str, ancestors: tuple[str, ...]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in ancestors or real == self._excluded:
            return
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            yield folder  # reading it fails again, which gives it a row with the cause
            return
        for name in names:
            path = os.path.join(folder, name)
            if name.startswith("."):
                self.passed_over += 1
            elif name.lower().endswith(self._suffixes) and _is_file_or_broken_link(path):
                yield path
            elif os.path.isdir(path):
                yield from self._walk(path, (*ancestors, real))
            else:
                self.passed_over += 1


def _is_file_or_broken_link(path: str) -> bool:
    """Not a pipe or a device, where reading could wait for ever."""
    return os.path.isfile(path) or not os.path.exists(path)
