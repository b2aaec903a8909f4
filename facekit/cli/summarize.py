"""`facekit summarize`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from facekit.atomic import replacing
from facekit.cli import options
from facekit.cli.exits import WRONG_CALL, errors_exit_with


def summarize(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="From `facekit analyze VIDEO --tasks all`.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A CSV file for the rates.")
    ] = None,
    episodes: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV file with a row for each episode.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="The units over time, as .png, .svg or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give each track's action-unit rates and episodes."""
    from facekit.summary.tracks import Episode, Rate, read_tracks
    from facekit.tables.cells import printable

    with errors_exit_with(WRONG_CALL):
        options.prepare_outputs([output, episodes, plot], [table], overwrite)
        tracks = read_tracks(table)
        if plot:
            from facekit.summary.plot import plot_tracks

            plot_tracks(tracks, plot)
        if episodes:
            _write(
                episodes,
                Episode._fields,
                [e for t in tracks for unit in t.units for e in t.episodes(unit)],
            )
        if output:
            _write(
                output, Rate._fields, [track.rate(unit) for track in tracks for unit in track.units]
            )
            return
    for track in tracks:
        rates = list(map(track.rate, track.units))
        seen = rates[0].seconds_seen
        print(f"{printable(track.source)}, track {track.number}: seen for {seen:.1f} s")
        print("  unit  present  episodes  a minute  mean s")
        for _, _, unit, _, share, count, per_minute, mean in rates:
            print(f"  {unit}  {share:7.1%}  {count:8}  {per_minute:8.1f}  {mean or 0:6.2f}")


def _write(file: Path, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    import csv

    from facekit.tables.cells import no_formula

    with replacing(file) as partial, partial.open("w", encoding="utf-8", newline="") as out:
        table = csv.writer(out)
        table.writerow(names)
        for source, *cells in rows:
            table.writerow(
                [no_formula(source), *(round(c, 4) if isinstance(c, float) else c for c in cells)]
            )
