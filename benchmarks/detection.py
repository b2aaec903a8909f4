"""Pixels to boxes on `wider` dev at score 0.05, against YuNet at equal accuracy."""

import csv
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.bench import Bench, Rows
from benchmarks.peers import Array, YuNet, read_bgr
from benchmarks.timing import at_each_simd_level, each, race
from facekit import Analyzer

MIN_SCORE = 0.05
YUNET_SIZES = (("n", 416), ("n", 480), ("n", 544), ("n", 640), ("s", 640))
Detect = Callable[[Array], Array]


def detection(bench: Bench) -> Rows:
    files = bench.files("wider")
    pictures = [read_bgr(file) for file in files]
    detectors: dict[str, Detect] = {
        f"YuNet-{variant} {side}": YuNet(bench.yunet(variant), side, MIN_SCORE)
        for variant, side in YUNET_SIZES
    }
    analyzer = Analyzer(tasks="detect", min_score=MIN_SCORE, channels="bgr", device="cpu")
    levels = at_each_simd_level(partial(_detect, analyzer))
    detectors |= {f"facekit {level}": detect for level, detect in levels.items()}

    scores = {}
    for name, detect in detectors.items():
        with bench.table.open("w", newline="") as table:
            rows = csv.writer(table)
            rows.writerow(["source", *"xywh", "score"])
            for file, picture in zip(files, pictures, strict=True):
                rows.writerows([file, *face] for face in detect(picture).tolist())
        scores[name] = bench.score_table("wider")
    times = race({name: each(detect) for name, detect in detectors.items()}, pictures, bench.rounds)

    points = [
        (scores[n]["ap_medium"], times[n].median) for n in detectors if n.startswith("YuNet-n")
    ]
    curve = np.transpose(sorted(points))
    results: Rows = []
    for name in detectors:
        # Between the sizes measured; outside them there is no ratio to report.
        peer_ms = np.interp(scores[name]["ap_medium"], curve[0], curve[1], np.nan, np.nan)
        ratio = round(float(peer_ms / times[name].median), 2) if np.isfinite(peer_ms) else None
        results.append(
            {"detector": name, **scores[name], "ms": times[name], "x YuNet-n at equal AP": ratio}
        )
    return results


def _detect(analyzer: Analyzer, picture: Array) -> Array:
    return analyzer(picture).values[:, :5]
