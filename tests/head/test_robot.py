"""`facekit head run` on a pseudo-terminal, whose other end follows ROBOTIS's e-manual."""

import os
import select
import signal
import struct
import threading
import time
import tty

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from facekit.cli import app

pytest.importorskip("dynamixel_sdk", reason="needs the `robot` extra")

from facekit.head import robot

HEADER = b"\xff\xff\xfd\x00"
READ, WRITE, SYNC_READ, SYNC_WRITE = 0x02, 0x03, 0x82, 0x83
MODE, TORQUE, WATCHDOG, PROFILE_SPEED, GOAL, POSITION = 11, 64, 98, 112, 116, 132


def crc(data):
    value = 0
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ 0x8005 * (value >> 15)) & 0xFFFF
    return struct.pack("<H", value)


def packet(servo, body):
    body = body.replace(HEADER[:3], HEADER[:3] + b"\xfd")
    start = HEADER + struct.pack("<BH", servo, len(body) + 2) + body
    return start + crc(start)


def test_the_simulated_bus_writes_the_manuals_example():
    assert packet(1, bytes([READ, 0x84, 0, 4, 0])).hex() == "fffffd0001070002840004001d15"


class Servo:
    """An XL430 that was left with a far goal, and a tripped watchdog."""

    def __init__(self, position):
        self.table, self.goals, self.silent, self.alert = bytearray(256), [], False, 0
        self.table[:2], self.table[MODE], self.table[WATCHDOG] = struct.pack("<H", 1060), 3, 255
        for address, value in ((48, 4095), (GOAL, 100), (POSITION, position)):
            struct.pack_into("<i", self.table, address, value)

    def __getitem__(self, address):
        return struct.unpack_from("<i", self.table, address)[0]

    def write(self, address, data):
        if address == GOAL and self.table[WATCHDOG] == 255:
            return 4
        self.table[address : address + len(data)] = data
        if self.table[TORQUE] and address in (GOAL, TORQUE):
            self.goals.append(self[GOAL])
            self.table[POSITION : POSITION + 4] = self.table[GOAL : GOAL + 4]
        return 0


class Bus(threading.Thread):
    def __init__(self, servos):
        super().__init__()
        self.servos, self.closed, self.bad_packets = servos, False, 0
        self.latency = 0
        self.fd, self.far_fd = os.openpty()
        tty.setraw(self.far_fd)

    def run(self):
        waiting = b""
        while (ready := select.select([self.fd], [], [], 0.02)[0]) or not self.closed:
            waiting += os.read(self.fd, 4096) if ready else b""
            while len(waiting) >= 7 and len(waiting) >= (
                end := 7 + int.from_bytes(waiting[5:7], "little")
            ):
                whole, waiting = waiting[:end], waiting[end:]
                self.bad_packets += not whole.startswith(HEADER) or crc(whole[:-2]) != whole[-2:]
                self.obey(whole[4], whole[7], whole[8:-2].replace(HEADER[:3] + b"\xfd", HEADER[:3]))

    def obey(self, number, instruction, given):
        address = int.from_bytes(given[:2], "little")
        size = int.from_bytes(given[2:4], "little")
        if instruction == WRITE:
            self.answer(number, self.servos[number].write(address, given[2:]))
        elif instruction == SYNC_WRITE:
            for at in range(4, len(given), size + 1):
                if not self.servos[given[at]].silent:
                    self.servos[given[at]].write(address, given[at + 1 : at + 1 + size])
        else:
            time.sleep(self.latency)
            for each in given[4:] if instruction == SYNC_READ else [number]:
                self.answer(each, 0, self.servos[each].table[address : address + size])

    def answer(self, number, error, data=b""):
        if not (servo := self.servos[number]).silent:
            os.write(self.fd, packet(number, bytes([0x55, error | servo.alert, *data])))


