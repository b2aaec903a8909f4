"""The pictures under files and folders."""

import os
from collections.abc import Iterator

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".avif", ".heic", ".heif", ".hif", ".ppm", ".pgm"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".3gp", ".ogv"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".mxf"),
)
OUTPUT_MARK = ".facekit-output"  # a file in each folder that facekit writes pictures to


def has_video_name(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


def is_input_name(name: str, videos: bool = True) -> bool:
    """Whether a file that is met in a folder or an archive is taken."""
    suffixes = PICTURE_SUFFIXES + VIDEO_SUFFIXES if videos else PICTURE_SUFFIXES
    return not name.startswith(".") and name.lower().endswith(suffixes)


def is_output_folder(folder: str | os.PathLike[str]) -> bool:
    return os.path.exists(os.path.join(folder, OUTPUT_MARK))


def local_path(written: str) -> str:
    """A path from a list or a table, which may have been written on Windows."""
    return written if os.path.lexists(written) else written.replace("\\", "/")


class FolderSearch:
    """Gives paths in a repeatable order, as they are needed. A file named twice comes once."""

    def __init__(self, videos: bool = False) -> None:
        self._videos, self.passed_over = videos, 0
        # The real paths of the folders searched and the files named, and not of every file, so
        # that memory does not grow with a folder's size.
        self._taken: set[str] = set()

    def files_at(self, path: str) -> Iterator[str]:
        """A file named outright is always an input. In a folder, the extension decides."""
        if os.path.isdir(path):
            yield from self._walk(path)
        elif "\0" in path:
            yield path
        elif not any(map(self._was_given, places := _places_of(path))):
            self._taken.update(places)
            yield path

    def _walk(self, folder: str) -> Iterator[str]:
        if (real := os.path.realpath(folder)) in self._taken:
            return
        self._taken.add(real)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            yield folder  # reading it fails again, which gives it a row with the cause
            return
        for name in names:
            path = os.path.join(folder, name)
            if self._is_input(path):
                if os.path.join(real, name) not in self._taken:
                    yield path
            elif os.path.isdir(path) and not name.startswith(".") and not is_output_folder(path):
                yield from self._walk(path)
            elif name != OUTPUT_MARK:
                self.passed_over += 1

    def _was_given(self, place: str) -> bool:
        was_searched = os.path.dirname(place) in self._taken and os.path.lexists(place)
        return place in self._taken or (was_searched and self._is_input(place))

    def _is_input(self, path: str) -> bool:
        """A broken link counts. A pipe or a device does not, since reading could wait for ever."""
        if not is_input_name(os.path.basename(path), self._videos):
            return False
        if not os.path.isfile(path):
            return not os.path.exists(path)
        return not path.lower().endswith(".ts") or _is_transport_stream(path)


def _is_transport_stream(path: str) -> bool:
    """And not TypeScript: each packet of 188 bytes starts with the same one."""
    try:
        with open(path, "rb") as file:
            return file.read(3 * 188)[::188] == b"GGG"
    except OSError:
        return True  # it gets a row with the cause


def _places_of(path: str) -> tuple[str, str]:
    """Where a file's name lies, and where it leads. They differ for a link."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name), os.path.realpath(path)
