"""A track's mask, carried to the frames about those in which its face was found."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from facekit.faces import Floats
from facekit.media.frame import Frame
from facekit.render.faces import Faces

CARRIED_FRAMES = 5
GROWTH_A_FRAME = 0.06  # of a mask that is held, since the face may be moving


def carried(frames: Iterable[tuple[Frame, Faces]]) -> Iterator[tuple[Frame, Faces]]:
    """Each frame with a row, of no score, for every track that is seen shortly before or after."""
    past: deque[Faces] = deque(maxlen=CARRIED_FRAMES)
    ahead: deque[tuple[Frame, Faces]] = deque()

    def oldest() -> tuple[Frame, Faces]:
        frame, faces = ahead.popleft()
        filled = _with_missing(faces, _nearest(reversed(past)), _nearest(f for _, f in ahead))
        past.append(faces)
        return frame, filled

    for pair in frames:
        ahead.append(pair)
        if len(ahead) > CARRIED_FRAMES:
            yield oldest()
    while ahead:
        yield oldest()


def _nearest(others: Iterable[Faces]) -> dict[int, tuple[int, Floats]]:
    """For each track, how many frames away it is first seen, and its row there."""
    rows: dict[int, tuple[int, Floats]] = {}
    for distance, faces in enumerate(others, 1):
        for track, row in zip(faces.track.tolist(), faces.values, strict=True):
            if track >= 0:  # a page's faces have none, and say nothing of another page
                rows.setdefault(track, (distance, row))
    return rows


def _with_missing(
    faces: Faces, before: dict[int, tuple[int, Floats]], after: dict[int, tuple[int, Floats]]
) -> Faces:
    offsets, rows = faces.schema.offsets, list(faces.values)
    box = slice(offsets["x"], offsets["h"] + 1)
    for track in sorted((before.keys() | after.keys()) - set(faces.track.tolist())):
        since, earlier = before.get(track) or after[track]
        until, later = after.get(track) or before[track]
        row = (until * earlier + since * later) / (since + until)
        margins = row[box][2:] * GROWTH_A_FRAME * min(since, until)
        row[box] += np.concatenate([-margins / 2, margins])
        row[[offsets["score"], offsets["track"], offsets["face"]]] = np.nan, track, len(rows)
        rows.append(row)
    return replace(faces, values=np.array(rows, np.float32).reshape(-1, faces.schema.width))
