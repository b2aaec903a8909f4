"""What a camera sees of the scene. Cards are flat, so it needs no display and no GPU."""

from collections.abc import Sequence

import cv2
import numpy as np

from facekit.head.calibration import Lens
from facekit.head.kinematics import Doubles
from facekit.head.simulation.scenes import CARD_PX, card_centre
from facekit.media.arrays import Pixels

WALL, LINES = (196, 200, 206), (150, 156, 166)
TO_CAMERA_AXES = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
NEAREST = 0.05  # metres
CARD_CORNERS = np.array([[0, 0, 1], [CARD_PX, 0, 1], [0, CARD_PX, 1], [CARD_PX, CARD_PX, 1]]).T


def _room_lines() -> Doubles:
    """(lines, 2, 3): a round wall's uprights and rings, which show how the view moves."""
    angles, heights = np.meshgrid(np.radians(np.arange(0, 361, 15)), np.arange(-1.2, 2, 0.7))
    grid = np.dstack([3 * np.cos(angles), 3 * np.sin(angles), heights])
    pairs = (grid[:-1], grid[1:]), (grid[:, :-1], grid[:, 1:])
    return np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 3) for pair in pairs])


class View:
    """An ideal camera at a pose in the world."""

    def __init__(self, lens: Lens, pose: Doubles) -> None:
        fx, fy, cx, cy = lens.pinhole
        self.origin, self.focus = pose[:3, 3], fx
        self._matrix = (
            np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ TO_CAMERA_AXES @ pose[:3, :3].T
        )
        self.pixels: Pixels = np.tile(np.array(WALL * lens.width, np.uint8), lens.height).reshape(
            lens.height, -1, 3
        )

    def project(self, points: Doubles) -> Doubles:
        """x, y and depth."""
        seen = (points - self.origin) @ self._matrix.T
        seen[..., :2] /= np.maximum(seen[..., 2:], NEAREST)
        return np.asarray(seen)

    def draw_lines(self, lines: Doubles, colour: tuple[int, int, int], width: int = 1) -> None:
        seen = self.project(lines)
        ends = (16 * seen[(seen[..., 2] > NEAREST).all(axis=1), :, :2]).astype(np.int32)
        cv2.polylines(self.pixels, list(ends), False, colour, width, cv2.LINE_AA, shift=4)

    def draw_scene(self, cards: Sequence[Pixels], poses: Sequence[Doubles]) -> None:
        self.draw_lines(_ROOM, LINES)
        distances = [-np.linalg.norm(card_centre(pose) - self.origin) for pose in poses]
        for index in np.argsort(distances):
            homography = self._matrix @ (poses[index] - np.outer(self.origin, (0, 0, 1)))
            if ((homography @ CARD_CORNERS)[2] > NEAREST).all():
                card, size = cards[index % len(cards)], self.pixels.shape[1::-1]
                cv2.warpPerspective(
                    card, homography, size, self.pixels, borderMode=cv2.BORDER_TRANSPARENT
                )


_ROOM = _room_lines()


class EyeCamera:
    """With its lens's distortion, by OpenCV's model of it."""

    def __init__(self, lens: Lens) -> None:
        self._lens, self._sources = lens, None
        if any(lens.distortion):
            fx, fy, cx, cy = lens.pinhole
            matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
            places = np.indices((lens.width, lens.height), np.float32).T
            ideal = cv2.undistortPoints(
                places.reshape(-1, 1, 2), matrix, np.array(lens.distortion), P=matrix
            )
            self._sources = ideal.reshape(places.shape)

    def shoot(self, pose: Doubles, cards: Sequence[Pixels], poses: Sequence[Doubles]) -> Pixels:
        view = View(self._lens, pose)
        view.draw_scene(cards, poses)
        if self._sources is None:
            return view.pixels
        x, y = cv2.split(self._sources)
        return np.asarray(cv2.remap(view.pixels, x, y, cv2.INTER_LINEAR, borderValue=WALL))
