"""From what a user names as the detector to a plan of files, and from that to a loaded one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facekit import _core, models

DetectorChoice = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Association:
    members: tuple["Plan", ...]
    votes: int


Plan = str | Path | Association  # a name is a bundled detector's

NAMED = _core.bundled_detector_names()


def plan_detector(choice: DetectorChoice, combine: str | int | None = None) -> Plan:
    if isinstance(choice, str) and not os.path.isfile(choice):
        choice = choice.split("+")
    members = tuple(map(_member, [choice] if isinstance(choice, str | os.PathLike) else choice))
    if len(members) > 1:
        return Association(members, _votes("vote" if combine is None else combine, len(members)))
    if combine is not None or not members:
        raise ValueError("name two or more detectors to combine, as in dense+cascade")
    return members[0]


def files_of(plan: Plan) -> list[Path]:
    if isinstance(plan, Association):
        return [file for member in plan.members for file in files_of(member)]
    return [plan] if isinstance(plan, Path) else []


def uses_onnx(plan: Plan) -> bool:
    return any(file.suffix.lower() == ".onnx" for file in files_of(plan))


def load_detector(plan: Plan, load_network: Callable[[Path], _core.Network]) -> _core.Detector:
    if isinstance(plan, Association):
        members = [load_detector(member, load_network) for member in plan.members]
        return _core.associate(members, plan.votes)
    if isinstance(plan, Path) and plan.suffix.lower() == ".xml":  # which only Python reads
        from facekit.classic.cascade.files import load_cascade

        return _core.make_cascade_detector(load_cascade(plan))
    return _core.choose_detector(plan, load_network, models.FOLDER)


def _member(name: str | Path) -> Plan:
    if (bundled := str(name).strip()) in NAMED:
        return bundled
    if not os.path.isfile(name):
        raise ValueError(f"detector {str(name)!r} is neither a file nor one of: {', '.join(NAMED)}")
    return Path(name).absolute()


def _votes(combine: str | int, members: int) -> int:
    rules = {"and": members, "or": 1, "vote": members // 2 + 1}
    rules |= {str(votes): votes for votes in range(1, members + 1)}
    if (votes := rules.get(str(combine).lower())) is None:
        raise ValueError(f"combine must be and, or, vote, or 1 to {members} votes; got {combine!r}")
    return votes
