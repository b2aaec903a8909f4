"""The control loop on real cameras and servos."""

import os
import shlex
import statistics
import time
from collections.abc import Callable
from contextlib import closing

from facekit.analyzer import Analyzer
from facekit.head.cameras import Eyes
from facekit.head.description import Bus
from facekit.head.gaze import Command, GazeController, GazeState, Observation
from facekit.head.kinematics import Head
from facekit.head.servos import ServoBus, ServoError

MOST_MISSED_READS = 3  # in a row; one garbled packet is no fault
TIMED_READS = 5
ASKED = "asked to stop"


def run_robot(
    head: Head,
    analyzer: Analyzer,
    should_stop: Callable[[], bool],
    report: Callable[[Observation, Command], None] = lambda observation, command: None,
    warn: Callable[[str], None] = lambda message: None,
) -> str | None:
    """Follows faces until asked to stop or a fault, which it returns once the head is at rest.

    A fault before the head has moved raises OSError or ValueError.
    """
    described = head.description
    with closing(ServoBus(described)) as bus, closing(Eyes(described.cameras, analyzer)) as eyes:
        period = _achievable_period(bus, described.bus, warn)
        measured = bus.read()
        controller = GazeController(head, measured)
        bus.hold(measured)
        missed, started = 0, time.monotonic()
        last = started
        while True:
            time.sleep(max(started + period - time.monotonic(), 0))
            started = time.monotonic()  # the period includes the read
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


def _achievable_period(bus: ServoBus, settings: Bus, warn: Callable[[str], None]) -> float:
    """The file's period, unless a read of the servos takes longer."""
    seconds = []
    for _ in range(TIMED_READS):
        started = time.monotonic()
        bus.read()
        seconds.append(time.monotonic() - started)
    if (read := statistics.median(seconds)) <= settings.period:
        return settings.period
    device = os.path.basename(os.path.realpath(settings.port))
    timer = shlex.quote(f"/sys/bus/usb-serial/devices/{device}/latency_timer")
    warn(
        f"reading the servos takes {1000 * read:.0f} ms, so that is the period, in place of "
        f"{1000 * settings.period:.0f} ms. A USB adapter's latency timer is 16 ms by default; "
        f"lower it with `echo 1 | sudo tee {timer}`"
    )
    return read
