"""Photos of faces that move about the head, and a base that may shake."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facekit import _core, models
from facekit.analyzer import Analyzer
from facekit.errors import ImageError
from facekit.head.kinematics import Doubles, Head
from facekit.media.arrays import Pixels
from facekit.media.images import read_rgb

FACE_PX, CARD_PX = 96, 216
Place = tuple[float, float, float]  # degrees to the left, degrees up, and metres away


def _wave(seconds: float, size: float, period: float, phase: float = 0) -> float:
    return size * math.sin(math.tau * seconds / period + phase)


@dataclass(frozen=True)
class Scene:
    seconds: float
    places: Callable[[float], list[Place]]  # of the faces, at a time
    shake: Callable[[float], float] = lambda seconds: 0  # the base's yaw in degrees

    def base(self, seconds: float) -> Doubles:
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(np.array([0, 0, math.radians(self.shake(seconds))]))[0]
        return pose

    def base_rate(self, seconds: float) -> tuple[float, float, float]:
        return 0, 0, math.radians(self.shake(seconds + 5e-5) - self.shake(seconds - 5e-5)) / 1e-4


SCENES = {
    "crowd": Scene(
        12,
        lambda t: [
            (28 + _wave(t, 10, 6), _wave(t, 4, 4), 1.0),
            (_wave(t, 4, 5, 1), 8 + _wave(t, 3, 7), 1.4),
            (-28 + _wave(t, 8, 7, 2), -6, 1.1),
        ],
    ),
    "step": Scene(2, lambda t: [(30, 0, 1)]),
    # To and fro at 20 degrees a second.
    "pursuit": Scene(8, lambda t: [(abs((20 * t + 30) % 120 - 60) - 30, 0, 1)]),
    "shake": Scene(4, lambda t: [(0, 0, 1)], lambda t: _wave(t, 10, 1)),
    "search": Scene(6, lambda t: [(-85, 0, 1)] * (t > 0.5)),
}


def face_cards(photos: Sequence[Path], analyzer: Analyzer) -> list[Pixels]:
    """Each photo's largest face, FACE_PX in size, at the centre of a square."""
    cards = []
    for photo in photos or [models.SAMPLE_PHOTO]:
        if not len(faces := analyzer(photo)):
            raise ImageError(f"{photo}: found no face to put in the scene")
        x, y, w, h = faces.boxes[np.argmax(faces.w * faces.h)].tolist()
        side = math.sqrt(w * h) * CARD_PX / FACE_PX
        region = x + (w - side) / 2, y + (h - side) / 2, side, side
        cards.append(_core.resample(read_rgb(photo), region, CARD_PX, CARD_PX)[..., :3].copy())
    return cards


def card_poses(head: Head, places: list[Place]) -> list[Doubles]:
    """3 x 3, from a card's pixels (x, y, 1) to the world. Each card faces the head."""
    size, poses = head.description.size, []
    between_eyes = np.array([size["eye_forward"], 0, size["neck_height"] + size["eye_height"]])
    step = head.description.gaze["face_size"] / FACE_PX
    for left, up, distance in places:
        yaw, pitch = math.radians(left), math.radians(up)
        away = np.array([math.cos(yaw), math.sin(yaw), math.tan(pitch)]) * math.cos(pitch)
        across = np.array([math.sin(yaw), -math.cos(yaw), 0])
        axes = step * np.column_stack([across, np.cross(away, across)])
        corner = between_eyes + distance * away - axes.sum(axis=1) * (CARD_PX - 1) / 2
        poses.append(np.column_stack([axes, corner]))
    return poses


def card_centre(pose: Doubles) -> Doubles:
    return pose @ ((CARD_PX - 1) / 2, (CARD_PX - 1) / 2, 1)
