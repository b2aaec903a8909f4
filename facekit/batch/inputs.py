"""Photos and videos as one stream of results, in the order given."""

from collections.abc import Generator, Iterable
from itertools import chain, groupby
from typing import TYPE_CHECKING

from facekit.analyzer import Analyzer
from facekit.batch.schedule import ordered_map
from facekit.batch.spool import chained
from facekit.faces import Faces
from facekit.io.video import is_video

if TYPE_CHECKING:
    from facekit.io.drawing import DrawingFolder


def analyze_files(
    analyzer: Analyzer, files: Iterable[str], drawings: "DrawingFolder | None" = None
) -> Generator[Faces, None, None]:
    def frames_of(file: str, threads: int) -> Generator[Faces, None, None]:
        frames = analyzer.video(file, threads=threads)
        yield from drawings.save_video(file, frames) if drawings else frames

    for are_videos, group in groupby(files, is_video):
        if not are_videos:
            photos = analyzer.map(group)
            yield from ordered_map(drawings.save, photos, analyzer.threads) if drawings else photos
            continue
        videos = list(group)
        at_once = min(len(videos), analyzer.threads)
        streams = (frames_of(file, analyzer.threads // at_once) for file in videos)
        yield from chained(streams, at_once) if at_once > 1 else chain.from_iterable(streams)