@pytest.fixture
def rig(tmp_path, monkeypatch, astronaut, pan_tilt_text):
    """The camera shows a face 25 degrees to the left of the base, as the pan servo turns it."""
    bus = Bus({1: Servo(2100), 7: Servo(1500)})
    bus.camera_works, bus.at_step = True, {}
    face = cv2.resize(astronaut[:240, 105:345, ::-1], (160, 160), interpolation=cv2.INTER_AREA)

    class Capture:
        def __init__(self, device):
            self.isOpened, self.set, self.release = lambda: True, lambda *_: True, lambda: None

        def read(self):
            time.sleep(1 / 30)
            off = np.radians(25 + (bus.servos[1][POSITION] - 2048) * 360 / 4096)
            shift = np.float32([[1, 0, 240 - 320 * np.tan(off)], [0, 1, 160]])
            return bus.camera_works, cv2.warpAffine(face, shift, (640, 480))

    def stepped(head, analyzer, should_stop, report, warn, run_robot=robot.run_robot):
        steps = iter(range(10**9))

        def counted(*arguments):
            bus.at_step.get(next(steps), lambda: None)()
            report(*arguments)

        return run_robot(head, analyzer, should_stop, counted, warn)

    def run(status, *options):
        result = CliRunner().invoke(
            app, ["head", "run", str(file), *options], catch_exceptions=False
        )
        bus.closed = True
        bus.join()
        assert (result.exit_code, bus.bad_packets) == (status, 0), result.output
        return result.output

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(robot, "run_robot", stepped)
    # A busy test machine must not look like a silent servo or a lost camera.
    monkeypatch.setattr("dynamixel_sdk.port_handler.LATENCY_TIMER", 150)
    settings = (
        f"bus.port = '{os.ttyname(bus.far_fd)}'\ngaze.camera_timeout = 10\ncameras.left.latency = 0"
    )
    (file := tmp_path / "rig.toml").write_text(f"format_version = 1\n{pan_tilt_text}{settings}")
    bus.command = run
    bus.start()
    yield bus
    bus.closed = True
    bus.join()
    os.close(bus.fd)
    os.close(bus.far_fd)


def test_turns_to_a_face_from_where_it_is_and_holds_at_ctrl_c(rig):
    rig.at_step[250] = lambda: signal.raise_signal(signal.SIGINT)
    assert "pursuit" in rig.command(0)
    pan, tilt = rig.servos.values()
    assert (pan.goals[0], tilt.goals[0]) == (2100, 1500)
    assert pan.goals[-1] == pytest.approx(2048 - 25 * 4096 / 360, abs=25)
    assert abs(np.array(tilt.goals) - 1500).max() <= 40 * 2 * 4096 / 360
    assert (pan.table[TORQUE], pan.table[WATCHDOG]) == (1, 0)
    assert 299 < pan[PROFILE_SPEED] * 0.229 * 6 <= 300


def test_a_slow_adapter_is_named_with_its_remedy_and_an_xw540_h260_is_known(rig):
    rig.latency, rig.servos[7].table[:2] = 0.016, struct.pack("<H", 1310)
    rig.at_step[120] = lambda: signal.raise_signal(signal.SIGINT)
    output = rig.command(0)
    assert "so that is the period, in place of 10 ms" in output and "/latency_timer" in output
    assert rig.servos[1].goals[-1] == pytest.approx(2048 - 25 * 4096 / 360, abs=25)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (
            lambda rig: setattr(rig.servos[7], "silent", True),
            "servo 7 (left_eye_pitch) does not answer",
        ),
        (lambda rig: setattr(rig.servos[1], "alert", 0x80), "Hardware error"),
        (lambda rig: setattr(rig, "camera_works", False), "the left camera stopped"),
    ],
)
def test_a_fault_in_motion_stops_it_and_is_named(rig, fault, reason):
    rig.at_step[15] = lambda: fault(rig)
    assert reason in rig.command(3, "--seconds", "20")
    assert rig.servos[1].goals[-1] == rig.servos[1].goals[-2]


@pytest.mark.parametrize(
    ("address", "data", "reason"),
    [
        (0, struct.pack("<H", 350), "model 350"),
        (MODE, b"\x01", "position mode"),
        (48, struct.pack("<i", 1600), "allows only 0 to 1600"),
        (POSITION, struct.pack("<i", 3000), "left_eye_pitch is measured at 65"),
    ],
)
def test_nothing_moves_if_a_servo_is_unfit(rig, address, data, reason):
    rig.servos[7].table[address : address + len(data)] = data
    assert reason in rig.command(2, "--seconds", "1")
    assert not any(servo.table[TORQUE] for servo in rig.servos.values())
