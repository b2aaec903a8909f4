"""From a table of video frames to each track's action-unit rates and episodes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyarrow import compute

from facekit.tables.reading import read_table

KEYS = ("source", "track", "frame", "time")
UNIT = re.compile(r"AU\d+")
PRESENT_ABOVE = 0.5


class Episode(NamedTuple):
    source: str
    track: int
    unit: str
    start: float  # seconds
    end: float
    peak: float


class Rate(NamedTuple):
    source: str
    track: int
    unit: str
    seconds_seen: float
    share_present: float
    episodes: int
    per_minute: float
    mean_seconds: float | None


@dataclass(frozen=True)
class Track:
    source: str
    number: int
    frames: NDArray[np.int64]
    starts: NDArray[np.float64]
    ends: NDArray[np.float64]  # each frame lasts until the next
    units: dict[str, NDArray[Any]]

    def episodes(self, unit: str) -> list[Episode]:
        """Runs of frames where it is present. One ends where the face is lost."""
        values = self.units[unit]
        present = values > PRESENT_ABOVE
        joined = present[1:] & present[:-1] & (np.diff(self.frames) == 1)
        firsts = np.flatnonzero(present & ~np.r_[False, joined])
        lasts = np.flatnonzero(present & ~np.r_[joined, False])
        return [
            Episode(
                self.source,
                self.number,
                unit,
                float(self.starts[a]),
                float(self.ends[b]),
                float(values[a : b + 1].max()),
            )
            for a, b in zip(firsts, lasts, strict=True)
        ]

    def rate(self, unit: str) -> Rate:
        seen, lengths = (
            float(np.sum(self.ends - self.starts)),
            [e.end - e.start for e in self.episodes(unit)],
        )
        per_second = 1 / seen if seen else 0
        mean = sum(lengths) / len(lengths) if lengths else None
        return Rate(
            self.source,
            self.number,
            unit,
            seen,
            sum(lengths) * per_second,
            len(lengths),
            60 * len(lengths) * per_second,
            mean,
        )


def read_tracks(file: Path) -> list[Track]:
    table = read_table(file, lambda name: name in KEYS or bool(UNIT.fullmatch(name)))
    units = list(filter(UNIT.fullmatch, table.column_names))
    if not (units and set(KEYS) <= set(table.column_names)):
        raise ValueError(
            f"{file}: expected a table from `facekit analyze --tasks all`, "
            "as Parquet, JSON Lines or CSV with commas"
        )
    table = table.select([*KEYS, *units]).filter(compute.is_valid(table["frame"]))
    table = table.sort_by([("source", "ascending"), ("frame", "ascending")])
    columns = {name: table[name].to_numpy() for name in table.column_names}
    edges = np.flatnonzero(columns["source"][1:] != columns["source"][:-1]) + 1
    videos = np.split(np.arange(len(table)), edges) if len(table) else []
    tracks = [
        t for rows in videos for t in _tracks({name: c[rows] for name, c in columns.items()}, units)
    ]
    if not tracks:
        raise ValueError(f"{file} has no face in a video")
    return tracks


def _tracks(video: dict[str, NDArray[Any]], units: list[str]) -> Iterator[Track]:
    _, firsts, places = np.unique(video["frame"], return_index=True, return_inverse=True)
    times = video["time"][firsts].astype(float)
    ends = np.append(times[1:], times[-1] + (np.median(np.diff(times)) if len(times) > 1 else 0))
    numbers = video["track"].astype(float)
    for number in np.unique(numbers[~np.isnan(numbers)]):
        rows = numbers == number
        values = {unit: video[unit][rows] for unit in units}
        yield Track(
            video["source"][0],
            int(number),
            video["frame"][rows],
            times[places[rows]],
            ends[places[rows]],
            values,
        )
