"""Spreading a stream of inputs over threads, in order and in bounded memory."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from PIL import Image

from facekit.io.images import ImageInput

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small pictures go in groups, to share runs of the network; large ones alone, to share the cores.
CHUNK_INPUTS = 32
CHUNK_PIXELS = 4_000_000
PIXELS_PER_ENCODED_BYTE = 8
TASKS_AHEAD = 4  # for each thread, so that one slow picture idles no other


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """As `map`, on threads. Unlike `Executor.map`, it reads only a little ahead."""
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads, "facekit")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while running and (running[0].done() or len(running) >= TASKS_AHEAD * threads):
                yield running[0].result()
                running.popleft()
        while running:
            yield running[0].result()
            running.popleft()
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)  # Ctrl-C waits for no slow picture


def read_ahead(items: Iterator[Item], threads: int) -> Iterator[Item]:
    """The same items. Given a second thread, a few are made on it before they are wanted."""
    if threads == 1:
        yield from items
        return
    pool = ThreadPoolExecutor(1, "facekit")
    try:
        coming = deque(pool.submit(next, items, None) for _ in range(TASKS_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(images: Iterable[ImageInput], scale: int = 1) -> Iterator[list[ImageInput]]:
    """Groups of about equal work."""
    chunk, pixels = [], 0
    for image in images:
        chunk.append(image)
        pixels += _likely_pixels(image)
        if len(chunk) == scale * CHUNK_INPUTS or pixels >= scale * CHUNK_PIXELS:
            yield chunk
            chunk, pixels = [], 0
    if chunk:
        yield chunk


def snapshot(image: ImageInput) -> ImageInput:
    """A copy that stays as it is when a generator refills its buffer for the next picture."""
    if isinstance(image, np.ndarray | bytearray):
        return image.copy()
    if isinstance(image, memoryview):
        return image.tobytes()
    if isinstance(image, Image.Image):
        with contextlib.suppress(Exception):  # a damaged one fails again later, in its own row
            return image.copy()
    return image


def _likely_pixels(image: ImageInput) -> int:
    if isinstance(image, np.ndarray):
        return image.size // 3
    if isinstance(image, Image.Image):
        return image.width * image.height
    if isinstance(image, bytes | bytearray | memoryview):
        return len(image) * PIXELS_PER_ENCODED_BYTE
    try:
        return os.path.getsize(image) * PIXELS_PER_ENCODED_BYTE
    except (OSError, TypeError, ValueError):  # reported when the input is read
        return 0
