"""Arrays that let a training go on, as long as it is the same training."""

import hashlib
from pathlib import Path

import safetensors.numpy

from facekit.atomic import replacing
from facekit.train.linear import Arrays


class Checkpoint:
    def __init__(self, file: Path, identity: bytes, noun: str) -> None:
        """`identity` is what the arrays depend on, and `noun` names it for the user."""
        self._file, self._noun = file, noun
        self._metadata = {"identity": hashlib.sha256(identity).hexdigest()}

    def save(self, arrays: Arrays) -> None:
        with replacing(self._file) as partial:
            safetensors.numpy.save_file(arrays, partial, self._metadata)

    def load(self) -> Arrays:
        """Empty if there is none."""
        if not self._file.exists():
            return {}
        try:
            with safetensors.safe_open(self._file, "numpy") as saved:
                if saved.metadata() == self._metadata:
                    return safetensors.numpy.load_file(self._file)
        except safetensors.SafetensorError:
            pass
        raise ValueError(f"{self._file} is for {self._noun}; choose another output")
