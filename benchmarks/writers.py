"""Results to each kind of file, against what pyarrow and pandas make of the same results."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import csv, parquet

from benchmarks.bench import Bench, Rows, require_package
from benchmarks.timing import race, ratio
from facekit import Analyzer, Faces
from facekit.batch.output import WRITERS
from facekit.batch.tally import write_all
from facekit.faces.arrow import TableShape, arrow_table

PEERS: dict[str, Callable[[Any, Path], object]] = {
    "csv": csv.write_csv,
    "jsonl": lambda table, file: table.to_pandas().to_json(file, orient="records", lines=True),
    "parquet": parquet.write_table,
}


def writers(bench: Bench) -> Rows:
    """Milliseconds for all the rows."""
    require_package("pandas")
    pyarrow.set_cpu_count(1)
    found, rows = list(Analyzer(device="cpu").map(bench.photos(50))), []
    rng = np.random.default_rng(0)
    for repeated in found[:1], found * 100, found * 400:
        # Numbers that repeat would compress as real ones never do.
        results = [
            replace(f, values=(f.values + rng.random(f.values.shape) / 64).astype(np.float32))
            for f in repeated
        ]
        for kind, peer in PEERS.items():
            file = bench.scratch / f"t.{kind}"
            contenders = {"peer": partial(_theirs, peer, file), "facekit": partial(_ours, file)}
            times = race(
                dict(contenders), [results] * (8 if len(results) == 1 else 1), bench.rounds
            )
            count = sum(max(len(faces), 1) for faces in results)
            rows.append(
                {"file": kind, "rows": count, **times, "x": ratio(times, "peer", "facekit")}
            )
    return rows


def _ours(file: Path, runs: Sequence[list[Faces]]) -> None:
    for results in runs:
        writer = WRITERS[file.suffix](file, TableShape(results[0].schema))
        writer.discard()
        writer.open(0)
        write_all(results, writer)


def _theirs(peer: Callable[[Any, Path], object], file: Path, runs: Sequence[list[Faces]]) -> None:
    for results in runs:
        peer(arrow_table(results), file)
