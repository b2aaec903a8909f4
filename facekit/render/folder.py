"""A folder of outputs, one for each input, laid out as the inputs are."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from facekit.atomic import naming, refuse_existing
from facekit.faces import FaceColumns
from facekit.media.folders import OUTPUT_MARK, is_output_folder


class OutputFolder:
    """It must be new, empty or marked as facekit's own, so that no original is ever replaced.

    Making one checks that, and changes no file.

    Args:
        inputs: the files and folders that were named, none of which it may hold.
        shared_outputs: if other runs write to it too, the names that this one's outputs start with.
    """

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[str],
        overwrite: bool,
        shared_outputs: Iterable[str] | None = None,
    ) -> None:
        self.path, self._real = folder, folder.resolve()
        if any(map(self.holds, inputs)):
            raise ValueError(f"{folder} holds inputs, which outputs could replace; choose another")
        if not (folder.exists() and set(os.listdir(folder)) - {OUTPUT_MARK}):
            return
        if not is_output_folder(folder):
            raise ValueError(
                f"{folder} has files that facekit did not write; choose a new or an empty folder"
            )
        if overwrite:
            return
        if shared_outputs is None:
            raise ValueError(f"{folder} is not empty; choose another, or pass --overwrite")
        for name in shared_outputs:
            for ending in "", ".jpg", ".mp4":
                refuse_existing(folder / (name + ending), False)

    def holds(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real)

    def create(self) -> None:
        with naming(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path / OUTPUT_MARK).touch()

    def file_for(self, faces: FaceColumns, ending: str = "", suffixes: Sequence[str] = ()) -> Path:
        """The input's name and `ending`; then the first suffix, unless it has one of them."""
        assert faces.origin is not None
        if suffixes and not (faces.origin.output_name + ending).lower().endswith(tuple(suffixes)):
            ending += suffixes[0]
            while os.path.exists(f"{faces.source}{ending}"):  # a.png must not take a.png.jpg's name
                ending += suffixes[0]
        if os.path.exists(faces.source) and self.holds(faces.source):  # through a list or a link
            raise ValueError(f"it lies in {self.path}, where an output could replace it")
        file = self.path / (faces.origin.output_name + ending)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file
