"""Photos and videos as one stream of results, in the order given."""

from collections.abc import Generator, Iterable
from itertools import chain, groupby

from facekit.analyzer import Analyzer
from facekit.analyzer.sink import Sink
from facekit.batch.spool import chained
from facekit.faces import Faces
from facekit.media.video import is_video


def analyze_files(
    analyzer: Analyzer, files: Iterable[str], sink: Sink | None = None
) -> Generator[Faces, None, None]:
    def frames_of(file: str, threads: int) -> Generator[Faces, None, None]:
        yield from analyzer.video(file, threads=threads, sink=sink)

    for are_videos, group in groupby(files, is_video):
        if not are_videos:
            yield from analyzer.map(group, sink=sink)
            continue
        videos = list(group)
        at_once = min(len(videos), analyzer.threads)
        streams = (frames_of(file, analyzer.threads // at_once) for file in videos)
        if at_once > 1:
            yield from chained(streams, at_once, shared=analyzer.schema)
        else:
            yield from chain.from_iterable(streams)
