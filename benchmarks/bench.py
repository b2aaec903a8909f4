"""What every benchmark needs: inputs, peers, and a way to score and to time."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2

from benchmarks.peers import Array, read_bgr
from facekit import Analyzer, models
from facekit.batch.inputs import analyze_files
from facekit.batch.output import Output
from facekit.batch.tally import Tally
from facekit.evaluate.evaluation import LabelledSet
from facekit.evaluate.findings import Findings
from facekit.faces.arrow import TableShape
from facekit.media.folders import FolderSearch
from facekit.tables.labels import read_labels
from facekit.tables.reading import read_table

Rows = list[dict[str, Any]]
COMMAND = (sys.executable, "-m", "facekit")
MOST_PHOTOS = 400


class MissingError(Exception):
    """A peer, a model or a set that a benchmark needs."""


@contextmanager
def optional(what: str) -> Iterator[None]:
    try:
        yield
    except MissingError as missing:
        print(f"{what}: skipped, needs {missing}")


def existing(path: Path | None, otherwise: str = "") -> Path:
    if not (path and path.exists()):
        raise MissingError(str(path or otherwise))
    return path


def require_package(module: str, package: str = "") -> None:
    if not find_spec(module):
        raise MissingError(f"the package {package or module}")


@dataclass(frozen=True)
class Bench:
    data: Path | None
    own_photos: Path | None
    peers: Path
    dlib_model: Path
    mediapipe: Path | None
    videos: Path
    host: Path | None
    resnet: Path | None
    scratch: Path
    plots: Path
    rounds: int

    @property
    def table(self) -> Path:
        """Where each contender leaves its results."""
        return self.scratch / "results.csv"

    @property
    def landmarker(self) -> Path:
        return existing(self.peers / "face_landmarker_v2_with_blendshapes.task")

    def yunet(self, variant: str) -> Path:
        return existing(self.peers / f"yunet_{variant}_dynamic.onnx")

    def folder(self, name: str) -> Path:
        return existing(self.data and self.data / name, f"the set {name}, in DATA")

    def files(self, name: str, split: str = "dev") -> list[Path]:
        return [photo.path for photo in read_labels(self.folder(name), split)]

    def photos(self, count: int = MOST_PHOTOS) -> list[Path]:
        """Spread over the user's own, or else over `wider` dev; failing both, the sample photo."""
        if self.own_photos:
            files = list(map(Path, FolderSearch().files_at(str(self.own_photos))))
        else:
            files = self.files("wider") if self.data else [models.SAMPLE_PHOTO] * 48
        if not files:
            raise MissingError(f"a photo in {self.own_photos}")
        return files[:: max(len(files) // count, 1)][:count]

    def grey_photos(self, width: int, height: int, count: int) -> list[Array]:
        """Stretched to one size."""
        greys = (cv2.cvtColor(read_bgr(f), cv2.COLOR_BGR2GRAY) for f in self.photos(count))
        return [cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA) for grey in greys]

    def linked(self, name: str, files: Iterable[Path]) -> Path:
        """A folder of links to the files, for the command."""
        (folder := self.scratch / name).mkdir()
        for index, file in enumerate(files):
            (folder / f"{index:06}{file.suffix}").symlink_to(file.resolve())
        return folder

    def write_table(self, analyzer: Analyzer, files: Iterable[Path]) -> Tally:
        table = Output(self.table, TableShape(analyzer.schema), {}, overwrite=True)
        with table.claimed([]):
            tally = table.write(lambda _: closing(analyze_files(analyzer, map(str, files))))
        if (failure := tally.first_failure) is not None:
            raise RuntimeError(f"{failure.source}: {failure.error}")
        return tally

    def evaluate_table(self, name: str, split: str = "dev") -> Findings:
        labelled = LabelledSet(self.folder(name), split)
        return labelled.evaluate(read_table(self.table)).overall.findings

    def evaluate(self, name: str, split: str = "dev", **settings: Any) -> Findings:
        self.write_table(Analyzer(device="cpu", **settings), self.files(name, split))
        return self.evaluate_table(name, split)

    def save_plot(self, figure: Any, name: str) -> None:
        self.plots.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.plots / name, dpi=90)
