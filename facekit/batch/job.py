"""Results to a writer, as they come."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from facekit.faces import Faces
from facekit.io.video import is_video
from facekit.io.writers import Writer

# Rows are formatted many at a time, which is faster, but never held back for long.
FLUSH_INPUTS = 256
FLUSH_SECONDS = 0.5


@dataclass
class Tally:
    photos: int = 0
    videos: int = 0
    frames: int = 0
    faces: int = 0
    failed: int = 0
    first_failure: Faces | None = None


def write_all(results: Iterable[Faces], writer: Writer) -> Tally:
    """Closes the writer. If the run is cut short, what was already analysed is still written."""
    tally, complete = Tally(), False
    waiting: list[Faces] = []
    flushed_at = time.monotonic()
    try:
        for faces in results:
            waiting.append(faces)
            if faces.frame is not None:
                tally.frames += 1
                tally.videos += faces.frame == 0
            elif not (faces.error and is_video(faces.source or "")):
                tally.photos += 1
            tally.faces += len(faces)
            if faces.error and not tally.failed:
                tally.first_failure = faces
            tally.failed += bool(faces.error)
            if len(waiting) >= FLUSH_INPUTS or time.monotonic() - flushed_at > FLUSH_SECONDS:
                ready, waiting, flushed_at = waiting, [], time.monotonic()
                writer.write(ready)
        complete = True
    finally:
        if waiting:
            writer.write(waiting)
        writer.close(complete)
    return tally
