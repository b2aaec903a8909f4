"""Videos to a table with every task, against MediaPipe's landmarker in its image mode."""

import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.bench import Bench, Rows
from facekit import Analyzer
from facekit.io.video import read_frames
from facekit.io.video_writer import video_writer

CLIPS = 4  # of `au_clips` dev


def video(bench: Bench) -> Rows:
    samples = sorted(bench.videos.glob("*.mkv"))
    groups = {
        "the samples": samples,
        "au_clips": bench.files("au_clips")[:CLIPS],
        "the samples at 1280 x 720": [_at_720p(file, bench.scratch) for file in samples],
    }
    one, two = (Analyzer(tasks="all", device="cpu", threads=threads) for threads in (1, 2))
    rows: Rows = []
    for name, files in groups.items():
        laps = [
            (_peer_ms(bench, files), _our_ms(bench, one, files), _our_ms(bench, two, files))
            for _ in range(bench.rounds)
        ]
        peer, ours, threaded = (round(statistics.median(ms), 2) for ms in zip(*laps, strict=True))
        rows.append(
            {
                "videos": name,
                "MediaPipe ms": peer,
                "facekit ms": ours,
                "x MediaPipe": round(peer / ours, 1),
                "two threads": threaded,
            }
        )
    return rows


def _peer_ms(bench: Bench, files: Sequence[Path]) -> float:
    call = bench.mediapipe, "-I", Path(__file__).with_name("mediapipe_peer.py"), bench.landmarker
    return float(subprocess.check_output([*map(str, call), *files], stderr=subprocess.DEVNULL))


def _our_ms(bench: Bench, analyzer: Analyzer, files: Sequence[Path]) -> float:
    start = time.perf_counter()
    frames = bench.write_table(analyzer, files).frames
    return 1000 * (time.perf_counter() - start) / frames


def _at_720p(file: Path, folder: Path) -> Path:
    output = folder / f"{file.stem}.mp4"
    with video_writer(output) as write:
        for frame in read_frames(file):
            enlarged = cv2.resize(frame.pixels, (960, 720), interpolation=cv2.INTER_CUBIC)
            write(np.pad(enlarged, ((0, 0), (160, 160), (0, 0)), "edge"), frame.time or 0)
    return output
