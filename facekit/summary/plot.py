"""Each track's action units over time, as a band of probabilities for each unit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from facekit.atomic import replacing
from facekit.summary.tracks import Track

SUFFIXES = (".png", ".svg", ".pdf")
TRACKS_A_PAGE, MOST_TRACKS_A_PICTURE = 3, 24
COLUMNS = 1200


def plot_tracks(tracks: Sequence[Track], file: Path) -> None:
    kind = file.suffix.lower()
    if kind not in SUFFIXES:
        raise ValueError(f"{file}: a plot's file must end in {', '.join(SUFFIXES)}")
    if kind != ".pdf" and len(tracks) > MOST_TRACKS_A_PICTURE:
        raise ValueError(f"{len(tracks)} tracks do not fit one picture; plot to a .pdf file")
    with replacing(file) as partial:
        if kind != ".pdf":
            _figure(tracks).savefig(partial, format=kind[1:], dpi=110)
            return
        with PdfPages(partial) as pages:
            for first in range(0, len(tracks), TRACKS_A_PAGE):
                pages.savefig(_figure(tracks[first : first + TRACKS_A_PAGE]))


def _figure(tracks: Sequence[Track]) -> Figure:
    figure = Figure((11, len(tracks) * (1 + 0.17 * len(tracks[0].units))), layout="constrained")
    for axes, track in zip(figure.subplots(len(tracks), squeeze=False)[:, 0], tracks, strict=True):
        start, end = track.starts[0], max(track.ends[-1], track.starts[0] + 1e-3)
        image = axes.imshow(
            _bands(track, start, end),
            "Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            interpolation="nearest",
            extent=(start, end, len(track.units) - 0.5, -0.5),
        )
        axes.set(xlabel="seconds", facecolor="0.75")
        axes.set_yticks(range(len(track.units)), list(track.units), fontsize=8)
        axes.set_title(f"{track.source}, track {track.number}", parse_math=False)
        figure.colorbar(image, label="probability", pad=0.01)
    return figure


def _bands(track: Track, start: float, end: float) -> np.typing.NDArray[np.float64]:
    """A column shows the highest of its frames, so that no blink is lost; NaN where none is."""
    values = np.column_stack(list(track.units.values()))
    bands = np.full((COLUMNS, len(track.units)), np.nan)
    times = np.linspace(start, end, COLUMNS, endpoint=False)
    shown = track.starts.searchsorted(times, "right") - 1
    seen = times < track.ends[shown]
    bands[seen] = values[shown[seen]]
    np.fmax.at(bands, times.searchsorted(track.starts, "right") - 1, values)
    return bands.T
