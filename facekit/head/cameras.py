"""The eyes' real cameras, read and analysed on threads of their own."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Thread

import cv2

from facekit.analyzer import Analyzer
from facekit.head.description import Camera
from facekit.head.gaze import CameraFrame
from facekit.media.arrays import Pixels, checked_array
from facekit.render.faces import Faces

START_SECONDS = 10


@dataclass(frozen=True)
class _Shot:
    pixels: Pixels
    exposed_at: float


class Eyes:
    """Only the newest frames are analysed, so a slow model costs frames and adds no backlog."""

    def __init__(self, cameras: dict[str, Camera], analyzer: Analyzer) -> None:
        self.fault: str | None = None
        self._analyzer, self._closed, self._fresh = analyzer, Event(), Event()
        self._shots: dict[str, _Shot] = {}
        self._seen: dict[str, tuple[Faces, float]] = {}
        self._threads = [Thread(target=self._guarded, args=[self._analyse], daemon=True)]
        self._threads += (
            Thread(target=self._guarded, args=[self._capture, *each], daemon=True)
            for each in cameras.items()
        )
        for thread in self._threads:
            thread.start()
        deadline = time.monotonic() + START_SECONDS
        while (waited := cameras.keys() - self._seen.keys()) and not self.fault:
            if time.monotonic() > deadline:
                self.fault = f"the {min(waited)} camera gave no frame in {START_SECONDS} s"
            time.sleep(0.005)
        if self.fault:
            self.close()
            raise OSError(self.fault)

    def take(self, side: str, now: float) -> CameraFrame | None:
        """What that camera has seen since the last call, by `time.monotonic`."""
        seen = self._seen.pop(side, None)
        return seen and CameraFrame(seen[0], max(now - seen[1], 0))

    def close(self) -> None:
        self._closed.set()
        self._fresh.set()
        for thread in self._threads:
            thread.join(1)  # a camera that has gone may never return from its read

    def _guarded(self, work: Callable[..., None], *arguments: object) -> None:
        try:
            work(*arguments)
        except Exception as error:  # whatever it is, the head must stop and say so
            self.fault = self.fault or str(error) or repr(error)

    def _capture(self, side: str, camera: Camera) -> None:
        capture, size = cv2.VideoCapture(camera.device), (camera.lens.width, camera.lens.height)
        try:
            if not capture.isOpened():
                raise OSError(f"cannot open the {side} camera, {camera.device}")
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
            capture.set(cv2.CAP_PROP_FPS, camera.rate)
            while not self._closed.is_set():
                worked, pixels = capture.read()
                if not worked:
                    raise OSError(f"the {side} camera stopped giving frames")
                if (given := pixels.shape[1::-1]) != size:
                    raise OSError(f"`cameras.{side}.resolution` is {size}, but it gives {given}")
                self._shots[side] = _Shot(checked_array(pixels), time.monotonic() - camera.latency)
                self._fresh.set()
        finally:
            capture.release()

    def _analyse(self) -> None:
        while self._fresh.wait() and not self._closed.is_set():
            self._fresh.clear()
            shots = {side: self._shots.pop(side) for side in list(self._shots)}
            self._seen |= {
                side: (self._analyzer(shot.pixels, channels="bgr"), shot.exposed_at)
                for side, shot in shots.items()
            }
