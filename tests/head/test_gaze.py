"""The controller alone, with exact cameras and servos that follow at once."""

import numpy as np
import pytest

from facekit.head import CameraFrame, GazeController, Observation

DT = 0.01


def frames(head, joints, points):
    seen = []
    for eye in head.forward(joints):
        x, y, z = eye[:3, :3].T @ (np.reshape(points, (-1, 3)) - eye[:3, 3]).T
        sides = 320 * 0.18 / x
        boxes = np.column_stack(
            [320 - 320 * y / x - sides / 2, 240 - 320 * z / x - sides / 2, sides, sides]
        )
        seen.append(CameraFrame(boxes[(abs(y) < x) & (abs(z) < 0.75 * x)], 0))
    return seen


def follow(head, points_at, seconds):
    joints, commands = np.zeros(9), []
    controller = GazeController(head, joints)
    for step in range(round(seconds / DT)):
        seen = Observation(joints, *frames(head, joints, points_at(step * DT)))
        commands.append(controller.step(seen, DT))
        joints = commands[-1].joints
    return commands


def test_the_eyes_go_first_and_the_neck_follows_with_minimum_jerk(head):
    point = [2, 1.2, 0.2]
    commands = follow(head, lambda t: point, 1.5)
    joints, goal = np.array([command.joints for command in commands]), head.look_at(point)
    u = (np.arange(1, 151) * DT / 0.75).clip(0, 1)
    np.testing.assert_allclose(joints[:, 2] / goal[2], 10 * u**3 - 15 * u**4 + 6 * u**5, atol=0.02)
    np.testing.assert_allclose(joints[-1], goal, atol=1e-3)
    assert joints[20, 4] > 2 * goal[4]
    assert [commands[at].state for at in (5, 30)] == ["saccade", "pursuit"]
    np.testing.assert_allclose(commands[-1].target, point, atol=1e-3)


def test_takes_turns_among_faces_starting_with_the_closest(head):
    points = np.array([[2, 0.6, 0.2], [1.2, 0, 0.2], [2.2, -0.6, 0.3]])
    targets = [command.target for command in follow(head, lambda t: points, 11)[150::300]]
    assert [np.linalg.norm(points - target, axis=1).argmin() for target in targets] == [1, 0, 2, 1]


def test_searches_once_its_face_has_gone_and_finds_another(head):
    commands = follow(head, lambda t: [1, 0, 0.2] if t < 1 else [0.1, -1.5, 0.2], 7)
    assert [commands[at].state for at in (90, 130, 200, -1)] == ["pursuit"] * 2 + [
        "searching",
        "pursuit",
    ]
    np.testing.assert_allclose(commands[-1].target, [0.1, -1.5, 0.2], atol=0.01)


def test_starts_from_the_measured_position(head):
    start = head.limits[:, 1] * 0.8
    first = GazeController(head, start).step(Observation(start), DT).joints
    assert (abs(first - start) <= head.speeds * DT + 1e-12).all()
    for wrong in (np.nan, 1.2):
        with pytest.raises(ValueError, match="neck_yaw is measured"):
            GazeController(head, [0, 0, wrong, *[0] * 6])


NAN_BOX = CameraFrame([[np.nan, 0, 9, 9]], 0)
FAULTS = {
    "left_eye_pan was measured": lambda seen: {
        "joints": np.where(np.arange(9) == 4, np.nan, seen["joints"])
    },
    "the base's rate": lambda seen: {"base_rate": (0, np.inf, 0)},
    "the right camera gave": lambda seen: {"right": NAN_BOX},
    "the left camera stopped": lambda seen: {"left": None},
    "neck_yaw does not follow": lambda seen: {"joints": seen["joints"] * (np.arange(9) != 2)},
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_fault_brakes_the_head_for_good_and_is_named(head, reason):
    path, controller, states = [np.zeros(9)], GazeController(head, np.zeros(9)), []
    for step in range(300):
        left, right = frames(head, path[-1], [1, 0.8, 0.2])
        seen = {"joints": path[-1], "left": left, "right": right}
        if step >= 8 and "stopping" not in states:
            seen |= FAULTS[reason](seen)
        if "follow" in reason:
            seen["left"], seen["right"] = frames(head, seen["joints"], [1, 0.8, 0.2])
        command = controller.step(Observation(**seen), DT)
        path.append(command.joints)
        states.append(command.state)
    assert controller.stop_reason.startswith(reason)
    assert states[-50:] == ["stopped"] * 50
    speeds = np.diff(path, axis=0)[states.index("stopping") - 1 :] / DT
    if "follow" in reason:
        assert path[-1][2] == pytest.approx(0)
    else:
        assert (abs(np.diff(speeds, axis=0)) <= head.speeds / 0.25 * DT + 1e-9).all()


@pytest.mark.parametrize("seed", range(40))
def test_no_command_passes_a_limit_whatever_comes_in(head_from, seed):
    rng, lines = np.random.default_rng(seed), []
    for name in head_from("").joint_names:
        low, high = np.sort(rng.uniform(-170, 170, 2))
        lock = f", locked = {low}" * (rng.random() < 0.2)
        lines.append(
            f"joints.{name} = {{ limits = [{low}, {high}], speed = {rng.uniform(5, 900)}{lock} }}"
        )
    head = head_from("\n".join(lines) * (seed % 2))
    lower, upper = head.limits.T
    controller = GazeController(head, last := rng.uniform(lower, upper))
    moved = 0

    def spoilt(values):
        odd = rng.choice([np.nan, np.inf, -1, 0, 1e30, 1e-30], np.shape(values))
        return np.where(rng.random(np.shape(values)) < 1e-4, odd, values)

    for _ in range(500):
        dt = float(spoilt(rng.choice([0, 1e-4, 0.01, 0.03, 0.3], p=[0.02, 0.08, 0.8, 0.08, 0.02])))
        boxes = (rng.uniform((-200, -200, 1, 1), 700, (rng.integers(20), 4)) for _ in "lr")
        left, right = (CameraFrame(spoilt(each), rng.exponential(0.2)) for each in boxes)
        seen = Observation(
            spoilt(last + rng.normal(0, 0.02, 9)), left, right, spoilt(rng.normal(0, 2, 3))
        )
        joints = controller.step(seen, dt).joints
        assert ((lower <= joints) & (joints <= upper)).all()
        assert (abs(joints - last) <= head.speeds * (dt if dt > 0 else 0) + 1e-12).all()
        moved, last = moved + abs(joints - last).sum(), joints
    assert moved > 0
