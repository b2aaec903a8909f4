"""Videos, animations, pages and cameras as upright frames with their times."""

import os
import re
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from facekit.errors import ImageError
from facekit.media.arrays import checked_array
from facekit.media.folders import has_video_name
from facekit.media.frame import Frame
from facekit.media.headers import VIDEO_START, is_picture_start, open_picture, require_within_limit
from facekit.media.images import ImageInput, read_image
from facekit.media.inputs import Encoded, Input, is_encoded, opened

VideoInput = Encoded | Input | int | Iterable[ImageInput | Frame]

ANIMATIONS = ("GIF", "WEBP")
ANIMATION_START = re.compile(rb"GIF8|RIFF....WEBP", re.DOTALL)
TIFF_START = re.compile(rb"II[*+]\0|MM\0[*+]")
THUMBNAIL_OR_MASK = 0b101  # of a TIFF page's NewSubfileType
# Browsers show a frame this long if it asks for next to no time.
SHORTEST_FRAME_MS, DEFAULT_FRAME_MS = 20, 100


def is_video(given: Any) -> bool:
    """Whether a file has frames, or pages. By its content; by its name where that says nothing."""
    item = Input.of(given)
    name = (
        item.content if isinstance(item.content, str) else getattr(item.content, "url", item.source)
    )
    has_name = isinstance(name, str) and has_video_name(name)
    if isinstance(item.content, str | os.PathLike):
        if not os.path.isfile(item.content):  # a pipe cannot be read twice
            return has_name
    elif not isinstance(item.content, bytes):
        return has_name and is_encoded(item.content)
    try:
        with opened(item.content) as file:
            start = _start_of(file)
            if ANIMATION_START.match(start):
                return _is_animation(file)
            if TIFF_START.match(start):
                return _has_further_pages(file)
    except OSError:
        return has_name
    return not is_picture_start(start) and bool(VIDEO_START.match(start) or has_name)


def read_frames(source: Any, threads: int = 1, bgr: bool = False) -> Generator[Frame, None, None]:
    """Of a VideoInput. Raises OSError if it cannot be opened, and ImageError if it is damaged."""
    if isinstance(source, int):
        yield from _camera_frames(source)
    elif is_encoded(source):
        with opened(source) as file:
            yield from _file_frames(file, threads)
    else:
        for image in source:
            is_bgr = bgr and isinstance(image, np.ndarray)
            yield image if isinstance(image, Frame) else Frame(read_image(image), None, is_bgr)


def pages_of(tiff: Image.Image) -> Iterator[Image.Image]:
    """Its first picture, and those of its others that are neither thumbnails nor masks."""
    for index, page in enumerate(ImageSequence.Iterator(tiff)):
        kind = page.getexif().get(ExifTags.Base.NewSubfileType, 0)
        if index == 0 or not kind & THUMBNAIL_OR_MASK:
            require_within_limit(page)
            yield page


def timed_frames(animation: Image.Image) -> Iterator[tuple[Image.Image, float]]:
    """Each frame, loaded, with the second at which it is shown."""
    elapsed_ms = 0
    try:
        for picture in ImageSequence.Iterator(animation):
            picture.load()
            yield picture, elapsed_ms / 1000
            shown_ms = picture.info.get("duration", 0)
            elapsed_ms += shown_ms if shown_ms >= SHORTEST_FRAME_MS else DEFAULT_FRAME_MS
    except Exception as error:  # Pillow's readers raise many types on damaged files
        raise ImageError(f"damaged after {elapsed_ms / 1000:.2f} s: {error}") from error


def _start_of(file: IO[bytes]) -> bytes:
    start = file.read(16)
    file.seek(0)
    return start


def _file_frames(file: IO[bytes], threads: int) -> Iterator[Frame]:
    start = _start_of(file)
    if ANIMATION_START.match(start) and _is_animation(file):
        for picture, seconds in timed_frames(open_picture(file, ANIMATIONS)):
            yield Frame(read_image(picture), seconds)
    elif TIFF_START.match(start):
        try:
            for page in pages_of(open_picture(file, ["TIFF"])):
                yield Frame(read_image(page), None, is_page=True)
        except Exception as error:
            raise ImageError(f"a page cannot be read: {error}") from error
    else:
        from facekit.media.video_file import VideoFile  # PyAV is slow to import

        with closing(VideoFile(file, threads)) as video:
            yield from video.frames()


def _is_animation(file: IO[bytes]) -> bool:
    try:
        return bool(getattr(open_picture(file, ANIMATIONS), "is_animated", False))
    except Exception:  # it fails again as a picture, with its cause
        return False
    finally:
        file.seek(0)


def _has_further_pages(file: IO[bytes]) -> bool:
    """A second page that is damaged counts, so that reading it gives its error."""
    pages = 0
    try:
        for _ in islice(pages_of(open_picture(file, ["TIFF"])), 2):
            pages += 1
    except Exception:
        return pages > 0
    return pages > 1


def _camera_frames(index: int) -> Iterator[Frame]:
    import cv2

    camera, started = cv2.VideoCapture(index), time.monotonic()
    try:
        if not camera.isOpened():
            raise OSError(f"cannot open camera {index}")
        while (shot := camera.read())[0]:
            yield Frame(checked_array(shot[1]), time.monotonic() - started, bgr=True)
        raise ImageError(f"camera {index} stopped giving frames")
    finally:
        camera.release()
