"""How many threads this process can really run."""

import math
import os
from pathlib import Path


def usable_cores() -> int:
    """The CPU affinity, or a control group's quota where that is less."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = cgroup_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))
    return min([affinity or 1, *(math.ceil(quota) for quota in quotas)])


def cgroup_quotas(membership: Path, mount: Path) -> list[float]:
    """The limits, in cores, of the process's groups and their ancestors (versions 1 and 2)."""
    quotas = []
    for line in _text(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for folder in (mount / controllers / level for level in (group, *group.parents)):
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            fields = " ".join(_text(folder / name) for name in names).split()
            if len(fields) == 2 and fields[0].isdigit():
                quotas.append(int(fields[0]) / int(fields[1]))
    return quotas


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
