"""Frames to an H.264 file, each at its own time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from facekit.atomic import replacing
from facekit.media.arrays import Pixels

TICK = Fraction(1, 90_000)


@contextmanager
def video_writer(file: Path) -> Iterator[Callable[[Pixels, float], None]]:
    """Yields write(rgb, seconds). Every frame takes the first one's size, rounded up to even."""
    with (
        replacing(file, sole_writer=True) as partial,
        partial.open("wb") as out,
        av.open(out, "w", "mp4") as container,
    ):
        stream = container.add_stream("libx264", options={"preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", TICK
        last_tick: int | None = None

        def write(rgb: Pixels, seconds: float) -> None:
            nonlocal last_tick
            if last_tick is None:
                stream.height, stream.width = (side + side % 2 for side in rgb.shape[:2])
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            last_tick = max(round(seconds / TICK), 0 if last_tick is None else last_tick + 1)
            frame.pts, frame.time_base = last_tick, TICK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode(None))
