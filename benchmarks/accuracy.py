"""The bundled models on each dev split, with default settings and every task."""

from benchmarks.bench import Bench, Rows, optional

SETS = (
    *("wider", "negatives", "celeba", "fairface", "utkface", "fgnet"),
    *("w300", "w300-taught-dev", "pointing04", "closed_eyes", "au_clips"),
)


def accuracy(bench: Bench) -> Rows:
    rows: Rows = []
    for name in SETS:
        with optional(f"accuracy on {name}"):
            figures = bench.evaluate(name, tasks="all").figures
            rows += ({"set": name, "figure": f, "value": round(v, 4)} for f, v in figures.items())
    return rows
