"""The bundled models on each dev split, with default settings."""

from benchmarks.bench import Bench, Rows

SETS = ("wider", "negatives", "celeba", "fairface", "utkface", "fgnet")


def accuracy(bench: Bench) -> Rows:
    return [
        {"set": name, "figure": figure, "value": value}
        for name in SETS
        for figure, value in bench.score(name).items()
    ]
