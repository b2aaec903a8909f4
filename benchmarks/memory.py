"""The command's resident memory over 20,000 photos. Linux only."""

import itertools
import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.bench import Bench, Rows

PHOTOS = 20_000


def memory(bench: Bench) -> Rows:
    folder = bench.scratch / "photos"
    folder.mkdir()
    files = itertools.cycle(bench.files("wider") + bench.files("celeba")[:2000])
    for index, file in enumerate(itertools.islice(files, PHOTOS)):
        (folder / f"{index:05}.jpg").symlink_to(file.resolve())
    return [_watch(folder, bench.scratch / f"memory.{kind}") for kind in ("csv", "parquet")]


def _watch(folder: Path, output: Path) -> dict[str, object]:
    call = [sys.executable, "-m", "facekit", "analyze", str(folder), "-o", str(output)]
    peaks = []
    with subprocess.Popen([*call, "--device", "cpu"]) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks += [round(int(kb) * 1024 / 1e6) for kb in re.findall(r"VmHWM:\s*(\d+)", status)]
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, call)
    return {"output": output.suffix} | {
        f"peak MB by {share:.0%}": peaks[round(share * (len(peaks) - 1))]
        for share in (0.25, 0.5, 0.75, 1)
    }
