"""The control loop on real cameras and servos."""

import time
from collections.abc import Callable
from contextlib import closing

from facekit.analyzer import Analyzer
from facekit.head.cameras import Eyes
from facekit.head.gaze import Command, GazeController, GazeState, Observation
from facekit.head.kinematics import Head
from facekit.head.servos import ServoBus, ServoError

MOST_MISSED_READS = 3  # in a row; one garbled packet is no fault
ASKED = "asked to stop"


def run_robot(
    head: Head,
    analyzer: Analyzer,
    should_stop: Callable[[], bool],
    report: Callable[[Observation, Command], None] = lambda observation, command: None,
) -> str | None:
    """Follows faces until asked to stop or a fault, which it returns once the head is at rest.

    A fault before the head has moved raises OSError or ValueError.
    """
    described = head.description
    with closing(ServoBus(described)) as bus, closing(Eyes(described.cameras, analyzer)) as eyes:
        measured = bus.read()
        controller = GazeController(head, measured)
        bus.hold(measured)
        missed, last = 0, time.monotonic()
        while True:
            time.sleep(max(last + described.bus.period - time.monotonic(), 0))
            try:
                measured, missed = bus.read(), 0
            except ServoError as error:
                if (missed := missed + 1) >= MOST_MISSED_READS:
                    controller.stop(str(error))
            if reason := eyes.fault or (should_stop() and ASKED):
                controller.stop(reason)
            now = time.monotonic()
            observation = Observation(measured, eyes.take("left", now), eyes.take("right", now))
            command, last = controller.step(observation, now - last), now
            try:
                bus.write(command.joints)
            except ServoError as error:
                controller.stop(str(error))
            report(observation, command)
            if command.state is GazeState.STOPPED:
                return None if controller.stop_reason == ASKED else controller.stop_reason
