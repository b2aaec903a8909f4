"""Contenders timed in turn on the same inputs, so that a machine's drift hits all alike."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, TypeVar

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
        decimals = max(2 - math.floor(math.log10(self.median)), 0)
        return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(*astuple(self), d=decimals)


def each(work: Callable[[Any], object]) -> Callable[[Sequence[Any]], object]:
    def run(items: Sequence[Any]) -> None:
        for item in items:
            work(item)

    return run


def at_each_simd_level(work: Callable[[Item], Result]) -> dict[str, Callable[[Item], Result]]:
    def run_at(level: str, item: Item) -> Result:
        earlier_level = _core.simd_level()
        _core.set_simd_level(level)
        result = work(item)
        _core.set_simd_level(earlier_level)
        return result

    return {level: partial(run_at, level) for level in _core.supported_simd_levels()}


def ratio(times: dict[str, Timing], slower: str, faster: str) -> float | None:
    return round(times[slower].median / times[faster].median, 2) if slower in times else None


def race(
    contenders: Mapping[str, Callable[[Any], object]],
    items: Sequence[Any],
    rounds: int,
    turns: int = TURNS_A_ROUND,
) -> dict[str, Timing]:
    parts = [items[start::turns] for start in range(min(turns, len(items)))]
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
