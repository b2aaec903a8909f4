"""A simulation as a film, a plot and a few figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from facekit.atomic import replacing
from facekit.head.calibration import Lens
from facekit.head.description import SIDES
from facekit.head.gaze import GazeState
from facekit.head.kinematics import Doubles, Head
from facekit.head.simulation.loop import Moment
from facekit.head.simulation.rendering import View
from facekit.head.urdf import EYE, SKULL
from facekit.media.arrays import Pixels
from facekit.render.captions import FONT
from facekit.render.drawing import BLACK, WHITE, draw_faces

PANEL = 640, 480
ON_TARGET_DEGREES = 2
DARK, SKIN, RED = (70, 74, 82), (236, 238, 242), (220, 60, 50)


@dataclass
class GazeLog:
    seconds: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    states: list[GazeState] = field(default_factory=list)

    def add(self, moment: Moment) -> None:
        self.seconds.append(moment.seconds)
        self.errors.append(moment.error_degrees)
        self.states.append(moment.command.state)

    @property
    def first_on_target(self) -> float:
        """NaN if it never was."""
        reached = np.array(self.errors) < ON_TARGET_DEGREES
        return self.seconds[reached.argmax()] if reached.any() else math.nan

    def errors_from(self, seconds: float) -> Doubles:
        return np.array(self.errors)[np.array(self.seconds) >= seconds]

    def plot(self, file: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure((9, 4), layout="constrained")
        axes = figure.add_subplot(xlabel="seconds", ylabel="gaze error in degrees")
        axes.plot(self.seconds, self.errors, color="black")
        axes.axhline(ON_TARGET_DEGREES, color="grey", linestyle=":")
        axes.set_yscale("symlog", linthresh=ON_TARGET_DEGREES)
        axes.set_yticks(ticks := [0, 1, 2, 5, 10, 30, 90], map(str, ticks))
        for index, state in enumerate(GazeState):
            if state is not GazeState.PURSUIT and state in self.states:
                during = [each is state for each in self.states]
                style = {"color": f"C{index}", "alpha": 0.3, "linewidth": 0, "label": state}
                axes.fill_between(self.seconds, 0, 90, during, step="post", **style)  # type: ignore[arg-type]
        axes.set_ylim(0, 90)
        axes.legend(loc="upper right")
        with replacing(file) as partial:
            figure.savefig(partial, format=file.suffix[1:], dpi=110)


def film_frame(head: Head, moment: Moment, cards: Sequence[Pixels]) -> Pixels:
    """Above, each eye's view; below, the head from the front, and the scene from behind it."""
    size = head.description.size
    skull = np.array([0, 0, size["neck_height"] + 0.8 * size["eye_height"]])
    panels = [_eye_panel(moment, side) for side in SIDES]
    for origin, goal, degrees in (
        ((0.7, 0.1, 0.1), (0, 0, -0.03), 40),
        ((-0.9, 0, 0.6), (0.7, 0, 0), 70),
    ):
        view = View(
            Lens.ideal(*PANEL, math.radians(degrees)), _looking(skull + origin, skull + goal)
        )
        view.draw_scene(cards, moment.cards if origin[0] < 0 else [])
        _draw_head(view, moment, size)
        panels.append(view.pixels)
    _caption(panels[2], f"{moment.seconds:.2f} s  {moment.command.state}")
    if moment.cards:
        _caption(panels[3], f"error {moment.error_degrees:.1f} degrees")
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])


def _eye_panel(moment: Moment, side: str) -> Pixels:
    panel = np.zeros((*PANEL[::-1], 3), np.uint8)
    if shot := moment.shots.get(side):
        drawn = draw_faces(shot.pixels, shot.faces)
        scale = min(np.divide(PANEL, drawn.shape[1::-1]))
        drawn = np.asarray(
            cv2.resize(drawn, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
        height, width = drawn.shape[:2]
        cv2.drawMarker(drawn, (width // 2, height // 2), RED, cv2.MARKER_CROSS, 14)
        panel[:height, :width] = drawn
        _caption(panel, f"{side} eye")
    return panel


def _caption(panel: Pixels, text: str) -> None:
    cv2.putText(panel, text, (10, 24), FONT, 0.6, BLACK, 1, cv2.LINE_AA)


def _looking(origin: Doubles, goal: Doubles) -> Doubles:
    forward = (goal - origin) / np.linalg.norm(goal - origin)
    left = np.cross((0, 0, 1), forward) / math.hypot(*forward[:2])
    return np.column_stack([forward, left, np.cross(forward, left), origin])


def _draw_head(view: View, moment: Moment, size: dict[str, float]) -> None:
    def on(part: str, *points: tuple[float, float, float]) -> Doubles:
        pose = moment.poses[part]
        return np.asarray(np.array(points) @ pose[:3, :3].T + pose[:3, 3])

    height = size["eye_height"]
    centre, nose = on("skull", (0, 0, 0.8 * height), (SKULL[1], 0, 0.65 * height))
    neck = np.array([(0, 0, 0), moment.poses["skull"][:3, 3], centre])
    view.draw_lines(np.array([neck[:2], neck[1:]]), DARK, 10)
    balls = [(centre, SKULL[1], SKIN), (nose, 0.008, DARK)]
    for side in moment.shots:
        eye, pupil, far = on(side, (0, 0, 0), (0.8 * EYE[1], 0, 0), (1.2, 0, 0))
        balls += [(eye, EYE[1], WHITE), (pupil, 0.4 * EYE[1], BLACK)]
        if view.origin[0] < 0:
            view.draw_lines(np.array([[eye, far]]), RED)
    for point, radius, colour in sorted(balls, key=lambda ball: -view.project(ball[0])[2]):
        x, y, depth = view.project(point)
        circle = (round(16 * x), round(16 * y)), round(16 * radius * view.focus / depth)
        cv2.circle(view.pixels, *circle, colour, -1, cv2.LINE_AA, 4)
        cv2.circle(view.pixels, *circle, DARK, 1, cv2.LINE_AA, 4)
