"""A head as URDF, with nominal masses so that simulators accept it."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from facekit.head.description import SIDES, Description, Joint

AXES = {"pitch": (0, -1, 0), "roll": (1, 0, 0), "yaw": (0, 0, 1)}
AXES |= {"pan": AXES["yaw"], "torsion": AXES["roll"]}
SKULL, EYE, GIMBAL = (1.0, 0.07), (0.02, 0.014), (0.02, 0.008)  # kilograms, and radius
EFFORT = 10  # newton metres


def urdf_of(head: Description) -> str:
    """A locked joint is a fixed one."""
    size, robot = head.size, Element("robot", name="head")
    _add_link(robot, "base", GIMBAL)
    _add_chain(robot, head.joints[:3], "base", (0, 0, size["neck_height"]), "skull")
    _add_link(robot, "skull", SKULL, (0, 0, 0.8 * size["eye_height"]))
    for index, side in enumerate(SIDES):
        centre = size["eye_forward"], (0.5 - index) * size["eye_spacing"], size["eye_height"]
        _add_chain(robot, head.joints[3 + 3 * index :][:3], "skull", centre, f"{side}_eye")
        _add_link(robot, f"{side}_eye", EYE)
    indent(robot)
    return f'<?xml version="1.0"?>\n{tostring(robot, "unicode")}\n'


def _add_chain(
    robot: Element, joints: tuple[Joint, ...], parent: str, centre: Iterable[float], last: str
) -> None:
    for joint in joints:
        child, axis = f"{joint.name}_link", AXES[joint.name.rpartition("_")[2]]
        if joint is joints[-1]:
            child = last
        else:
            _add_link(robot, child, GIMBAL)
        kind = "fixed" if joint.locked else "revolute"
        element = SubElement(robot, "joint", name=joint.name, type=kind)
        SubElement(element, "parent", link=parent)
        SubElement(element, "child", link=child)
        turn = (part * joint.lower if joint.locked else 0 for part in axis)
        SubElement(element, "origin", xyz=_text(centre), rpy=_text(turn))
        if not joint.locked:
            SubElement(element, "axis", xyz=_text(axis))
            limits = {"lower": joint.lower, "upper": joint.upper, "velocity": joint.speed}
            SubElement(
                element, "limit", {k: repr(v) for k, v in limits.items()}, effort=str(EFFORT)
            )
        parent, centre = child, (0, 0, 0)


def _add_link(
    robot: Element, name: str, ball: tuple[float, float], centre: Iterable[float] = (0, 0, 0)
) -> None:
    (mass, radius), link = ball, SubElement(robot, "link", name=name)
    inertial, visual = SubElement(link, "inertial"), SubElement(link, "visual")
    for part in inertial, visual:
        SubElement(part, "origin", xyz=_text(centre))
    SubElement(inertial, "mass", value=repr(mass))
    moments = dict.fromkeys(("ixx", "iyy", "izz"), f"{0.4 * mass * radius**2:.3g}")
    SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")
    SubElement(SubElement(visual, "geometry"), "sphere", radius=repr(radius))


def _text(values: Iterable[float]) -> str:
    return " ".join(f"{value:.15g}" for value in values)
