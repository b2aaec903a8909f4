"""From faces in the cameras to positions for the servos, one step at a time."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facekit import _core
from facekit.faces import Floats
from facekit.head.kinematics import Doubles, Head, row_of
from facekit.render.faces import Faces


class GazeState(StrEnum):
    SEARCHING = auto()
    SACCADE = auto()
    PURSUIT = auto()
    STOPPING = auto()
    STOPPED = auto()


_STATES = list(GazeState)


class CameraFrame(NamedTuple):
    faces: Faces | ArrayLike  # or their (N, 4) boxes
    age: float  # seconds since it was exposed


@dataclass(frozen=True)
class Observation:
    joints: ArrayLike  # as measured now
    left: CameraFrame | None = None  # only when it is new, with or without faces
    right: CameraFrame | None = None
    base_rate: ArrayLike = (0, 0, 0)  # a gyroscope's, in radians a second about the base's axes


class Command(NamedTuple):
    joints: Doubles  # within the limits, and no further from the last than the speeds allow
    state: GazeState
    target: Doubles | None  # the face being followed, in the base's frame


class GazeController:
    """Starts from the measured joints, which must be within two degrees of their limits.

    A fault brings the head to rest, and it stays there. To go on, make a new controller.
    """

    def __init__(self, head: Head, measured: ArrayLike) -> None:
        self._core = _core.GazeController(head.core, row_of(measured, 9))

    def step(self, observation: Observation, dt: float) -> Command:
        """`dt` seconds have passed since the last step."""
        frames = [
            frame and (frame.age, _boxes(frame.faces))
            for frame in (observation.left, observation.right)
        ]
        joints, state, target = self._core.step(
            row_of(observation.joints, 9), row_of(observation.base_rate, 3), frames, dt
        )
        return Command(joints, _STATES[state], None if target is None else np.array(target))

    def stop(self, reason: str) -> None:
        """For a fault that only the host can see. Keep stepping until the state is `stopped`."""
        self._core.stop(reason)

    @property
    def stop_reason(self) -> str | None:
        return self._core.stop_reason() or None


def _boxes(faces: Faces | ArrayLike) -> Floats:
    return np.asarray(faces.boxes if isinstance(faces, Faces) else faces, np.float32).reshape(-1, 4)
