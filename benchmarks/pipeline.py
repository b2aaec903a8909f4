"""Files to a CSV table with default settings: against the stack, and as the input grows."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.bench import Bench, Rows, existing, optional, require_package
from benchmarks.peers import Array, Stack, read_bgr
from benchmarks.timing import Timing, race, ratio
from facekit import Analyzer, models
from facekit.render.video_writer import video_writer

PORTRAITS = 1000
RESIZED_PHOTOS = 48
Contenders = dict[str, Callable[[Sequence[Path]], object]]


def pipeline(bench: Bench) -> Rows:
    one_thread, two_threads = (Analyzer(device="cpu", threads=count) for count in (1, 2))
    contenders: Contenders = {
        **_stack(bench),
        "facekit": partial(bench.write_table, one_thread),
        "a call a file": lambda files: [one_thread(file) for file in files],
        "two threads": partial(bench.write_table, two_threads),
    }
    inputs = {"photos": bench.photos(), "12 megapixels": _resized(bench, 12e6)}
    with optional("portraits"):
        inputs["portraits"] = bench.files("celeba")[:PORTRAITS]
    rows: Rows = []
    for name, files in inputs.items():
        # In one turn, since each turn ends with a thread idle.
        times = race(contenders, files, bench.rounds, turns=1)
        rows.append({"input": name, **times, "x stack": ratio(times, "stack", "facekit")})
        rows[-1]["two threads over one"] = ratio(times, "facekit", "two threads")
    return rows


def scaling(bench: Bench) -> Rows:
    """Milliseconds for the whole of an input, each ten times the one before."""
    analyzer, face = (
        Analyzer(device="cpu", threads=1),
        read_bgr(models.SAMPLE_PHOTO)[30:210, 60:240],
    )
    ours: Contenders = {"facekit": partial(bench.write_table, analyzer)}
    stack = _stack(bench)
    rows: Rows = []

    def series(unit: str, timed: dict[int, dict[str, Timing]]) -> None:
        before: Timing | None = None
        for size, times in timed.items():
            growth = before and round(times["facekit"].median / before.median, 1)
            rows.append({"input": f"{size:,} {unit}", **times, "x the last": growth})
            rows[-1]["x stack"], before = ratio(times, "stack", "facekit"), times["facekit"]

    def timed(contenders: Contenders, files: Sequence[Path]) -> dict[str, Timing]:
        return race(contenders, files, bench.rounds)

    areas = (12_000, 120_000, 1_200_000, 12_000_000)
    series("pixels", {area: timed(ours | stack, _resized(bench, area, 16)) for area in areas})
    crowds = {count: _crowd(face, count, bench.scratch) for count in (1, 2, 20, 200)}
    series("faces", {count: timed(ours | stack, [file] * 16) for count, file in crowds.items()})
    clips = {count: _clip(face, count, bench.scratch) for count in (30, 300, 3000)}
    series("frames", {count: timed(ours, [file]) for count, file in clips.items()})

    def of_files(count: int) -> dict[str, Timing]:
        files = list(islice(cycle(bench.photos(10)), count))
        return timed({"facekit": lambda _: bench.write_table(analyzer, files)}, files[:1])

    series("files", {count: of_files(count) for count in (10, 100, 1000)})
    return rows


def _stack(bench: Bench) -> Contenders:
    with optional("the stack"):
        require_package("dlib")
        stack = Stack(bench.yunet("n"), existing(bench.dlib_model))
        return {"stack": lambda files: stack.write_table(files, bench.table)}
    return {}


def _saved(picture: Array, file: Path) -> Path:
    cv2.imwrite(str(file), picture)
    return file


def _resized(bench: Bench, area: float, count: int = RESIZED_PHOTOS) -> list[Path]:
    files = []
    for index, picture in enumerate(map(read_bgr, bench.photos(count))):
        scale = (area / picture[..., 0].size) ** 0.5
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=method)
        files.append(_saved(picture, bench.scratch / f"{area:.0f}-{index}.jpg"))
    return files


def _crowd(face: Array, count: int, folder: Path) -> Path:
    """1280 x 640, whatever the count."""
    tiles = np.full((200, 64, 64, 3), 128, np.uint8)
    tiles[:count] = cv2.resize(face, (64, 64), interpolation=cv2.INTER_AREA)
    picture = tiles.reshape(10, 20, 64, 64, 3).swapaxes(1, 2).reshape(640, 1280, 3)
    return _saved(picture, folder / f"crowd-{count}.jpg")


def _clip(face: Array, frames: int, folder: Path) -> Path:
    scene = np.pad(face[..., ::-1], ((30, 30), (70, 70), (0, 0)), "edge")
    with video_writer(file := folder / f"{frames}.mp4") as write:
        for index in range(frames):
            write(np.roll(scene, round(40 * np.sin(index / 9)), axis=1), index / 30)
    return file
