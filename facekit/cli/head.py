"""`facekit head`."""

import math
import signal
import time
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from facekit.cli import options
from facekit.cli.exits import RUN_STOPPED, WRONG_CALL, errors_exit_with, require_extra, say

if TYPE_CHECKING:
    from facekit.head import Command, Observation

app = Typer(no_args_is_help=True, help="Describe, simulate and run a robot head.")

HeadFile = Annotated[
    Path | None, Argument(metavar="[HEAD]", help="A head file. Unset, the default head.")
]
FILM_RATE = 30
REPORT_SECONDS = 1


class SceneName(StrEnum):
    CROWD = auto()
    STEP = auto()
    PURSUIT = auto()
    SHAKE = auto()
    SEARCH = auto()


@app.command()
def template() -> None:
    """Print the default head file, to start your own from."""
    from facekit.head.description import DEFAULT_FILE

    print(DEFAULT_FILE.read_text(), end="")


@app.command()
def urdf(file: HeadFile = None) -> None:
    """Check a head file, and print its URDF."""
    from facekit.head import Head

    with errors_exit_with(WRONG_CALL):
        print(Head(file).urdf(), end="")


@app.command()
def simulate(
    file: HeadFile = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The .mp4 file to write.")
    ] = Path("head.mp4"),
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="The gaze error. Unset, a .png beside the video.")
    ] = None,
    scene: Annotated[SceneName, Option(help="What the faces and the base do.")] = SceneName.CROWD,
    photo: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A face to show; may be repeated.")
    ] = None,
    seconds: Annotated[
        float | None, Option(min=0.1, max=3600, metavar="S", help="Unset, the scene's own length.")
    ] = None,
    detector: options.Detector = "dense",
    model: options.Model = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Let the head follow moving photos of faces, and film it. It needs no display."""
    require_extra("robot", "mujoco")
    from facekit.analyzer import Analyzer
    from facekit.head import Head
    from facekit.head.simulation import loop, record, scenes
    from facekit.render.video_writer import video_writer

    with errors_exit_with(WRONG_CALL):
        plot = plot or output.with_suffix(".png")
        if output.suffix.lower() != ".mp4" or plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError("the video must be an .mp4 file, and the plot .png, .svg or .pdf")
        options.prepare_outputs([output, plot], [file, *(photo or [])], overwrite)
        head, chosen, log = Head(file), scenes.SCENES[scene], record.GazeLog()
        analyzer = Analyzer(tasks="attributes", detector=detector, model=model, device=device)
        cards, frames = scenes.face_cards(photo or [], analyzer), 0
    with errors_exit_with(RUN_STOPPED), video_writer(output) as write:
        for moment in loop.simulate(head, chosen, cards, analyzer, seconds or chosen.seconds):
            log.add(moment)
            if moment.seconds * FILM_RATE >= frames:
                write(record.film_frame(head, moment, cards), frames / FILM_RATE)
                frames = math.floor(moment.seconds * FILM_RATE) + 1
        log.plot(plot)
    say(f"wrote {output} and {plot}")
    if math.isnan(first := log.first_on_target):
        print(f"never within {record.ON_TARGET_DEGREES} degrees of a face")
    else:
        mean = log.errors_from(first).mean()
        print(f"on a face after {first:.2f} s; from then on, a mean error of {mean:.2f} degrees")
    _exit_if_stopped(moment.stop_reason)


@app.command()
def run(
    file: Annotated[Path, Argument(metavar="HEAD", help="A head file with servos.")],
    seconds: Annotated[
        float | None, Option(min=0, metavar="S", help="Unset, until Ctrl-C.")
    ] = None,
    detector: options.Detector = "dense",
    model: options.Model = None,
    device: options.Device = "auto",
) -> None:
    """Follow faces with real cameras and Dynamixel servos. They keep their torque afterwards.

    This has never been run on hardware. Begin with narrow limits and low speeds.
    """
    require_extra("robot", "dynamixel_sdk")
    from facekit.analyzer import Analyzer
    from facekit.head import Head
    from facekit.head.robot import run_robot

    signals: list[int] = []
    ending = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    with errors_exit_with(WRONG_CALL):
        head = Head(file)
        analyzer = Analyzer(tasks="attributes", detector=detector, model=model, device=device)
        earlier_handlers = [
            signal.signal(each, lambda number, _: signals.append(number)) for each in ending
        ]
        reporter = _Reporter()
        try:
            fault = run_robot(
                head,
                analyzer,
                lambda: bool(signals) or (seconds is not None and reporter.elapsed >= seconds),
                reporter.report,
                say,
            )
        finally:
            for each, handler in zip(ending, earlier_handlers, strict=True):
                signal.signal(each, handler)
    _exit_if_stopped(fault)


class _Reporter:
    def __init__(self) -> None:
        self.elapsed, self._started, self._due = 0.0, 0.0, 0.0

    def report(self, observation: "Observation", command: "Command") -> None:
        from facekit.render.captions import caption_lines
        from facekit.render.faces import Faces

        self._started = self._started or time.monotonic()
        self.elapsed, frame = (
            time.monotonic() - self._started,
            observation.left or observation.right,
        )
        if self.elapsed >= self._due and frame and isinstance(frame.faces, Faces):
            self._due = self.elapsed + REPORT_SECONDS
            captions = (caption_lines(face)[0] for face in frame.faces)
            say(f"{self.elapsed:6.1f} s  {command.state:9}  {'; '.join(captions)}")


def _exit_if_stopped(reason: str | None) -> None:
    if reason:
        say(f"facekit: the head stopped: {reason}")
        raise Exit(RUN_STOPPED)
