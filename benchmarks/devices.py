"""Ray against a plain run on the same cores, and CUDA against a plain loop."""

import subprocess
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.bench import COMMAND, Bench, MissingError, Rows, existing, require_package
from benchmarks.timing import each, race, ratio
from facekit import Analyzer, DeviceError, models
from facekit.media.images import read_rgb
from facekit.runtime import cuda as provider
from facekit.runtime.sessions import open_session

PHOTOS = 10_000
FACES, PLAIN_BATCH = 4096, 32


def cluster(bench: Bench) -> Rows:
    """The steady rate is from a fifth of the table to its end."""
    require_package("ray")
    folder = bench.linked("photos", islice(cycle(bench.photos()), PHOTOS))
    rows: Rows = []
    for name, options in {"plain": (), "Ray": ("--ray", "local")}.items():
        started, file, sizes = time.monotonic(), bench.scratch / f"{name}.csv", []
        call = [*COMMAND, "analyze", str(folder), "-o", str(file), "--device=cpu", *options]
        with subprocess.Popen(call, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                time.sleep(0.05)
                sizes.append((time.monotonic(), file.stat().st_size if file.exists() else 0))
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, call)
        whole = sizes[-1][1]
        (start, first), (end, _) = (
            next(s for s in sizes if s[1] >= share * whole) for share in (0.2, 1)
        )
        rate = PHOTOS * (1 - first / whole) / (end - start)
        rows.append(
            {
                "run": name,
                "whole s": round(sizes[-1][0] - started, 1),
                "photos a second": round(rate),
            }
        )
        rows[-1]["x plain"] = round(rate / rows[0]["photos a second"], 2)
        rows[-1]["same rows"] = file.read_bytes() == (bench.scratch / "plain.csv").read_bytes()
    return rows


def cuda(bench: Bench) -> Rows:
    """Milliseconds for ResNet-50. facekit's include finding and cropping the faces."""
    model: Path = existing(bench.resnet, "--resnet")
    try:
        ours = Analyzer(tasks="attributes", model=model, device="cuda")
    except DeviceError as error:
        raise MissingError(f"a GPU: {error}") from None
    crowd = np.tile(read_rgb(models.SAMPLE_PHOTO)[30:210:3, 60:240:3], (4, 8, 1))
    on_gpu, on_cpu = ours(crowd), Analyzer(tasks="attributes", model=model, device="cpu")(crowd)
    session = open_session(model, provider.PROVIDER)
    batch = {"faces": np.zeros((PLAIN_BATCH, 3, 224, 224), np.float32)}
    contenders = {
        "plain loop": each(
            lambda _: [session.run(None, batch) for _ in range(FACES // PLAIN_BATCH)]
        ),
        "facekit": each(lambda _: list(ours.map([crowd] * (FACES // len(on_gpu))))),
    }
    times = race(contenders, [None], bench.rounds)
    gap = float(max(abs(on_gpu[name] - on_cpu[name]).max() for name in ("smile", "male")))
    return [
        {"faces": FACES, **times, "x": ratio(times, "plain loop", "facekit"), "gap to the CPU": gap}
    ]
