"""Dynamixel servos of the X and MX series, on Protocol 2.0, through their maker's SDK."""

import math
import struct
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dynamixel_sdk as sdk
import numpy as np

from facekit.head.description import TICKS_A_TURN, Description, Joint, Servo
from facekit.head.kinematics import Doubles

# The control table: each item's address and format.
MODEL, DRIVE_MODE, OPERATING_MODE = (0, "<H"), (10, "B"), (11, "B")
MOST_POSITION, LEAST_POSITION = (48, "<i"), (52, "<i")
TORQUE, WATCHDOG, PROFILE_SPEED = (64, "B"), (98, "B"), (112, "<i")
GOAL, POSITION = (116, "<i"), (132, "<i")

KNOWN_MODELS = (*range(1000, 1300), 1310, 30, 311, 321)  # others have another table
POSITION_MODE, TIME_BASED_PROFILE = 3, 0x04
TICKS_A_SECOND_PER_UNIT = 0.229 / 60 * TICKS_A_TURN
WATCHDOG_UNITS = 25  # of 20 ms: a servo that hears nothing for this long stops by itself


class ServoError(OSError):
    """A servo that does not answer, or that reports a fault."""


class ServoBus:
    """Opening it moves nothing. A locked joint without a servo reads as its angle."""

    def __init__(self, head: Description) -> None:
        for joint in head.joints:
            if not (joint.servo or joint.locked):
                raise ValueError(f"`joints.{joint.name}` needs a `servo`, or `locked = true`")
        self._joints = head.joints
        self._driven = {at: (j, j.servo) for at, j in enumerate(head.joints) if j.servo}
        self._port, self._packets = sdk.PortHandler(head.bus.port), sdk.PacketHandler(2.0)
        with self._port_errors():
            self._port.setBaudRate(head.bus.baud)  # which opens it
        try:
            for joint, servo in self._driven.values():
                self._check(joint, servo)
        except BaseException:
            self._port.closePort()
            raise

    def read(self) -> Doubles:
        angles = np.array([joint.lower for joint in self._joints])
        ids = [servo.id for _, servo in self._driven.values()]
        with self._port_errors():
            self._packets.syncReadTx(self._port, POSITION[0], 4, ids, len(ids), False)
            for at, (joint, servo) in self._driven.items():
                ticks = self._value(joint, POSITION, *self._packets.readRx(self._port, servo.id, 4))
                # Without torque a servo counts whole turns, which it forgets once it has torque.
                angles[at] = (ticks % TICKS_A_TURN - servo.zero) / servo.ticks_per_radian
        return angles

    def hold(self, angles: Doubles) -> None:
        """Turns the torque on. The goal is set first, so that none from before is sought."""
        for at, (joint, servo) in self._driven.items():
            speed = joint.speed * abs(servo.ticks_per_radian) / TICKS_A_SECOND_PER_UNIT
            self._set(joint, servo, WATCHDOG, 0)  # a tripped one refuses goals
            self._set(joint, servo, PROFILE_SPEED, min(max(int(speed), 1), 32767))  # 0 is unlimited
            self._set(joint, servo, GOAL, _goal(joint, servo, angles[at]))
            self._set(joint, servo, TORQUE, 1)
        for joint, servo in self._driven.values():
            self._set(joint, servo, WATCHDOG, WATCHDOG_UNITS)

    def write(self, angles: Doubles) -> None:
        data = b"".join(
            struct.pack("<Bi", servo.id, _goal(joint, servo, angles[at]))
            for at, (joint, servo) in self._driven.items()
        )
        with self._port_errors():
            self._packets.syncWriteTxOnly(self._port, GOAL[0], 4, list(data), len(data))

    def close(self) -> None:
        """The torque stays on, or the head would fall."""
        data = [byte for _, servo in self._driven.values() for byte in (servo.id, 0)]
        with suppress(ServoError), self._port_errors():
            self._packets.syncWriteTxOnly(self._port, WATCHDOG[0], 1, data, len(data))
        self._port.closePort()

    def _check(self, joint: Joint, servo: Servo) -> None:
        def get(item: tuple[int, str]) -> int:
            with self._port_errors():
                size = struct.calcsize(item[1])
                answer = self._packets.readTxRx(self._port, servo.id, item[0], size)
            return self._value(joint, item, *answer)

        name = _name(joint)
        if (model := get(MODEL)) not in KNOWN_MODELS:
            raise ServoError(f"{name} is model {model}, and not of the X or MX series")
        if get(OPERATING_MODE) != POSITION_MODE or get(DRIVE_MODE) & TIME_BASED_PROFILE:
            raise ServoError(f"{name} must be in position mode, with a velocity-based profile")
        least, most = get(LEAST_POSITION), get(MOST_POSITION)
        if not all(least <= _goal(joint, servo, a) <= most for a in (joint.lower, joint.upper)):
            raise ServoError(f"{name} allows only {least} to {most}; narrow the joint's `limits`")

    def _set(self, joint: Joint, servo: Servo, item: tuple[int, str], value: int) -> None:
        data = list(struct.pack(item[1], value))
        with self._port_errors():
            answer = self._packets.writeTxRx(self._port, servo.id, item[0], len(data), data)
        self._require_success(joint, *answer)

    def _value(self, joint: Joint, item: tuple[int, str], data: Any, *status: int) -> int:
        self._require_success(joint, *status)
        if len(data) != struct.calcsize(item[1]):
            raise ServoError(f"{_name(joint)} gave an answer of the wrong length")
        return int(struct.unpack(item[1], bytes(data))[0])

    def _require_success(self, joint: Joint, result: int, error: int) -> None:
        if result != sdk.COMM_SUCCESS:
            raise ServoError(f"{_name(joint)} does not answer; check its power, id and baud rate")
        if error:
            raise ServoError(f"{_name(joint)} reports: {self._packets.getRxPacketError(error)}")

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except ServoError:
            raise
        except (OSError, termios.error) as error:
            self._port.is_using = False
            raise ServoError(f"the port {self._port.port_name} failed: {error}") from error


def _name(joint: Joint) -> str:
    assert joint.servo
    return f"servo {joint.servo.id} ({joint.name})"


def _goal(joint: Joint, servo: Servo, angle: float) -> int:
    """Rounded inward at the limits."""
    least, most = sorted(servo.ticks(limit) for limit in (joint.lower, joint.upper))
    ticks = round(servo.ticks(angle))
    return ticks if most - least < 1 else min(max(ticks, math.ceil(least)), math.floor(most))
