"""Long streams that are made side by side, and given out one after another."""

import io
import os
import pickle
import tempfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from threading import Event
from typing import Any, Generic, TypeVar

from facekit.atomic import naming

Item = TypeVar("Item")


def chained(
    streams: Iterable[Generator[Item, None, None]], threads: int, shared: object = None
) -> Iterator[Item]:
    """As `itertools.chain`. What is made early waits on disk, so memory does not grow.

    `shared` is an object that the items refer to, and that need not be stored with each.
    """
    pool, stop = ThreadPoolExecutor(threads, "facekit"), Event()
    spools = (_Spool(stream, shared, pool, stop) for stream in streams)
    waiting: deque[_Spool[Item]] = deque()
    try:
        waiting.extend(islice(spools, 2 * threads))
        while waiting:
            yield from waiting[0]
            waiting.popleft().file.close()
            waiting.extend(islice(spools, 1))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        for spool in waiting:
            spool.file.close()


class _Spool(Generic[Item]):
    def __init__(
        self,
        items: Generator[Item, None, None],
        shared: object,
        pool: ThreadPoolExecutor,
        stop: Event,
    ) -> None:
        # It has no name, so not even a kill leaves it behind.
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._shared = shared
        self._sizes: SimpleQueue[int] = SimpleQueue()  # of the items stored; 0 after the last
        self._filling = pool.submit(self._fill, items, stop)

    def _fill(self, items: Generator[Item, None, None], stop: Event) -> None:
        try:
            for item in items:
                self._sizes.put(self._store(item))
                if stop.is_set():
                    return items.close()
        finally:
            self._sizes.put(0)

    def _store(self, item: Item) -> int:
        _Pickler(content := io.BytesIO(), self._shared).dump(item)
        left = content.getbuffer()
        with naming(tempfile.gettempdir()):
            while left:
                left = left[self.file.write(left) :]
        return content.tell()

    def __iter__(self) -> Iterator[Item]:
        position = 0
        while size := self._sizes.get():
            content = io.BytesIO(os.pread(self.file.fileno(), size, position))
            yield _Unpickler(content, self._shared).load()
            position += size
        self._filling.result()


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, shared: object) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_id(self, value: Any) -> str | None:
        return "shared" if value is self._shared and value is not None else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, shared: object) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, _name: Any) -> object:
        return self._shared
