"""The bundled models on each dev split, with default settings and every task."""

from benchmarks.bench import Bench, Rows

SETS = (
    *("wider", "negatives", "celeba", "fairface", "utkface", "fgnet"),
    *("w300", "w300-taught-dev", "pointing04", "closed_eyes", "au_clips"),
)


def accuracy(bench: Bench) -> Rows:
    """Sets that are missing are passed over."""
    return [
        {"set": name, "figure": figure, "value": value}
        for name in SETS
        if (bench.data / name).exists()
        for figure, value in bench.score(name, tasks="all").items()
    ]
