"""Videos, animations and cameras as upright frames with their times."""

import contextlib
import os
import re
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import islice
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from facekit.errors import ImageError
from facekit.media.arrays import Pixels, checked_array
from facekit.media.folders import has_video_name
from facekit.media.headers import open_picture, require_within_limit
from facekit.media.images import FilePath, ImageInput, read_image

if TYPE_CHECKING:
    import av

VideoInput = FilePath | int | Iterable[ImageInput]

# Listed, since FFmpeg also follows playlists, to other files and to the network.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf"
MOST_DECODING_THREADS = 8  # each holds frames
ANIMATIONS = ("GIF", "WEBP")
ANIMATION_START = re.compile(rb"GIF8|RIFF....WEBP", re.DOTALL)
TIFF_START = re.compile(rb"II[*+]\0|MM\0[*+]")
THUMBNAIL_OR_MASK = 0b101  # of a TIFF page's NewSubfileType
PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM|II[*+]\0|MM\0[*+]|P[1-6]\s|....ftyp(avi[fs]|he[iv][cxms]|m[is]f1)",
    re.DOTALL,
)
VIDEO_START = re.compile(rb"....ftyp|\x1aE\xdf\xa3|RIFF....AVI ", re.DOTALL)
LARGEST_FRAME_PX = 70_000_000
SHORTFALL_SECONDS = 0.5  # and one frame, against the header's duration, are not yet damage
# Browsers show a frame this long if it asks for next to no time.
SHORTEST_FRAME_MS, DEFAULT_FRAME_MS = 20, 100


class Frame(NamedTuple):
    pixels: Pixels
    time: float | None  # seconds
    bgr: bool = False
    is_page: bool = False  # of a TIFF: it does not follow from the one before


def is_video(path: str) -> bool:
    """Whether it has frames, or pages. By its content; by its name only where that says nothing."""
    start = b""
    if os.path.isfile(path):  # a pipe cannot be read twice
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
            start = file.read(16)
    if ANIMATION_START.match(start):
        return _is_animation(path)
    if TIFF_START.match(start):
        return _has_further_pages(path)
    return not PICTURE_START.match(start) and bool(VIDEO_START.match(start) or has_video_name(path))


def read_frames(
    source: VideoInput, threads: int = 1, bgr: bool = False
) -> Generator[Frame, None, None]:
    """Raises OSError if it cannot be opened, and ImageError at the end if it is damaged."""
    if isinstance(source, int):
        yield from _camera_frames(source)
    elif not isinstance(source, str | os.PathLike):
        yield from (Frame(read_image(i), None, bgr and isinstance(i, np.ndarray)) for i in source)
    elif _is_animation(source):
        yield from _animation_frames(source)
    elif _has_further_pages(source):
        yield from _page_frames(source)
    else:
        with open(source, "rb") as file:
            yield from _container_frames(file, threads)


def _is_animation(path: FilePath) -> bool:
    try:
        with open(path, "rb") as file:
            return bool(getattr(open_picture(file, ANIMATIONS), "is_animated", False))
    except Exception:  # reported when it is read
        return False


def _animation_frames(path: FilePath) -> Iterator[Frame]:
    elapsed_ms = 0
    with open(path, "rb") as file:
        try:
            for picture in ImageSequence.Iterator(open_picture(file, ANIMATIONS)):
                yield Frame(read_image(picture), elapsed_ms / 1000)
                shown_ms = picture.info.get("duration", 0)
                elapsed_ms += shown_ms if shown_ms >= SHORTEST_FRAME_MS else DEFAULT_FRAME_MS
        except Exception as error:  # Pillow's readers raise many types on damaged files
            raise ImageError(f"damaged after {elapsed_ms / 1000:.2f} s: {error}") from error


