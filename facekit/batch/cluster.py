"""Analysis on Ray Data: for the command, and for users' own `map_batches`."""

import logging
import os
import pickle
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any
from unittest import mock

from facekit.analyzer import Analyzer
from facekit.batch.inputs import analyze_files
from facekit.faces import Faces
from facekit.io.folders import has_video_name
from facekit.io.images import lift_pillows_limit
from facekit.io.table import arrow_table
from facekit.runtime.cores import usable_cores

if TYPE_CHECKING:
    import pyarrow

    from facekit.io.drawing import DrawingFolder

INPUT_COLUMNS = ("image", "bytes", "path")
MOST_PHOTOS_A_TASK = 256
RESULTS_A_MESSAGE = 1024
MOST_RETRIES = 3  # a file that kills every worker must not be tried for ever


class AnalyzeBatch:
    """For `dataset.map_batches(AnalyzeBatch, fn_constructor_kwargs=...)`: rows of pictures to rows
    of faces. Each worker makes one, and so loads the models once.

    Args:
        column: of arrays, encoded bytes or paths. Unset, the first of `image`, `bytes` and `path`.
            Where there is a `path`, it becomes `source`.
        settings: those of `Analyzer`. It uses one thread unless they say more.
    """

    def __init__(self, column: str | None = None, **settings: Any) -> None:
        self._columns = (column,) if column else INPUT_COLUMNS
        settings.setdefault("threads", 1)
        self._analyzer = Analyzer(**settings)

    def __call__(self, batch: Mapping[str, Any]) -> "pyarrow.Table":
        """Takes Ray's default batch: a NumPy array for each column."""
        if not (column := next((name for name in self._columns if name in batch), None)):
            raise ValueError(f"expected a column {' or '.join(self._columns)}, got {list(batch)}")
        inputs = list(batch[column])
        if not inputs:
            return arrow_table([self._analyzer.no_faces()]).slice(0, 0)
        if all(isinstance(each, str) for each in inputs):
            return arrow_table(list(analyze_files(self._analyzer, map(str, inputs))))
        sources = batch.get("path", [None] * len(inputs))
        results = zip(self._analyzer.map(inputs), sources, strict=True)
        return arrow_table([replace(faces, source=source) for faces, source in results])


@contextmanager
def connected(address: str, cores: int | None) -> Iterator[None]:
    """`local` starts a cluster that listens on loopback alone, and contacts nothing."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":  # read when Ray is imported
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    with ExitStack() as stack:
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            options |= {"num_cpus": cores or usable_cores(), "include_dashboard": False}
            # With the dashboard and the statistics off, all that this server does is to probe
            # the clouds' metadata addresses.
            stack.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
        stack.callback(ray.shutdown)
        ray.init(address, **options)
        yield


def analyze_on_cluster(
    settings: dict[str, Any], files: Iterable[str], drawings: "DrawingFolder | None"
) -> Generator[Faces, None, None]:
    """As `analyze_files`. Every node must see the files, and this folder, under the same paths."""
    import ray

    resources = ray.cluster_resources()
    gpus = 0 if settings["device"] == "cpu" else int(resources.get("GPU", 0))
    cores = max(int(resources.get("CPU", 1)), 1)
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    threads = min(
        (int(n.get("CPU", 0) // n["GPU"]) for n in nodes if gpus and "GPU" in n), default=1
    )
    workers = gpus or cores
    if not (tasks := _tasks(list(files), workers)):
        return
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    dataset = ray.data.from_items(
        [{"files": pickle.dumps(task)} for task in tasks], override_num_blocks=len(tasks)
    ).map_batches(
        _Worker,
        batch_size=None,
        fn_constructor_args=(os.getcwd(), settings | {"threads": max(threads, 1)}, drawings),
        compute=ray.data.ActorPoolStrategy(size=min(workers, len(tasks))),
        num_cpus=threads,
        num_gpus=min(gpus, 1),
        max_task_retries=MOST_RETRIES,
    )
    try:
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            for message in batch["results"].to_pylist():
                yield from pickle.loads(message)
    except ray.exceptions.RayError as error:
        raise OSError(f"the cluster failed: {str(error).strip().splitlines()[-1]}") from error


class _Worker:
    def __init__(
        self, folder: str, settings: dict[str, Any], drawings: "DrawingFolder | None"
    ) -> None:
        os.chdir(folder)
        lift_pillows_limit()
        self._analyzer, self._drawings = Analyzer(**settings), drawings

    def __call__(self, batch: Mapping[str, Any]) -> Iterator["pyarrow.Table"]:
        import pyarrow

        for task in batch["files"]:
            results = analyze_files(self._analyzer, pickle.loads(task), self._drawings)
            while part := list(islice(results, RESULTS_A_MESSAGE)):
                yield pyarrow.table({"results": [pickle.dumps(part)]})


def _tasks(files: list[str], workers: int) -> list[list[str]]:
    """A video is a task of its own."""
    most = min(len(files) // (4 * workers) + 1, MOST_PHOTOS_A_TASK)
    tasks: list[list[str]] = []
    is_open = False
    for file in files:
        alone = has_video_name(file)
        if alone or not is_open or len(tasks[-1]) == most:
            tasks.append([])
        tasks[-1].append(file)
        is_open = not alone
    return tasks
