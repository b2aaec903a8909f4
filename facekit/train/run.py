"""What every trainer shares: its output, its checkpoint and its way to show progress."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from facekit.train.checkpoint import Checkpoint, Labelled

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@dataclass(frozen=True)
class Run:
    """What every trainer is told, apart from its data."""

    output: Path
    steps: int
    seed: int = 0

    def __post_init__(self) -> None:
        # Found now, not after hours of training.
        if not self._checkpoint_file.exists():
            self.require_new_output()
        self.output.parent.mkdir(parents=True, exist_ok=True)

    def require_new_output(self) -> None:
        """For a trainer without a checkpoint, which cannot know an output for its own."""
        if self.output.exists():
            raise ValueError(f"{self.output} exists; choose another name, or remove it")

    def checkpoint(self, photos: Iterable[Labelled], *settings: object) -> Checkpoint:
        """Raises ValueError if the output has a checkpoint for other photos, labels or settings."""
        return Checkpoint(self._checkpoint_file, photos, (self.seed, *settings))

    @property
    def _checkpoint_file(self) -> Path:
        return self.output.with_name(self.output.name + ".checkpoint")
