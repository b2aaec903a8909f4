"""Training pictures: grids of tiles, each showing one face or one piece of background.

A mosaic holds several times as many faces as a plain crop of the same cost. Faces that the
network misses and places where it raises false alarms come back more often.
"""

import math
from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from facekit.faces import Floats
from facekit.media.arrays import Pixels
from facekit.train import augment
from facekit.train.detector.networks import CELL_PX
from facekit.train.detector.photos import Photo, mapped_sizes
from facekit.train.detector.targets import FADE_SIZES_PX, PRESENCE, WEIGHT, cell_targets

SIDE_PX = 240
# Tiles along a side, how often, and the sizes of face that such a tile suits.
GRIDS = ((5, 0.28, (6, 22)), (3, 0.36, (9, 46)), (2, 0.29, (24, 92)), (1, 0.07, (8, 100)))
# Of the tiles; the rest are random background.
FACE_SHARE, FALSE_ALARM_SHARE, BOOTSTRAPPED_SHARE = 0.62, 0.14, 0.1
INCOMPLETE_SHARE = 0.3  # of the faces; those from incomplete photos are mostly easy portraits
TURNED_SHARE = 0.16  # of the tiles, which lie at any angle
LEAST_FACE_PX, LEAST_TURNED_FACE_PX = 8, 18
FALSE_ALARM_SCORE = 0.42
LEAST_DIFFICULTY = 0.2


@dataclass(frozen=True)
class Spot:
    """A point of a photo, and the scale at which to show it."""

    photo: Photo
    x: float
    y: float
    scale: float
    face: int | None = None  # index among the sampler's faces
    repeated: bool = False  # a false alarm that came back
    degrees: float = 0  # clockwise


@dataclass(frozen=True)
class Tile:
    spot: Spot
    to_mosaic: NDArray[np.float64]  # (2, 3) from the photo's pixels


@dataclass(frozen=True)
class Mosaic:
    pixels: Pixels
    targets: Floats
    tiles: list[Tile]  # in row order