def _pages(file: IO[bytes]) -> Iterator[Image.Image]:
    """A TIFF's first picture, and those of its others that are neither thumbnails nor masks."""
    for index, page in enumerate(ImageSequence.Iterator(open_picture(file, ["TIFF"]))):
        if (
            index == 0
            or not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & THUMBNAIL_OR_MASK
        ):
            yield page


def _has_further_pages(path: FilePath) -> bool:
    """A second page that is damaged counts, so that reading it gives its error."""
    pages = 0
    try:
        with open(path, "rb") as file:
            for _ in islice(_pages(file), 2):
                pages += 1
    except Exception:  # Pillow's readers raise many types on damaged files
        return pages > 0
    return pages > 1


def _page_frames(path: FilePath) -> Iterator[Frame]:
    with open(path, "rb") as file:
        try:
            for page in _pages(file):
                require_within_limit(page)
                yield Frame(read_image(page), None, is_page=True)
        except Exception as error:
            raise ImageError(f"a page cannot be read: {error}") from error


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


def _container_frames(file: IO[bytes], threads: int) -> Iterator[Frame]:
    import av

    limit = {"max_pixels": str(LARGEST_FRAME_PX)}
    try:
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"} | limit
        container = av.open(file, "r", options=options, metadata_errors="replace")
    except (av.FFmpegError, OSError) as error:
        raise ImageError(
            f"not a video that facekit reads, or cut short: {error.strerror}"
        ) from None
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ImageError("it has no video stream that facekit can decode")
        stream.thread_type, stream.thread_count = "AUTO", min(threads, MOST_DECODING_THREADS)
        aspect, rate = float(stream.sample_aspect_ratio or 1), float(stream.guessed_rate or 25)
        stream.codec_context.options = dict(limit)
        width, height = stream.codec_context.width, stream.codec_context.height
        if width * max(aspect, 1) * height > LARGEST_FRAME_PX:
            raise ImageError(f"its frames are larger than {LARGEST_FRAME_PX // 10**6} megapixels")
        converter = av.video.reformatter.VideoReformatter()
        for index, frame in enumerate(_decoded(container, stream)):
            shown = converter.reformat(
                frame, max(round(frame.width * aspect), 1), format="rgb24", threads=1
            )
            pixels = checked_array(np.rot90(shown.to_ndarray(), round(frame.rotation / 90)))
            yield Frame(pixels, index / rate if frame.time is None else frame.time)


def _decoded(
    container: "av.container.InputContainer", stream: "av.VideoStream"
) -> Iterator["av.VideoFrame"]:
    """Goes on past a bad packet. A cut file ends quietly, so its length is checked."""
    import av

    reached, frames, fault = 0.0, 0, None
    is_avi = container.format.name == "avi"
    # AVI has only the times of its slots, and FFmpeg guesses wrongly for frames out of order.
    uses_slots = is_avi and stream.codec_context.name in ("h264", "hevc")
    slots: deque[int] = deque()
    try:
        for packet in container.demux():
            if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                reached = max(reached, float((start + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            if uses_slots and packet.dts is not None:
                slots.append(packet.dts)
            try:
                for frame in stream.decode(packet):
                    if frame.is_corrupt or packet.is_corrupt:
                        fault = fault or f"damaged at {reached:.2f} s"
                    if slots:
                        frame.pts = slots.popleft()
                    frames += 1
                    yield frame
            except av.FFmpegError as error:
                fault = fault or f"damaged at {reached:.2f} s: {error.strerror}"
    except av.FFmpegError as error:
        fault = fault or f"damaged at {reached:.2f} s: {error.strerror}"
        yield from stream.decode(None)
    declared = (container.duration or 0) / av.time_base
    if is_avi and stream.time_base:  # FFmpeg fits its duration to the file
        declared = float(stream.frames * stream.time_base)
    if reached < declared - SHORTFALL_SECONDS - 1 / (stream.guessed_rate or 1):
        fault = f"cut short at {reached:.2f} s of {declared:.2f}"
    if fault or not frames:
        raise ImageError(fault or "it has no frames")
