"""One call of `facekit analyze`: checked whole before it changes a file, and then run."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facekit.analyzer import Analyzer
from facekit.batch.inputs import analyze_files
from facekit.batch.job import Tally, write_all
from facekit.batch.output import WRITERS, Output
from facekit.cli.exits import require_extra, say
from facekit.cli.progress import with_progress
from facekit.io.folders import PictureFiles
from facekit.io.openface import OpenFaceWriter
from facekit.io.writers import TerminalWriter, Writer

if TYPE_CHECKING:
    from facekit.io.drawing import DrawingFolder


@dataclass(frozen=True)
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
        self._call = call
        # A cluster's workers choose their own device; this one then only knows the columns.
        here: dict[str, Any] = call.settings | {"device": "cpu"} if call.cluster else call.settings
        self._analyzer = Analyzer(**here)
        self.files = PictureFiles(call.inputs, call.draw, videos=True, shard=call.shard)
        self.table = self._table(call.output) if call.output else None
        self._drawings = self._drawing_folder(call.draw) if call.draw else None
        if call.cluster:
            require_extra("ray", "ray")
            from facekit.batch.cluster import connected

            stack.enter_context(connected(call.cluster, call.settings["threads"]))
        say(f"device: {'each worker chooses' if call.cluster else self._analyzer.device_summary}")
        blank = self._analyzer.no_faces()
        self._writer: Writer = (
            stack.enter_context(self.table.opened(blank, self.files))
            if self.table
            else TerminalWriter(blank)
        )

    def run(self) -> Tally:
        if self._call.cluster:
            from facekit.batch.cluster import analyze_on_cluster

            results = analyze_on_cluster(self._call.settings, self._left(), self._drawings)
        else:
            results = analyze_files(self._analyzer, self._left(), self._drawings)
        with closing(results):  # so that its temporary files go, even at Ctrl-C
            is_shown = self.table or not sys.stdout.isatty()
            return write_all(
                with_progress(results, self._left()) if is_shown else results, self._writer
            )

    def _left(self) -> Iterable[str]:
        return self.table.left_of(self.files) if self.table else self.files

    def _table(self, file: Path) -> Output:
        call = self._call
        layout = {"openface": call.openface, "shard": call.shard, "draw": call.draw}
        kinds = {".csv": OpenFaceWriter} if call.openface else WRITERS
        return Output(
            file, self._analyzer.fingerprint() | layout, call.overwrite, call.resume, kinds
        )

    def _drawing_folder(self, folder: Path) -> "DrawingFolder":
        from facekit.io.drawing import DrawingFolder

        call = self._call
        may_replace = call.overwrite or bool(self.table and self.table.resumes)
        return DrawingFolder(
            folder, call.inputs, may_replace, self.files if call.shard[1] > 1 else None
        )
