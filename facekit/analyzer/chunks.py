"""Grouping a stream of pictures into the threads' tasks."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from facekit.media.images import Picture, read_picture
from facekit.media.inputs import Input, opened
from facekit.runtime.threads import UntilError

# Small pictures go in groups, to share runs of the network; large ones alone, to share the cores.
CHUNK_INPUTS = 32
CHUNK_PIXELS = 4_000_000
PIXELS_PER_ENCODED_BYTE = 8


def chunks(inputs: Iterable[Input], scale: int = 1) -> Iterator[list[Input]]:
    """Groups of about equal work. If the inputs raise, those before still come first."""
    chunk, pixels, stream = [], 0, UntilError(inputs)
    for item in stream:
        chunk.append(item)
        pixels += _likely_pixels(item.content)
        if len(chunk) == scale * CHUNK_INPUTS or pixels >= scale * CHUNK_PIXELS:
            yield chunk
            chunk, pixels = [], 0
    if chunk:
        yield chunk
    stream.raise_error()


def snapshot(item: Input) -> Input:
    """A copy that stays as it is when a generator refills its buffer, or closes its file."""
    image = item.content
    if isinstance(image, np.ndarray | bytearray):
        return replace(item, content=image.copy())
    if isinstance(image, memoryview):
        return replace(item, content=image.tobytes())
    # One that is damaged fails again later, in its own row.
    with contextlib.suppress(OSError, ValueError, TypeError):
        if isinstance(image, Image.Image):
            return replace(item, content=Picture.of(read_picture(image).pixels.copy()))
        if hasattr(image, "read"):
            with opened(image) as file:
                return replace(item, content=file.read())
    return item


def _likely_pixels(image: Any) -> int:
    if isinstance(image, np.ndarray):
        return image.size // 3
    if isinstance(image, Image.Image | Picture):
        return image.size[0] * image.size[1]
    if isinstance(image, bytes | bytearray | memoryview):
        return len(image) * PIXELS_PER_ENCODED_BYTE
    try:
        return os.path.getsize(image) * PIXELS_PER_ENCODED_BYTE
    except (OSError, TypeError, ValueError):  # reported when the input is read
        return 0
