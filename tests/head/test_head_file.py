import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from facekit import _core
from facekit.cli import app
from facekit.head import Head

MATRIX, DISTORTION = np.array([[800.0, 0, 640], [0, 810, 360], [0, 0, 1]]), [-0.2, 0.05, 1e-3, 0, 0]
ROS = """image_width: 1280
image_height: 720
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [800., 0., 640., 0., 810., 360., 0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data:
""" + "".join(f"  - {term}\n" for term in DISTORTION)


@pytest.mark.parametrize("name", ["ros.yaml", "cv.yml", "cv.xml", "cv.json"])
def test_reads_calibration_files(tmp_path, head_from, name):
    if name == "ros.yaml":
        (tmp_path / name).write_text(ROS, "utf-8-sig", newline="\r\n")
    else:
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        entries = {"image_width": 1280, "image_height": 720, "camera_matrix": MATRIX}
        for key, value in (entries | {"distortion_coefficients": np.array([DISTORTION]).T}).items():
            storage.write(key, value)
        storage.release()
    (camera,) = head_from(f"cameras.left.calibration = '{name}'").description.cameras.values()
    assert (camera.lens.width, camera.lens.height) == (1280, 720)
    assert camera.lens.pinhole == (800, 810, 640, 360)
    assert camera.lens.distortion == pytest.approx([*DISTORTION, 0, 0, 0])
    halved = head_from(f"cameras.left = {{ calibration = '{name}', resolution = [640, 360] }}")
    assert halved.rays([319.75, 179.75]) == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("joints.neck_jaw.speed = 3", "`joints.neck_jaw` is not a key; did you mean `neck_yaw`"),
        ("joints.neck_yaw.speed = '3'", "`joints.neck_yaw.speed` must be a number"),
        ("joints.neck_yaw.speed = nan", "`joints.neck_yaw.speed`"),
        ("joints.neck_yaw.limits = [30, -30]", "`joints.neck_yaw.limits` must be the lower"),
        ("joints.neck_yaw.limits = 30", "`joints.neck_yaw.limits` must be two numbers"),
        ("joints.neck_yaw = 3", "`joints.neck_yaw` must be a table"),
        ("joints.neck_yaw.servo.zero = 5", "`joints.neck_yaw.servo.id` .* is missing"),
        ("joints.neck_yaw.servo = { id = 1, direction = 2 }", "servo.direction` must be one of"),
        ("joints.neck_yaw.servo = { id = 1, gearing = 4 }", "limits` must be within the servo's"),
        ("joints.neck_yaw.servo.id = 1\njoints.neck_roll.servo.id = 1", "also that of neck_roll"),
        ("size.eye_spacing = 68", "`size.eye_spacing` must be a number from 0 to 2"),
        ("size.eye_spacing = 0,068", "line 2"),
        ("cameras.left.device = 'rtsp://camera'", "`cameras.left.device` must be"),
        ("cameras.left.calibration = 'none.yaml'", "`cameras.left.calibration` must be a file"),
        ("cameras.left.calibration = 'head.toml'", "head.toml: "),
        ("cameras.left.calibration = 'fish.yaml'", "fisheye"),
        ("cameras.left = { calibration = 'ros.yaml', resolution = [640, 480] }", "1280 x 720"),
        ("bus.baud = 12", "`bus.baud` must be one of"),
    ],
)
def test_names_the_wrong_key(tmp_path, head_from, text, fault):
    (tmp_path / "ros.yaml").write_text(ROS)
    (tmp_path / "fish.yaml").write_text(ROS.replace("plumb_bob", "equidistant"))
    with pytest.raises(ValueError, match=fault):
        head_from(text)


def test_the_template_works_as_windows_saves_it(tmp_path, head):
    text, file = CliRunner().invoke(app, ["head", "template"]).stdout, tmp_path / "h.toml"
    file.write_text(text, "utf-8-sig", newline="\r\n")
    assert Head(file).description == head.description
    assert CliRunner().invoke(app, ["head", "urdf", str(file)]).stdout == head.urdf()
    for content, fault in (
        (text.encode("utf-16"), "not UTF-8"),
        (text.replace("version = 1", "version = 2").encode(), "this facekit reads the number 1"),
        (b"", "format_version = 1"),
    ):
        file.write_bytes(content)
        with pytest.raises(ValueError, match=fault):
            Head(file)


def test_converts_for_cpp_hosts(tmp_path, head_from, pan_tilt_text):
    rig, output = head_from(pan_tilt_text), tmp_path / "rig.safetensors"
    CliRunner().invoke(app, ["convert", str(tmp_path / "head.toml"), "-o", str(output)])
    points = np.array([[1, 0.5, 0.3]])
    np.testing.assert_array_equal(
        _core.Head(output.read_bytes()).look_at(points)[:, :9], rig.look_at(points)
    )
