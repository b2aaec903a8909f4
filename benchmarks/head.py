"""The head's kinematics against Pinocchio, and its gaze in simulation."""

import subprocess
from typing import Any

import numpy as np

from benchmarks.bench import Bench, Rows, existing, optional, require_package
from benchmarks.interfaces import HOST
from benchmarks.timing import at_each_simd_level, each, race, ratio
from facekit import Analyzer
from facekit.head import Head

POSES, POINTS = 10_000, 100_000


def kinematics(bench: Bench) -> Rows:
    head, rng = Head(), np.random.default_rng(0)
    rows: Rows = []
    with optional("forward and Jacobians"):
        rows += _against_pinocchio(
            bench, head, rng.uniform(head.limits[:, 0], head.limits[:, 1], (POSES, 9))
        )

    points = rng.uniform((-0.5, -3, -2), (3, 3, 2), (2 * POINTS, 3))
    points = points[head.reaches(points)][:POINTS]
    eyes = head.forward(head.look_at(points))
    offsets = points[:, None] - eyes[..., :3, 3]
    misses = np.linalg.norm(
        offsets / np.linalg.norm(offsets, axis=2)[..., None] - eyes[..., :3, 0], axis=2
    )
    (timing,) = race({"": each(head.look_at)}, [points], bench.rounds).values()
    rows.append(
        {"job": f"look_at, {len(points):,} points", "gap": f"{misses.max():.0e}", "ms": timing}
    )
    with optional("the controller's step"):
        printed = subprocess.check_output([existing(bench.host, HOST), "gaze"], text=True)
        rows += (
            {"job": f"1,000 steps in C++, {j}", "ms": ms}
            for j, ms in (line.split(":") for line in printed.splitlines())
        )
    return rows


def _against_pinocchio(bench: Bench, head: Head, poses: Any) -> Rows:
    require_package("pinocchio", "pin")
    import pinocchio

    model = pinocchio.buildModelFromXML(head.urdf())
    data, eyes = model.createData(), [model.getFrameId(f"{side}_eye") for side in ("left", "right")]
    placements, aligned = data.oMf, pinocchio.LOCAL_WORLD_ALIGNED

    def forward(pose: Any) -> Any:
        pinocchio.framesForwardKinematics(model, data, pose)
        return [placements[eye].homogeneous for eye in eyes]

    def jacobians(pose: Any) -> Any:
        return [pinocchio.computeFrameJacobian(model, data, pose, eye, aligned) for eye in eyes]

    rows: Rows = []
    for theirs, ours in (forward, head.forward), (jacobians, head.jacobians):
        levels = at_each_simd_level(ours)
        contenders = {"Pinocchio": each(theirs), "a call a pose": each(ours), **levels}
        times = race(contenders, poses, bench.rounds, turns=1)
        gap = abs(ours(poses) - np.array([theirs(pose) for pose in poses])).max()
        rows.append(
            {"job": theirs.__name__, "gap": f"{gap:.0e}", "Pinocchio ms": times["Pinocchio"]}
        )
        rows[-1] |= {f"x {n}": ratio(times, "Pinocchio", n) for n in ("a call a pose", *levels)}
    return rows


def gaze(bench: Bench) -> Rows:
    """The default head, in simulated time."""
    require_package("mujoco")
    from facekit.head.simulation import loop, record, scenes

    head, rows = Head(), []
    for model in {"bundled": None, **({"ResNet-50": bench.resnet} if bench.resnet else {})}.items():
        analyzer = Analyzer(tasks="attributes", device="cpu", model=model[1])
        for name in ("step",) if model[1] else ("step", "pursuit", "shake"):
            scene, log = scenes.SCENES[name], record.GazeLog()
            for moment in loop.simulate(
                head, scene, scenes.face_cards([], analyzer), analyzer, scene.seconds
            ):
                log.add(moment)
            errors = log.errors_from(log.first_on_target)
            rows.append(
                {
                    "scene": name,
                    "model": model[0],
                    "on target after s": round(log.first_on_target, 2),
                    "mean degrees since": round(errors.mean(), 2),
                    "most": round(errors.max(), 2),
                }
            )
    return rows
