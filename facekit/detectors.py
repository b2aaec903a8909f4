"""From what a user names as the detector to a plan of files, and from that to a loaded one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facekit import _core, models

DetectorChoice = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Association:
    members: tuple["Plan", ...]
    votes: int


@dataclass(frozen=True)
class Verification:
    proposer: "Plan"
    verifier: "Plan"


Plan = Path | Association | Verification

_ROWLEY = tuple(models.DETECTORS[name] for name in ("rowley", "rowley-2", "rowley-3"))
NAMED: dict[str, Plan] = {
    **models.DETECTORS,
    "rowley-and": Association(_ROWLEY[:2], 2),
    "rowley-or": Association(_ROWLEY[:2], 1),
    "rowley-vote": Association(_ROWLEY, 2),
    "rowley-fast": Verification(models.DETECTORS["cascade"], Association(_ROWLEY[:2], 2)),
}


def plan_detector(choice: DetectorChoice, combine: str | int | None = None) -> Plan:
    if isinstance(choice, str) and not os.path.isfile(choice):
        choice = choice.split("+")
    members = tuple(map(_member, [choice] if isinstance(choice, str | os.PathLike) else choice))
    if len(members) > 1:
        return Association(members, _votes("vote" if combine is None else combine, len(members)))
    if combine is not None or not members:
        raise ValueError("name two or more detectors to combine, as in dense+cascade")
    return members[0]


def uses_onnx(plan: Plan) -> bool:
    if isinstance(plan, Path):
        return plan.suffix.lower() == ".onnx"
    parts = plan.members if isinstance(plan, Association) else (plan.proposer, plan.verifier)
    return any(map(uses_onnx, parts))


def load_detector(plan: Plan, device: str) -> _core.Detector:
    if isinstance(plan, Association):
        members = [load_detector(member, device) for member in plan.members]
        return _core.associate(members, plan.votes)
    if isinstance(plan, Verification):
        proposer, verifier = (load_detector(p, device) for p in (plan.proposer, plan.verifier))
        return _core.verify_proposals(proposer, verifier)
    if plan.suffix.lower() == ".xml":
        from facekit.cascade.files import load_cascade

        return _core.make_cascade_detector(load_cascade(plan))
    if uses_onnx(plan):
        from facekit.runtime.sessions import load_network  # slow, and the others need none of it

        return _core.make_yunet_detector(load_network(plan, device).network)
    return _core.load_detector(plan)


def _member(name: str | Path) -> Plan:
    if plan := NAMED.get(str(name).strip()):
        return plan
    if not os.path.isfile(name):
        raise ValueError(f"detector {str(name)!r} is neither a file nor one of: {', '.join(NAMED)}")
    return Path(name).absolute()


def _votes(combine: str | int, members: int) -> int:
    rules = {"and": members, "or": 1, "vote": members // 2 + 1}
    rules |= {str(votes): votes for votes in range(1, members + 1)}
    if (votes := rules.get(str(combine).lower())) is None:
        raise ValueError(f"combine must be and, or, vote, or 1 to {members} votes; got {combine!r}")
    return votes
