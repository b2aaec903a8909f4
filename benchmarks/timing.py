"""Contenders timed in turn on the same inputs, so that a machine's drift hits all alike."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from facekit import _core

Item = TypeVar("Item")
Result = TypeVar("Result")
TURNS_A_ROUND = 4


@dataclass(frozen=True)
class Timing:
    """Milliseconds an input, over the rounds."""

    median: float
    fastest: float
    slowest: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.fastest:.2f} to {self.slowest:.2f})"


def each(work: Callable[[Item], object]) -> Callable[[Sequence[Item]], object]:
    def run(items: Sequence[Item]) -> None:
        for item in items:
            work(item)

    return run


def at_each_simd_level(work: Callable[[Item], Result]) -> dict[str, Callable[[Item], Result]]:
    def run_at(level: str, item: Item) -> Result:
        usual_level = _core.simd_level()
        _core.set_simd_level(level)
        result = work(item)
        _core.set_simd_level(usual_level)
        return result

    return {level: partial(run_at, level) for level in _core.supported_simd_levels()}


def race(
    contenders: dict[str, Callable[[Sequence[Item]], object]], items: Sequence[Item], rounds: int
) -> dict[str, Timing]:
    parts = [items[start::TURNS_A_ROUND] for start in range(min(TURNS_A_ROUND, len(items)))]
    for run in contenders.values():
        run(parts[0][:16])  # warm up
    milliseconds = {name: [0.0] * rounds for name in contenders}
    for lap in range(rounds):
        for part in parts:
            for name, run in contenders.items():
                start = time.perf_counter()
                run(part)
                milliseconds[name][lap] += (time.perf_counter() - start) * 1000 / len(items)
    return {
        name: Timing(statistics.median(ms), min(ms), max(ms)) for name, ms in milliseconds.items()
    }
