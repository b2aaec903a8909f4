"""What every trainer shares: its output, its checkpoint and its way to show progress."""

from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@dataclass(frozen=True)
class Run:
    """What every trainer is told, apart from its data."""

    output: Path
    steps: int
    seed: int = 0

    def __post_init__(self) -> None:
        # Found now, not after hours of training.
        if self.output.exists() and not self.checkpoint.exists():
            raise ValueError(f"{self.output} exists; choose another name, or remove it")
        self.output.parent.mkdir(parents=True, exist_ok=True)

    @property
    def checkpoint(self) -> Path:
        return self.output.with_name(self.output.name + ".checkpoint")
