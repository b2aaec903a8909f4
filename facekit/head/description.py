"""A head file, checked, in metres, radians and seconds."""

import math
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from facekit import _core, models
from facekit.head.calibration import Lens, read_calibration
from facekit.head.section import Section
from facekit.tables.text import read_text

DEFAULT_FILE = Path(__file__).with_name("default.toml")
SIDES = ("left", "right")
SIZES = ("neck_height", "eye_height", "eye_forward", "eye_spacing")
GAZE_RANGES = {  # in the core's order
    "neck_share": (0, 1),
    "neck_seconds": (0.05, 60),
    "servo_lag": (0, 1),
    "dwell_seconds": (0.1, 1e9),
    "camera_timeout": (0.01, 60),
    "face_size": (0.001, 10),
}
TICKS_A_TURN = 4096
BAUD_RATES = (9_600, 57_600, 115_200, 1_000_000, 2_000_000, 3_000_000, 4_000_000)


@dataclass(frozen=True)
class Servo:
    id: int
    zero: int
    ticks_per_radian: float  # below 0 if it turns against its joint

    def ticks(self, angle: float) -> float:
        return self.zero + self.ticks_per_radian * angle


@dataclass(frozen=True)
class Joint:
    name: str
    lower: float
    upper: float
    speed: float
    servo: Servo | None

    @property
    def locked(self) -> bool:
        return self.lower == self.upper


@dataclass(frozen=True)
class Camera:
    device: int | str
    lens: Lens
    rate: float
    latency: float


@dataclass(frozen=True)
class Bus:
    port: str
    baud: int
    period: float


@dataclass(frozen=True)
class Description:
    size: dict[str, float]
    joints: tuple[Joint, ...]
    cameras: dict[str, Camera]  # by side
    gaze: dict[str, float]
    bus: Bus

    def container(self) -> bytes:
        """What the core reads."""
        arrays = {
            "size": np.array(list(self.size.values())),
            "gaze": np.array(list(self.gaze.values())),
            "limits": np.array([(joint.lower, joint.upper, joint.speed) for joint in self.joints]),
        }
        for side, camera in self.cameras.items():
            arrays[f"{side}_camera"] = np.array([*camera.lens.pinhole, *camera.lens.distortion])
        return safetensors.numpy.save(arrays, models.HEAD_FORMAT)


def read_description(file: Path) -> Description:
    defaults, text = tomllib.loads(read_text(DEFAULT_FILE)), read_text(file)
    try:
        given = tomllib.loads(text)
        if (version := given.get("format_version")) != 1:
            raise ValueError(
                "it needs the line `format_version = 1` at the top"
                if version is None
                else f"`format_version` is {version!r}, but this facekit reads the number 1"
            )
        return _description(Section(given, defaults), file.parent)
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _description(head: Section, folder: Path) -> Description:
    size, gaze, bus, cameras = map(head.section, ("size", "gaze", "bus", "cameras"))
    joints = tuple(_joint(head.section("joints"), name) for name in _core.JOINT_NAMES)
    owners: dict[int, str] = {}
    for joint in joints:
        if joint.servo and (owner := owners.setdefault(joint.servo.id, joint.name)) != joint.name:
            raise ValueError(f"`joints.{joint.name}.servo.id` is also that of {owner}")
    sides = [side for side in SIDES if side in cameras.given] or SIDES
    return Description(
        {name: size.number(name, 0 if name == "eye_spacing" else -2, 2) for name in SIZES},
        joints,
        {side: _camera(cameras.section(side, ["calibration"]), folder) for side in sides},
        {name: gaze.number(name, *span) for name, span in GAZE_RANGES.items()},
        Bus(bus.text("port"), bus.choice("baud", BAUD_RATES), bus.number("period", 0.001, 0.1)),
    )


def _joint(joints: Section, name: str) -> Joint:
    joint = joints.section(name, ["locked", "servo"])
    lower, upper = joint.pair("limits", -180, 180)
    if lower > upper:
        joint.refuse("limits", "the lower and then the upper")
    if joint["locked"] is not None and joint["locked"] is not False:
        lower = upper = 0 if joint["locked"] is True else joint.number("locked", -180, 180)
    lower, upper, speed = map(math.radians, (lower, upper, joint.number("speed", 1, 5000)))
    if joint["servo"] is None:
        return Joint(name, lower, upper, speed, None)
    keys = joint.section("servo", ["id"], {"zero": 2048, "direction": 1, "gearing": 1})
    gearing = keys.choice("direction", (1, -1)) * keys.number("gearing", 0.01, 100)
    servo = Servo(
        keys.whole("id", 0, 252),
        keys.whole("zero", 0, TICKS_A_TURN - 1),
        gearing * TICKS_A_TURN / math.tau,
    )
    if not all(0 <= servo.ticks(angle) <= TICKS_A_TURN - 1 for angle in (lower, upper)):
        joint.refuse("limits", "within the servo's one turn, from its zero and with its gearing")
    return Joint(name, lower, upper, speed, servo)


def _camera(camera: Section, folder: Path) -> Camera:
    device = camera["device"]
    if not (type(device) is int and device >= 0) and not str(device).startswith("/dev/"):
        camera.refuse("device", "a camera's number, or its path under /dev")
    width, height = map(round, camera.pair("resolution", 16, 8192))
    if camera["calibration"] is None:
        lens = Lens.ideal(width, height, math.radians(camera.number("field_of_view", 1, 170)))
    elif "field_of_view" in camera.given:
        camera.refuse("field_of_view", "left out where there is a `calibration`")
    else:
        file = folder / camera.text("calibration").replace("\\", "/")
        if not file.is_file():
            camera.refuse("calibration", "a file, named from the head file's folder")
        lens = read_calibration(file, (width, height))
        if "resolution" in camera.given:
            if abs(lens.width * height / (lens.height * width) - 1) > 0.01:
                camera.refuse(
                    "resolution", f"of the calibration's shape, {lens.width} x {lens.height}"
                )
            lens = lens.scaled(width, height)
    return Camera(device, lens, camera.number("rate", 1, 1000), camera.number("latency", 0, 0.5))
