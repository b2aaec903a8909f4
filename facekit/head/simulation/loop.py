"""Cameras, analysis, control and servos, each at its own rate, in simulated time."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facekit.analyzer import Analyzer
from facekit.head.gaze import CameraFrame, Command, GazeController, Observation
from facekit.head.kinematics import Doubles, Head
from facekit.head.simulation.body import TIME_STEP, Body
from facekit.head.simulation.rendering import EyeCamera
from facekit.head.simulation.scenes import Scene, card_centre, card_poses
from facekit.media.arrays import Pixels
from facekit.render.faces import Faces


@dataclass(frozen=True)
class Shot:
    seconds: float
    pixels: Pixels
    faces: Faces


@dataclass(frozen=True)
class Moment:
    """The truth at one control step."""

    seconds: float
    poses: dict[str, Doubles]  # of the skull and each eye, in the world
    cards: list[Doubles]
    shots: dict[str, Shot]  # each camera's latest
    command: Command
    stop_reason: str | None

    @property
    def error_degrees(self) -> float:
        """From the centre of the worse camera's view to the face that is nearest it."""
        errors = []
        for card in self.cards:
            offsets = [np.linalg.solve(self.poses[s], [*card_centre(card), 1]) for s in self.shots]
            errors.append(max(math.atan2(math.hypot(y, z), x) for x, y, z, _ in offsets))
        return math.degrees(min(errors, default=math.nan))


def simulate(
    head: Head, scene: Scene, cards: Sequence[Pixels], analyzer: Analyzer, seconds: float
) -> Iterator[Moment]:
    """The analysis takes no simulated time; a camera's `latency` stands for all of the delay."""
    body, cameras = Body(head), head.description.cameras
    controller = GazeController(head, body.joints)
    lenses = {side: EyeCamera(camera.lens) for side, camera in cameras.items()}
    ticks_a_step = max(round(head.description.bus.period / TIME_STEP), 1)
    on_the_way: dict[str, deque[Shot]] = {side: deque() for side in cameras}
    latest: dict[str, Shot] = {}
    taken = dict.fromkeys(cameras, 0)

    def poses_at(now: float) -> dict[str, Doubles]:
        return {name: scene.base(now) @ pose for name, pose in body.poses().items()}

    for tick in range(round(seconds / TIME_STEP) + 1):
        now = tick * TIME_STEP
        for side, camera in cameras.items():
            if now * camera.rate >= taken[side]:
                places = card_poses(head, scene.places(now))
                pixels = lenses[side].shoot(poses_at(now)[side], cards, places)
                latest[side] = Shot(now, pixels, analyzer(pixels))
                on_the_way[side].append(latest[side])
                taken[side] += 1
        if tick % ticks_a_step == 0:
            frames = {}
            for side, shots in on_the_way.items():
                while shots and (age := now - shots[0].seconds) >= cameras[side].latency:
                    frames[side] = CameraFrame(shots.popleft().faces, age)
            seen = Observation(
                body.joints, frames.get("left"), frames.get("right"), scene.base_rate(now)
            )
            command = controller.step(seen, ticks_a_step * TIME_STEP)
            places = card_poses(head, scene.places(now))
            yield Moment(now, poses_at(now), places, dict(latest), command, controller.stop_reason)
        body.advance(command.joints, 1)
