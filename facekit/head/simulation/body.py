"""The head's URDF in MuJoCo, with a servo on each joint."""

import mujoco
import numpy as np

from facekit.head.description import SIDES
from facekit.head.kinematics import Doubles, Head

TIME_STEP = 0.001
NECK_STIFFNESS, EYE_STIFFNESS = 400, 20  # newton metres a radian


class Body:
    """A servo's damping over its stiffness is its lag, and its most torque sets its top speed."""

    def __init__(self, head: Head) -> None:
        spec = mujoco.MjSpec.from_string(head.urdf())
        spec.compiler.fusestatic = False
        spec.option.timestep = TIME_STEP
        lag = max(head.description.gaze["servo_lag"], TIME_STEP)
        moving = {at: joint for at, joint in enumerate(head.description.joints) if not joint.locked}
        stiffness = {at: NECK_STIFFNESS if at < 3 else EYE_STIFFNESS for at in moving}
        for at, joint in moving.items():
            servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=stiffness[at])
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._moving = list(moving)
        self._places = [self._model.joint(joint.name).id for joint in moving.values()]
        for place, (at, joint) in zip(self._places, moving.items(), strict=True):
            self._model.dof_damping[place] = damping = stiffness[at] * lag
            self._model.jnt_actfrclimited[place] = True
            self._model.jnt_actfrcrange[place] = -damping * joint.speed, damping * joint.speed
        self._rest = np.clip(0, *head.limits.T)
        self.place(self._rest)

    @property
    def joints(self) -> Doubles:
        angles = self._rest.copy()
        angles[self._moving] = self._data.qpos[self._places]
        return np.asarray(angles)

    def place(self, joints: Doubles) -> None:
        self._data.qpos[self._places] = self._data.ctrl[:] = joints[self._moving]
        mujoco.mj_kinematics(self._model, self._data)

    def advance(self, command: Doubles, steps: int) -> None:
        self._data.ctrl[:] = command[self._moving]
        mujoco.mj_step(self._model, self._data, steps)
        mujoco.mj_kinematics(self._model, self._data)

    def poses(self) -> dict[str, Doubles]:
        """4 x 4 in the base's frame, for `skull`, `left` and `right`."""
        poses = {}
        for name, link in {"skull": "skull", **{side: f"{side}_eye" for side in SIDES}}.items():
            poses[name], body = np.eye(4), self._data.body(link)
            poses[name][:3, :3], poses[name][:3, 3] = body.xmat.reshape(3, 3), body.xpos
        return poses
