"""One call of `facekit analyze`: checked whole before it changes a file, and then run."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facekit.analyzer import Analyzer
from facekit.analyzer.sink import Sink
from facekit.batch.inputs import analyze_files
from facekit.batch.output import WRITERS, Output
from facekit.batch.tally import Tally, write_all
from facekit.cli.exits import require_extra, say
from facekit.cli.progress import with_progress
from facekit.faces import Faces
from facekit.media.folders import PictureFiles
from facekit.render.folder import OutputFolder
from facekit.tables.openface import OpenFaceWriter
from facekit.tables.terminal import TerminalWriter


@dataclass(frozen=True, kw_only=True)
class Call:
    inputs: list[str]
    settings: dict[str, Any]  # the Analyzer's
    output: Path | None
    openface: bool
    draw: Path | None
    overwrite: bool
    resume: bool
    shard: tuple[int, int]
    cluster: str | None


class Job:
    def __init__(self, call: Call, stack: ExitStack) -> None:
        """What it opens lasts as long as the stack."""
        if (call.openface or call.resume) and not call.output:
            raise ValueError("--resume and --format openface need a file: -o FILE")
        if not any(map(os.path.exists, call.inputs)):
            others = ", or any other input" if len(call.inputs) > 1 else ""
            raise ValueError(f"there is no {call.inputs[0]}{others}")
        self._call = call
        # A cluster's workers choose their own device; this one then only knows the columns.
        here: dict[str, Any] = call.settings | {"device": "cpu"} if call.cluster else call.settings
        self._analyzer = Analyzer(**here)
        self.files = PictureFiles(call.inputs, videos=True, shard=call.shard)
        self.table = self._table(call.output) if call.output else None
        drawings = self._drawing_folder(call.draw) if call.draw else None
        if self.table:
            stack.enter_context(self.table.claimed(self.files))
        if call.cluster:
            require_extra("ray", "ray")
            from facekit.batch.ray_connection import connected

            stack.enter_context(connected(call.cluster, call.settings["threads"]))
        say(f"device: {'each worker chooses' if call.cluster else self._analyzer.device_summary}")
        self._sink: Sink | None = None
        if drawings:
            from facekit.render.drawing_sink import DrawingSink

            drawings.create()
            self._sink = DrawingSink(drawings)

    def run(self) -> Tally:
        if self.table:
            return self.table.write(self.files, self._analysis)
        tally = Tally()
        with self._analysis(self.files, lambda: sum(1 for _ in self.files)) as results:
            write_all(tally.counting(results), TerminalWriter(self._analyzer.schema))
        return tally

    @contextmanager
    def _analysis(
        self, files: Iterable[str], count_files: Callable[[], int]
    ) -> Iterator[Iterator[Faces]]:
        if self._call.cluster:
            from facekit.batch.cluster import analyze_on_cluster

            results = analyze_on_cluster(self._call.settings, files, self._sink)
        else:
            results = analyze_files(self._analyzer, files, self._sink)
        with closing(results):  # so that its threads and partial files go, even at Ctrl-C
            shows_rows = not self.table and sys.stdout.isatty()
            yield results if shows_rows else with_progress(results, count_files)

    def _table(self, file: Path) -> Output:
        call = self._call
        choices = {"openface": call.openface, "shard": call.shard, "draw": call.draw}
        table = Output(
            file,
            self._analyzer.schema,
            self._analyzer.fingerprint() | choices,
            overwrite=call.overwrite,
            resume=call.resume,
            kinds={".csv": OpenFaceWriter} if call.openface else WRITERS,
        )
        if table.exists and not any(PictureFiles(call.inputs, videos=True)):
            raise ValueError(f"the inputs hold no picture or video, so {file} stays as it is")
        return table

    def _drawing_folder(self, folder: Path) -> OutputFolder:
        call = self._call
        may_replace = call.overwrite or bool(self.table and self.table.resumes)
        own_files = self.files if call.shard[1] > 1 else None
        return OutputFolder(folder, call.inputs, may_replace, own_files)
