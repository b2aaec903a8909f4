"""A run's inputs, worked through on a Ray cluster."""

import os
import pickle
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from facekit.analyzer import Analyzer
from facekit.batch.inputs import Results, Work
from facekit.batch.sources import Container, Part, inputs_of, members_of
from facekit.media.folders import has_video_name
from facekit.media.headers import configure_pillow
from facekit.render.faces import Faces

FIRST_PHOTOS_A_TASK, MOST_PHOTOS_A_TASK = 8, 128
MOST_BYTES_A_TASK = 32 << 20
RESULTS_A_MESSAGE = 1024
MOST_RETRIES = 3  # a file that kills every worker must not be tried for ever
TASKS_A_CORE = 3  # those that wait are what an autoscaler grows the cluster for
CORES_A_GPU = 4
SECONDS_BETWEEN_LOOKS = 2  # at the cluster's size


@dataclass(frozen=True)
class ClusterJob:
    """Every node must see the files, and this folder, under the same paths."""

    settings: dict[str, Any]  # the Analyzer's
    work: Work
    folder: str


def run_on_cluster(job: ClusterJob, parts: Iterable[Part], containers: int) -> Results:
    """Given a container for every core, workers read those themselves. Else members are sent."""
    import ray

    cluster = _Cluster(job)
    tasks = _tasks(parts if containers >= cluster.cores else members_of(parts))
    running: deque[tuple[Any, bool]] = deque()  # each one's messages, and whether it has a GPU
    try:
        while True:
            cluster.look()
            for task in islice(tasks, max(TASKS_A_CORE * cluster.cores - len(running), 0)):
                busy = (
                    sum(on_gpu and not _is_done(messages) for messages, on_gpu in running)
                    if cluster.gpus
                    else 0
                )
                on_gpu = busy < TASKS_A_CORE * cluster.gpus
                running.append((cluster.submit(task, on_gpu), on_gpu))
            if not running:
                return
            for message in running.popleft()[0]:
                yield from ray.get(message)
    except ray.exceptions.RayError as error:
        raise OSError(f"the cluster failed: {str(error).strip().splitlines()[-1]}") from error


class _Cluster:
    def __init__(self, job: ClusterJob) -> None:
        import ray

        self._job, self._may_use_gpus = ray.put(pickle.dumps(job)), job.settings["device"] != "cpu"
        self._needs_gpus = job.settings["device"].startswith("cuda")
        # Without a limit on its calls, a worker keeps its models from task to task.
        self._remote = ray.remote(max_retries=MOST_RETRIES, max_calls=0)(_run_task)
        self._looked_at = -float("inf")
        self.look()

    def look(self) -> None:
        import ray

        if time.monotonic() - self._looked_at < SECONDS_BETWEEN_LOOKS:
            return
        self._looked_at = time.monotonic()
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self.cores = max(int(sum(node.get("CPU", 0) for node in nodes)), 1)
        with_gpus = [node for node in nodes if node.get("GPU") and self._may_use_gpus]
        self.gpus = int(sum(node["GPU"] for node in with_gpus))
        shares = (int(node.get("CPU", 0) // node["GPU"]) for node in with_gpus)
        self._cores_a_gpu = min(CORES_A_GPU, *shares) if with_gpus else 1

    def submit(self, task: list[Part], on_gpu: bool) -> Any:
        if on_gpu or self._needs_gpus:
            remote = self._remote.options(num_gpus=1, num_cpus=self._cores_a_gpu)
            return remote.remote(self._job, task, max(self._cores_a_gpu, 1), True)
        return self._remote.remote(self._job, task, 1, False)


def _is_done(messages: Any) -> bool:
    import ray

    return bool(ray.wait([messages.completed()], timeout=0, fetch_local=False)[0])


def _run_task(job: bytes, parts: list[Part], threads: int, on_gpu: bool) -> Iterator[list[Faces]]:
    analyzer, work = _loaded(job, threads, on_gpu)
    results = work(analyzer, inputs_of(parts))
    while message := list(islice(results, RESULTS_A_MESSAGE)):
        yield message


@lru_cache(1)
def _loaded(pickled: bytes, threads: int, on_gpu: bool) -> tuple[Analyzer, Work]:
    job: ClusterJob = pickle.loads(pickled)
    os.chdir(job.folder)
    configure_pillow()
    device = job.settings["device"] if on_gpu else "cpu"
    settings: dict[str, Any] = job.settings | {"threads": threads, "device": device}
    return Analyzer(**settings), job.work


def _tasks(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """A container or a video is a task of its own. The others' grow, so that few inputs spread."""
    task: list[Part] = []
    task_bytes, most = 0, FIRST_PHOTOS_A_TASK
    for part in parts:
        is_alone = isinstance(part, Container) or has_video_name(part.source)
        if task and (is_alone or len(task) >= most or task_bytes > MOST_BYTES_A_TASK):
            yield task
            task, task_bytes, most = [], 0, min(most + FIRST_PHOTOS_A_TASK, MOST_PHOTOS_A_TASK)
        if isinstance(part, Container) or is_alone:
            yield [part]
        else:
            task.append(part)
            task_bytes += len(part.content) if isinstance(part.content, bytes) else 0
    if task:
        yield task
