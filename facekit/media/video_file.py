"""A video in a container, through PyAV."""

import struct
from collections import deque
from collections.abc import Iterator
from typing import IO, cast

import av

from facekit.errors import ImageError
from facekit.media.arrays import Pixels, checked_array
from facekit.media.frame import Frame
from facekit.media.orientation import Orientation

# Listed, since FFmpeg also follows playlists, to other files and to the network.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,mxf"
MOST_DECODING_THREADS = 8  # each holds frames
LARGEST_FRAME_PX = 70_000_000
SHORTFALL_SECONDS = 0.5  # and one frame, against the header's duration, are not yet damage
DEFAULT_RATE = 25
JOIN_SECONDS = 0.2  # before a join, in which the demuxer takes whole packets for broken ones
# An MPEG program stream lists no streams. FFmpeg holds in memory all that it reads to find them.
PROGRAM_STREAM_START = b"\0\0\1\xba"
LONG_PROBE = {"probesize": str(64 << 20), "analyzeduration": str(3600 * av.time_base)}
LATE_STREAM = "a stream starts too late to be copied, and may be sound; remux it as .mkv"


class VideoFile:
    """Raises ImageError if the file holds no video that facekit reads."""

    def __init__(self, file: IO[bytes], threads: int, finds_late_sound: bool = False) -> None:
        limit = {"max_pixels": str(LARGEST_FRAME_PX)}
        try:
            options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"} | limit
            if finds_late_sound:
                options |= LONG_PROBE if file.read(4) == PROGRAM_STREAM_START else {}
                file.seek(0)
            self.container = av.open(file, "r", options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError) as error:
            raise ImageError(
                f"not a video that facekit reads, or cut short: {error.strerror}"
            ) from None
        try:
            self.stream = self._video_stream()
            sounds = (sound.codec_context for sound in self.container.streams.audio)
            if finds_late_sound and any(sound and not sound.sample_rate for sound in sounds):
                raise ImageError(LATE_STREAM)
        except ImageError:
            self.close()
            raise
        self.stream.thread_type = "AUTO"
        self.stream.thread_count = min(threads, MOST_DECODING_THREADS)
        self.stream.codec_context.options = dict(limit)
        self.rate = self.stream.guessed_rate or DEFAULT_RATE
        # Where the sound's packets go as they are met, if anyone wants them.
        self.sound: deque[av.Packet[av.stream.Stream]] | None = None

    def close(self) -> None:
        self.container.close()

    def frames(self) -> Iterator[Frame]:
        """Raises ImageError at the end if the file is damaged."""
        aspect = float(self.stream.sample_aspect_ratio or 1)
        converter, clock = av.video.reformatter.VideoReformatter(), _Clock(float(1 / self.rate))
        for frame in self._decoded():
            width = max(round(frame.width * aspect), 1)
            stored = converter.reformat(frame, width, format="rgb24", threads=1).to_ndarray()
            pixels = checked_array(orientation_of(frame).shown(cast(Pixels, stored)))
            yield Frame(pixels, clock.time_of(frame.time), decoded=frame)

    def _video_stream(self) -> av.VideoStream:
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ImageError("it has no video stream that facekit can decode")
        if stream.disposition & av.stream.Disposition.attached_pic:
            raise ImageError("it has no video stream, only cover art")
        stretch = max(stream.sample_aspect_ratio or 1, 1)
        if stream.codec_context.width * stretch * stream.codec_context.height > LARGEST_FRAME_PX:
            raise ImageError(f"its frames are larger than {LARGEST_FRAME_PX // 10**6} megapixels")
        return stream

    def _packets(self) -> Iterator["av.Packet[av.stream.Stream]"]:
        try:
            yield from self.container.demux()
        except IndexError:  # PyAV's, at the very end, if a stream began in mid-file
            if self.sound is not None:
                raise ImageError(LATE_STREAM) from None

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """Goes on past a bad packet. A cut file ends quietly, so its length is checked."""
        stream, reached, frames, fault = self.stream, 0.0, 0, None
        # AVI has only the times of its slots, and FFmpeg guesses wrongly for frames out of order.
        uses_slots = self._is_avi and stream.codec_context.name in ("h264", "hevc")
        slots: deque[int] = deque()
        now = 0.0
        broken_at: float | None = None  # of a packet that a join may yet explain
        try:
            for packet in self._packets():
                if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = (start + (packet.duration or 0)) * packet.time_base
                    reached = max(reached, float(end))
                if self.sound is not None and packet.stream.type == "audio" and packet.size:
                    self.sound.append(packet)
                if packet.stream is not stream:
                    continue
                if packet.dts is not None:
                    now = float(packet.dts * packet.time_base)
                    if broken_at is not None and now < broken_at - SHORTFALL_SECONDS:
                        broken_at = None
                    elif broken_at is not None and now > broken_at + JOIN_SECONDS:
                        fault = fault or f"damaged at {broken_at:.2f} s"
                if packet.is_corrupt and broken_at is None:
                    broken_at = now
                if uses_slots and packet.dts is not None:
                    slots.append(packet.dts)
                try:
                    for frame in stream.decode(packet):
                        if frame.is_corrupt:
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
        if broken_at is not None:
            fault = fault or f"damaged at {broken_at:.2f} s"
        if reached < (declared := self._declared_end()) - SHORTFALL_SECONDS - 1 / self.rate:
            fault = f"cut short at {reached:.2f} s of {declared:.2f}"
        if fault or not frames:
            raise ImageError(fault or "it has no frames")

    @property
    def _is_avi(self) -> bool:
        return self.container.format.name == "avi"

    def _declared_end(self) -> float:
        container, stream = self.container, self.stream
        if self._is_avi and stream.time_base:  # FFmpeg fits its duration to the file
            return float(stream.frames * stream.time_base)
        duration = (container.duration or 0) / av.time_base
        if container.format.name.startswith("mov") and stream.duration and stream.time_base:
            # There a stream's duration counts from its own start.
            return max(
                duration, float(((stream.start_time or 0) + stream.duration) * stream.time_base)
            )
        return duration


class _Clock:
    """The container's own times, running on where a joined recording starts them again."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds, self._offset, self._last = frame_seconds, 0.0, -frame_seconds
        self._has_begun = False

    def time_of(self, own: float | None) -> float:
        following = self._last + self._frame_seconds
        if (
            own is not None
            and self._has_begun
            and own + self._offset < self._last - SHORTFALL_SECONDS
        ):
            self._offset = following - own
        self._last, self._has_begun = following if own is None else own + self._offset, True
        return self._last


def display_matrix(frame: av.VideoFrame) -> tuple[int, ...] | None:
    data = frame.side_data.get("DISPLAYMATRIX")
    return None if data is None else struct.unpack("9i", bytes(data))


def orientation_of(frame: av.VideoFrame) -> Orientation:
    matrix = display_matrix(frame)
    return Orientation.from_display_matrix(matrix) if matrix else Orientation()
