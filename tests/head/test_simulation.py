import av
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from facekit import Analyzer
from facekit.cli import app

pytest.importorskip("mujoco", reason="needs the `robot` extra")

from facekit.head.simulation.body import Body
from facekit.head.simulation.loop import simulate
from facekit.head.simulation.record import GazeLog
from facekit.head.simulation.scenes import SCENES, face_cards


def logged(head, scene, seconds):
    analyzer, log = Analyzer(tasks="detect"), GazeLog()
    for moment in simulate(head, SCENES[scene], face_cards([], analyzer), analyzer, seconds):
        log.add(moment)
    assert moment.stop_reason is None
    return log


def test_mujoco_reads_our_urdf_as_we_do(head):
    body = Body(head)
    for joints in np.random.default_rng(0).uniform(*head.limits.T, (20, 9)):
        body.place(joints)
        poses = body.poses()
        np.testing.assert_allclose([poses["left"], poses["right"]], head.forward(joints), atol=1e-9)


@pytest.mark.parametrize("joint", [0, 2, 4])
def test_the_servos_have_the_files_lag_and_speed(head, joint):
    body, step = Body(head), np.eye(9)[joint]
    body.advance(0 * step, 300)
    rest = body.joints[joint]
    body.advance(0.02 * step, 20)
    assert (body.joints[joint] - rest) / 0.02 == pytest.approx(1 - 1 / np.e, abs=0.03)
    before = body.joints[joint]
    body.advance(0.5 * step, 40)
    assert (body.joints[joint] - before) / 0.04 == pytest.approx(head.speeds[joint], rel=0.06)


def test_a_face_30_degrees_off_is_centred_in_time(head):
    log = logged(head, "step", 1.2)
    assert log.errors[0] > 29
    assert log.errors_from(0.35).max() < 2


@pytest.mark.parametrize("scene", ["pursuit", "shake"])
def test_holds_a_face_while_it_or_the_base_moves(head, scene):
    assert np.mean(logged(head, scene, 3).errors) < 1.5


def test_a_pan_tilt_rig_with_a_bent_lens_follows_too(tmp_path, head_from, pan_tilt_text):
    (tmp_path / "c.yaml").write_text(
        "K: [400, 0, 300, 0, 400, 250, 0, 0, 1]\nD: [-0.25, 0.06, 0, 0]"
    )
    rig = head_from(pan_tilt_text.replace("device = 0", "calibration = 'c.yaml'"))
    assert logged(rig, "step", 2).errors_from(1.2).max() < 1
    assert logged(rig, "pursuit", 1.4).errors_from(1).max() < 1.5


def test_the_command_writes_a_film_and_a_plot(tmp_path):
    call = ["head", "simulate", "-o", str(tmp_path / "h.mp4"), "--seconds", "0.5"]
    assert "on a face after 0." in CliRunner().invoke(app, call).stdout
    with av.open(tmp_path / "h.mp4") as film:
        frames = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    assert len(frames) == 16
    left_view = Analyzer(tasks="detect")(frames[-1][:480, :640]).boxes
    assert abs(left_view[:, :2] + left_view[:, 2:] / 2 - (320, 240)).max(axis=1).min() < 12
    assert Image.open(tmp_path / "h.png").width > 500
    assert CliRunner().invoke(app, call).exit_code == 2
