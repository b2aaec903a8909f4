import pickle

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from facekit import _core

EYES = "left_eye", "right_eye"


def poses_of(head, count, seed=0):
    return np.random.default_rng(seed).uniform(*head.limits.T, (count, 9))


def misses(head, joints, points):
    eyes = head.forward(joints)
    offsets = points[..., None, :] - eyes[..., :3, 3]
    sideways = np.linalg.norm(np.cross(offsets, eyes[..., :3, 0]), axis=-1)
    return np.arctan2(sideways, (offsets * eyes[..., :3, 0]).sum(-1))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "size.eye_forward = -0.02\njoints.neck_pitch.locked = 12\njoints.left_eye_pan.locked = -7",
    ],
)
def test_agrees_with_pinocchio_on_our_urdf(head_from, simd_level, text):
    pin = pytest.importorskip("pinocchio")
    head = head_from(text)
    model = pin.buildModelFromXML(head.urdf())
    data, moving = model.createData(), [head.joint_names.index(name) for name in model.names[1:]]
    np.testing.assert_allclose(model.upperPositionLimit, head.limits[moving, 1])
    np.testing.assert_allclose(model.velocityLimit, head.speeds[moving])
    joints = poses_of(head, 43)
    joints[:, moving] *= np.geomspace(1, 100, len(joints))[:, None]
    for pose, eyes, jacobians in zip(
        joints, head.forward(joints), head.jacobians(joints), strict=True
    ):
        pin.framesForwardKinematics(model, data, pose[moving])
        for name, eye, jacobian in zip(EYES, eyes, jacobians, strict=True):
            frame = model.getFrameId(name)
            np.testing.assert_allclose(eye, data.oMf[frame].homogeneous, atol=1e-12)
            expected = pin.computeFrameJacobian(
                model, data, pose[moving], frame, pin.LOCAL_WORLD_ALIGNED
            )
            np.testing.assert_allclose(jacobian[:, moving], expected, atol=1e-12)


def test_the_cores_default_head_is_the_default_file(head):
    points = np.random.default_rng(0).normal(size=(300, 3))
    np.testing.assert_allclose(_core.Head().look_at(points)[:, :9], head.look_at(points), atol=1e-4)


def test_finds_every_point_that_some_pose_verges_on(head):
    """Half of the neck's angles are at a limit, where the solver has least room."""
    rng, (lower, upper) = np.random.default_rng(1), head.limits.T
    joints = poses_of(head, 30_000)
    joints = np.where(rng.random(joints.shape) < 0.5, joints, np.where(joints > 0, upper, lower))
    left, right = head.forward(joints).transpose(1, 0, 2, 3)
    points = left[:, :3, 3] + left[:, :3, 0] * np.geomspace(0.15, 20, len(joints))[:, None]
    skull = head.forward(joints * (np.arange(9) < 3))[:, 1, :3, :3]
    x, y, _ = np.einsum("nji,nj->in", skull, offsets := points - right[:, :3, 3])
    points = points[(abs(np.arcsin(y / np.linalg.norm(offsets, axis=1))) < upper[7]) & (x > 0)]
    found = head.look_at(points)
    assert len(points) > 15_000
    assert head.reaches(points).mean() > 0.9995
    assert misses(head, found, points)[head.reaches(points)].max() < 1e-5
    assert ((lower <= found) & (found <= upper)).all()


def test_shares_the_turn_and_follows_listings_law(head):
    joints = head.look_at([2, 1.2, 0.2])
    assert np.degrees(joints[[0, 1, 2]]) == pytest.approx([0, 0, 0.6 * 30.96], abs=0.01)
    assert 0 < joints[4] < joints[7]  # verged
    joints = head.look_at(np.random.default_rng(0).normal((1, 0, 0), 0.7, (500, 3)))
    in_skull = head.forward(joints * (np.arange(9) >= 3))[..., :3, :3].reshape(-1, 3, 3)
    assert abs(Rotation.from_matrix(in_skull).as_rotvec()[:, 0]).max() < 1e-9
    assert abs(joints[:, 5]).max() > 0.1


def test_comes_as_near_as_an_optimiser_to_what_it_cannot_reach(head):
    points = np.random.default_rng(2).normal((-0.5, 0, 0), 1, (25, 3))
    points = points[~head.reaches(points)]
    assert len(points) > 10
    for point in points:

        def cost(joints, point=point):
            return (1 - np.cos(misses(head, joints, point))).sum()

        best = min(minimize(cost, start, bounds=head.limits).fun for start in poses_of(head, 3))
        assert cost(head.look_at(point)) < best + 1e-5


def test_a_pan_tilt_rig_aims_its_one_camera(head_from, pan_tilt_text):
    rig = head_from(pan_tilt_text)
    eye = rig.forward(joints := poses_of(rig, 500))[:, 0]
    points = eye[:, :3, 3] + eye[:, :3, 0]
    assert rig.reaches(points).all()
    np.testing.assert_allclose(rig.look_at(points), joints, atol=1e-6)
    assert not rig.reaches([0.2, 0, 3])


@pytest.mark.parametrize(
    "distortion", [[0] * 5, [-0.3, 0.1, 0.002, -0.001, -0.01], [2, 1, 0, 0.001, 0.1, 2.3, 1.5, 0.3]]
)
def test_rays_undo_opencvs_projection(head_from, tmp_path, distortion):
    matrix = np.array([[500.0, 0, 310], [0, 510, 250], [0, 0, 1]])
    (tmp_path / "c.json").write_text(f'{{"K": {matrix.tolist()}, "D": {distortion}}}')
    head = head_from('cameras.right.calibration = "c.json"')
    seen = np.random.default_rng(0).uniform((-0.7, -0.5, 1), (0.7, 0.5, 1), (200, 3))
    pixels = cv2.projectPoints(seen, np.zeros(3), np.zeros(3), matrix, np.array(distortion, float))[
        0
    ][:, 0]
    rays = head.rays(pixels, "right")
    np.testing.assert_allclose(-rays[:, 1:] / rays[:, :1], seen[:, :2], atol=1e-7)


def test_locates_a_face_from_two_cameras_or_by_its_size(head):
    point, joints = np.array([1.2, 0.5, 0.1]), head.look_at([1, 0.3, 0.2])
    boxes = []
    for eye in head.forward(joints):
        x, y, z, _ = np.linalg.solve(eye, [*point, 1])
        side = 320 * 0.18 / x
        boxes.append([320 - 320 * y / x - side / 2, 240 - 320 * z / x - side / 2, side, side])
    np.testing.assert_allclose(head.locate(joints, *boxes), point, atol=1e-4)
    np.testing.assert_allclose(head.locate(joints, right=boxes[1]), point, atol=0.03)


def test_shapes_and_wrong_calls(head):
    assert head.forward(np.zeros(9)).shape == (2, 4, 4)
    assert head.jacobians(np.zeros((0, 9))).shape == (0, 2, 6, 9)
    assert pickle.loads(pickle.dumps(head)).look_at(np.ones((2, 5, 3))).shape == (2, 5, 9)
    with pytest.raises(ValueError, match=r"\(N, 3\)"):
        head.look_at(np.ones((3, 2)))
    with pytest.raises(ValueError, match="finite"):
        head.look_at([np.nan, 0, 0])
    with pytest.raises(ValueError, match="at least one camera"):
        head.locate(np.zeros(9))
