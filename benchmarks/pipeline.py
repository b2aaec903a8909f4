"""Files to a CSV table with default settings, against the stack."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2

from benchmarks.bench import Bench, Rows
from benchmarks.peers import Stack, read_bgr
from benchmarks.timing import race
from facekit import Analyzer

PORTRAITS = 1000
LARGE_PHOTOS = 16


def pipeline(bench: Bench) -> Rows:
    stack = Stack(bench.yunet("n"), bench.dlib_model)
    one_thread, two_threads = (Analyzer(device="cpu", threads=count) for count in (1, 2))
    contenders: dict[str, Callable[[Sequence[Path]], object]] = {
        "stack": lambda files: stack.write_table(files, bench.table),
        "facekit": partial(bench.write_table, one_thread),
        "facekit, a call a file": lambda files: [one_thread(file) for file in files],
        "facekit, 2 threads": partial(bench.write_table, two_threads),
    }
    wider = bench.files("wider")
    inputs = {
        "wider dev": wider,
        "celeba portraits": bench.files("celeba")[:PORTRAITS],
        "12 megapixels": [
            _enlarged(file, bench.scratch) for file in wider[:: len(wider) // LARGE_PHOTOS]
        ],
    }
    rows: Rows = []
    for name, files in inputs.items():
        times = race(contenders, files, bench.rounds)
        for contender, timing in times.items():
            ratio = round(times["stack"].median / timing.median, 2)
            rows.append({"input": name, "contender": contender, "ms": timing, "x stack": ratio})
    return rows


def _enlarged(file: Path, folder: Path) -> Path:
    picture = read_bgr(file)
    scale = (12e6 / picture[..., 0].size) ** 0.5
    cv2.imwrite(str(folder / file.name), cv2.resize(picture, None, fx=scale, fy=scale))
    return folder / file.name
