"""Long streams that are made side by side, and given out one after another."""

import pickle
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Semaphore
from typing import Generic, TypeVar

Item = TypeVar("Item")


def chained(streams: Iterable[Generator[Item, None, None]], threads: int) -> Iterator[Item]:
    """As `itertools.chain`. What is made early waits on disk, so memory does not grow."""
    with TemporaryDirectory(prefix="facekit-") as folder:
        pool, stop = ThreadPoolExecutor(threads, "facekit"), Event()
        spools = (_Spool(s, Path(folder, str(n)), pool, stop) for n, s in enumerate(streams))
        try:
            waiting = deque(islice(spools, 2 * threads))
            while waiting:
                yield from waiting.popleft()
                waiting.extend(islice(spools, 1))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


class _Spool(Generic[Item]):
    def __init__(
        self, items: Generator[Item, None, None], file: Path, pool: ThreadPoolExecutor, stop: Event
    ) -> None:
        self._file, self._ready, self._written = file, Semaphore(0), 0
        file.touch()
        self._filling = pool.submit(self._fill, items, stop)

    def _fill(self, items: Generator[Item, None, None], stop: Event) -> None:
        try:
            with self._file.open("ab") as out:
                for item in items:
                    pickle.dump(item, out)
                    out.flush()
                    self._written += 1
                    self._ready.release()
                    if stop.is_set():
                        return items.close()
        finally:
            self._ready.release()  # with no item, which says that it has ended

    def __iter__(self) -> Iterator[Item]:
        with self._file.open("rb") as source:
            read = 0
            while self._ready.acquire() and read < self._written:
                yield pickle.load(source)
                read += 1
        self._file.unlink()
        self._filling.result()
