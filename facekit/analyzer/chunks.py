"""Grouping a stream of pictures into the threads' tasks."""

import contextlib
import os
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from facekit.errors import ImageError
from facekit.media.images import ImageInput, Picture, read_picture

# Small pictures go in groups, to share runs of the network; large ones alone, to share the cores.
CHUNK_INPUTS = 32
CHUNK_PIXELS = 4_000_000
PIXELS_PER_ENCODED_BYTE = 8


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
        with contextlib.suppress(ImageError):  # a damaged one fails again later, in its own row
            return Picture.of(read_picture(image).pixels.copy())
    return image


def _likely_pixels(image: ImageInput) -> int:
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
