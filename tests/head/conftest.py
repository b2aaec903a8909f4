import pytest

from facekit.head import Head


@pytest.fixture(scope="session")
def head():
    return Head()


@pytest.fixture
def head_from(tmp_path):
    def make(text):
        (file := tmp_path / "head.toml").write_text(f"format_version = 1\n{text}")
        return Head(file)

    return make


@pytest.fixture
def pan_tilt_text():
    """A camera that tilts, on a base that pans."""
    locked = [n for n in Head.joint_names if n not in ("neck_yaw", "left_eye_pitch")]
    return "\n".join(
        [
            "size = { eye_spacing = 0, eye_forward = 0.02 }",
            "cameras.left.device = 0",
            *(f"joints.{name}.locked = true" for name in locked),
            "joints.neck_yaw = { limits = [-90, 90], speed = 300, "
            "servo = { id = 1, direction = -1 } }",
            "joints.left_eye_pitch.limits = [-40, 40]",
            "joints.left_eye_pitch.servo = { id = 7, zero = 1500, gearing = 2 }\n",
        ]
    )
