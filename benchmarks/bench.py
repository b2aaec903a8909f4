"""What every benchmark needs: the sets, the peers' models and the scorer."""

import json
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

from benchmarks.peers import Array, read_bgr
from facekit import Analyzer
from facekit.batch.inputs import analyze_files
from facekit.batch.job import Tally, write_all
from facekit.batch.output import Output
from facekit.io.labels import read_labels

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Bench:
    data: Path
    peers: Path
    dlib_model: Path
    mediapipe: Path | None
    videos: Path
    scorer: Path
    scratch: Path
    plots: Path
    rounds: int

    @property
    def table(self) -> Path:
        """Where each contender leaves its results."""
        return self.scratch / "results.csv"

    @property
    def landmarker(self) -> Path:
        return self.peers / "face_landmarker_v2_with_blendshapes.task"

    def yunet(self, variant: str) -> Path:
        return self.peers / f"yunet_{variant}_dynamic.onnx"

    def files(self, name: str, split: str = "dev") -> list[Path]:
        return [photo.path for photo in read_labels(self.data / name, split)]

    def grey_photos(self, width: int, height: int, count: int) -> list[Array]:
        """Spread over `wider` dev, and stretched to one size."""
        files = self.files("wider")
        greys = (
            cv2.cvtColor(read_bgr(f), cv2.COLOR_BGR2GRAY)
            for f in files[:: len(files) // count][:count]
        )
        return [cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA) for grey in greys]

    def write_table(self, analyzer: Analyzer, files: Iterable[Path]) -> Tally:
        with Output(self.table, {}, overwrite=True).opened(analyzer.no_faces(), []) as writer:
            tally = write_all(analyze_files(analyzer, map(str, files)), writer)
        if (failure := tally.first_failure) is not None:
            raise RuntimeError(f"{failure.source}: {failure.error}")
        return tally

    def score_table(self, name: str, split: str = "dev") -> dict[str, float]:
        call = [sys.executable, self.scorer, self.data / name, self.table, "--split", split]
        return dict(json.loads(subprocess.check_output(list(map(str, call)))))

    def score(self, name: str, split: str = "dev", **settings: Any) -> dict[str, float]:
        self.write_table(Analyzer(device="cpu", **settings), self.files(name, split))
        return self.score_table(name, split)
