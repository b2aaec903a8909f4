"""A folder of outputs, one for each input, laid out as the inputs are."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from facekit.atomic import naming, refuse_existing
from facekit.media.folders import OUTPUT_MARK, is_output_folder
from facekit.media.video import is_video

PICTURE, VIDEO = (".jpg", ".jpeg"), (".mp4",)


class OutputFolder:
    """It must be new, empty or marked as facekit's own, so that no original is ever replaced.

    Making one checks that, and changes no file. Runs that each write `only` some of the inputs
    may share it.
    """

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[str],
        overwrite: bool,
        only: Iterable[str] | None = None,
    ) -> None:
        if any(Path(path).resolve().is_relative_to(folder.resolve()) for path in inputs):
            raise ValueError(f"{folder} holds inputs, which outputs could replace; choose another")
        homes = [path if os.path.isdir(path) else os.path.dirname(path) for path in inputs]
        self._root = os.path.commonpath([os.path.abspath(home) for home in homes])
        self._folder = folder
        if not (folder.exists() and set(os.listdir(folder)) - {OUTPUT_MARK}):
            return
        if not is_output_folder(folder):
            raise ValueError(
                f"{folder} has files that facekit did not write; choose a new or an empty folder"
            )
        if only is None and not overwrite:
            raise ValueError(f"{folder} is not empty; choose another, or pass --overwrite")
        for path in only or ():
            refuse_existing(self._place(path, VIDEO if is_video(path) else PICTURE), overwrite)

    def create(self) -> None:
        with naming(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / OUTPUT_MARK).touch()

    def file_for(self, source: str, suffixes: Sequence[str], ending: str = "") -> Path:
        """The input's own name, with `ending` and the first suffix added unless it has one."""
        file = self._place(source + ending, suffixes)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def _place(self, path: str, suffixes: Sequence[str]) -> Path:
        source = Path(os.path.abspath(path))
        name = source.name
        if source.suffix.lower() not in suffixes:
            name += suffixes[0]
            while source.with_name(name).exists():  # a.png must not take the name of a.png.jpg
                name += suffixes[0]
        return self._folder / source.relative_to(self._root).with_name(name)
