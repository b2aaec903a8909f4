"""The command's files, analysed on a Ray cluster."""

import logging
import os
import pickle
from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from facekit.analyzer import Analyzer
from facekit.analyzer.sink import Sink
from facekit.batch.inputs import analyze_files
from facekit.faces import Faces
from facekit.media.folders import has_video_name
from facekit.media.headers import configure_pillow

if TYPE_CHECKING:
    import pyarrow

MOST_PHOTOS_A_TASK = 256
RESULTS_A_MESSAGE = 1024
MOST_RETRIES = 3  # a file that kills every worker must not be tried for ever


def analyze_on_cluster(
    settings: dict[str, Any], files: Iterable[str], sink: Sink | None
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
        fn_constructor_args=(os.getcwd(), settings | {"threads": max(threads, 1)}, sink),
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
    def __init__(self, folder: str, settings: dict[str, Any], sink: Sink | None) -> None:
        os.chdir(folder)
        configure_pillow()
        self._analyzer, self._sink = Analyzer(**settings), sink

    def __call__(self, batch: Mapping[str, Any]) -> Iterator["pyarrow.Table"]:
        import pyarrow

        for task in batch["files"]:
            results = analyze_files(self._analyzer, pickle.loads(task), self._sink)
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