class MosaicSampler:
    def __init__(self, photos: list[Photo]) -> None:
        self._backgrounds = [photo for photo in photos if not photo.incomplete]
        self._faces = [
            (photo, box)
            for photo in photos
            for box in photo.boxes[photo.sure & (photo.face_sizes >= LEAST_FACE_PX)]
        ]
        if not self._faces:
            raise ValueError(f"the training sets have no face of {LEAST_FACE_PX} pixels or more")
        self._sizes = np.array([math.sqrt(box[2] * box[3]) for _, box in self._faces])
        self._cumulative_shares = np.cumsum(self._face_shares())
        self._difficulty = np.ones(len(self._faces))
        self._false_alarms: deque[Spot] = deque(maxlen=40_000)
        self.bootstrapped: deque[Spot] = deque(maxlen=10_000)  # for the trainer to fill

    def draw(self, rng: np.random.Generator) -> Mosaic:
        grid, _, face_sizes = GRIDS[rng.choice(len(GRIDS), p=[share for _, share, _ in GRIDS])]
        side = SIDE_PX // grid
        pixels = np.empty((SIDE_PX, SIDE_PX, 3), np.uint8)
        tiles, boxes, sure = [], [], []
        for top in range(0, SIDE_PX, side):
            for left in range(0, SIDE_PX, side):
                spot = self._spot(face_sizes, rng)
                transform = _placement(spot, side, rng)
                pixels[top : top + side, left : left + side] = _render(spot, transform, side, rng)
                tile_boxes, tile_sure = _visible_faces(spot.photo, transform, side)
                tile_boxes[:, :2] += left, top
                transform[:, 2] += left, top
                tiles.append(Tile(spot, transform))
                boxes.append(tile_boxes)
                sure.append(tile_sure)
        if rng.random() < 0.1:
            pixels = augment.add_noise(pixels, rng)
        if rng.random() < 0.15:
            pixels = augment.recompress(pixels, rng)
        targets = cell_targets(np.vstack(boxes), np.hstack(sure), SIDE_PX // CELL_PX)
        return Mosaic(pixels, targets, tiles)

    def learn(self, mosaic: Mosaic, scores: Floats) -> None:
        """Note the faces and the background that the network's cell scores got wrong."""
        counted = mosaic.targets[..., WEIGHT] > 0
        near_face = cv2.dilate(mosaic.targets[..., PRESENCE] + ~counted, np.ones((3, 3))) > 0
        alarms = np.where(near_face, 0, scores)
        grid = math.isqrt(len(mosaic.tiles))
        edges = np.linspace(0, len(scores), grid + 1).round().astype(int)
        for index, tile in enumerate(mosaic.tiles):
            spot = tile.spot
            if spot.face is not None:
                column, row = (tile.to_mosaic @ (spot.x, spot.y, 1) // CELL_PX).astype(int)
                inside = min(row, column) >= 0 and max(row, column) < len(scores)
                if inside and mosaic.targets[row, column, PRESENCE] > 0.9:
                    missed = np.clip(2 * (0.8 - scores[row, column]), LEAST_DIFFICULTY, 1)
                    self._difficulty[spot.face] += 0.5 * (missed - self._difficulty[spot.face])
            # An alarm that persists may be an unlabelled face too.
            if spot.photo.incomplete or spot.repeated:
                continue
            row, column = divmod(index, grid)
            part = alarms[edges[row] : edges[row + 1], edges[column] : edges[column + 1]]
            if part.max() > FALSE_ALARM_SCORE:
                down, across = divmod(int(part.argmax()), part.shape[1])
                cell = np.array([edges[column] + across, edges[row] + down])
                x, y = cv2.invertAffineTransform(tile.to_mosaic) @ (*(cell + 0.5) * CELL_PX, 1)
                self._false_alarms.append(replace(spot, x=x, y=y, face=None, repeated=True))

    def _face_shares(self) -> NDArray[np.float64]:
        """Crowds of tiny faces would otherwise drown everything else."""
        crowding = np.array([len(photo.boxes) for photo, _ in self._faces])
        shares: NDArray[np.float64] = np.minimum(self._sizes / 28, 1) ** 1.5 * crowding**-0.25
        incomplete = np.array([photo.incomplete for photo, _ in self._faces])
        for group, share in (incomplete, INCOMPLETE_SHARE), (~incomplete, 1 - INCOMPLETE_SHARE):
            if group.any():
                shares[group] *= share / shares[group].sum()
        return shares

    def _spot(self, face_sizes: tuple[int, int], rng: np.random.Generator) -> Spot:
        kind = rng.random()
        if kind < FACE_SHARE or not self._backgrounds:
            return self._face_spot(face_sizes, rng)
        alarms = self._false_alarms if kind < FACE_SHARE + FALSE_ALARM_SHARE else self.bootstrapped
        if kind < FACE_SHARE + FALSE_ALARM_SHARE + BOOTSTRAPPED_SHARE and len(alarms) > 300:
            alarm = alarms[int(rng.integers(len(alarms)))]
            return replace(alarm, scale=alarm.scale * rng.uniform(0.85, 1.18))
        photo = self._backgrounds[rng.integers(len(self._backgrounds))]
        height, width = photo.octaves[0].shape[:2]
        x, y, zoom = rng.uniform(0.1, 0.9, 3)
        return Spot(photo, x * width, y * height, 1.5 * 0.1**zoom, degrees=_random_turn(rng))

    def _face_spot(self, face_sizes: tuple[int, int], rng: np.random.Generator) -> Spot:
        size = math.exp(rng.uniform(*np.log(face_sizes)))
        for _ in range(50):
            pick, chance = rng.random(2)
            face = int(self._cumulative_shares.searchsorted(pick * self._cumulative_shares[-1]))
            if size < 1.4 * self._sizes[face] and chance < self._difficulty[face]:
                break
        photo, (x, y, w, h) = self._faces[face]
        if rng.random() < 0.03:  # part of a face too large for this level is not a face
            dx, dy = rng.uniform(-0.4, 0.4, 2)
            scale = min(2.5, rng.uniform(110, 400) / self._sizes[face])
            return Spot(photo, x + dx * w, y + dy * h, scale)
        degrees = _random_turn(rng) if size >= LEAST_TURNED_FACE_PX else 0
        return Spot(photo, x, y, size / self._sizes[face], face, degrees=degrees)


def _random_turn(rng: np.random.Generator) -> float:
    return rng.uniform(-180, 180) if rng.random() < TURNED_SHARE else 0


def _placement(spot: Spot, side: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """A random affine map that brings the spot somewhere near the middle of a tile."""
    mirror, tilted, stretch, turn, dx, dy, off_centre = rng.uniform(-1, 1, 7)
    angle = math.radians(spot.degrees * np.sign(mirror) + turn * (40 if tilted > 0.8 else 10))
    scale_x = math.copysign(spot.scale * 1.08**stretch, mirror)
    scale_y = spot.scale / 1.08**stretch
    cos, sin = math.cos(angle), math.sin(angle)
    a, b, c, d = cos * scale_x, -sin * scale_y, sin * scale_x, cos * scale_y
    reach = side * (0.45 if off_centre > 0.8 else 0.16)
    x, y = side / 2 + dx * reach, side / 2 + dy * reach
    return np.array([[a, b, x - a * spot.x - b * spot.y], [c, d, y - c * spot.x - d * spot.y]])


def _render(
    spot: Spot, transform: NDArray[np.float64], side: int, rng: np.random.Generator
) -> Pixels:
    tile = spot.photo.warped(transform, spot.scale, side)
    if rng.random() < 0.08:
        tile = augment.blur(tile, rng.uniform(0.5, 0.4 + min(side, 120) / 80))
    return augment.relight(tile, rng) if rng.random() < 0.7 else tile


def _visible_faces(
    photo: Photo, transform: NDArray[np.float64], side: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """The photo's boxes cut to the tile. A face that is mostly outside is unsure."""
    if not len(photo.boxes):
        return photo.boxes, photo.sure
    centres = photo.boxes[:, :2] @ transform[:, :2].T + transform[:, 2]
    halves = mapped_sizes(photo.boxes[:, 2:], transform) / 2
    low, high = np.maximum(centres - halves, 0), np.minimum(centres + halves, side)
    visible = np.maximum(high - low, 0).prod(axis=1) / (4 * halves.prod(axis=1))
    too_large = halves.prod(axis=1) > (FADE_SIZES_PX[-1] / 2) ** 2
    kept = (visible > 0.1) & ~too_large
    boxes = np.hstack([(low + high) / 2, high - low])[kept].astype(np.float32)
    return boxes, (photo.sure & (visible > 0.45))[kept]
