import random
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image


@pytest.mark.slow
@pytest.mark.parametrize(("source", "output"), [("s.tar", "csv"), ("s.parquet", "parquet")])
def test_twenty_kills_lose_and_double_nothing(pictures, pack, facekit, astronaut, source, output):
    """Each run is killed soon after it first writes, so that every kill lands amid the work."""
    Image.fromarray(astronaut[:256:4, 96:352:4]).save("small.jpg")
    small, rng = Path("small.jpg").read_bytes(), random.Random(0)
    pack(source, ((f"{index}.jpg", small if index % 97 else b"bad") for index in range(12_000)))
    call = ["analyze", source, "--threads", "1", "--tasks", "detect", "-o"]
    facekit(*call, f"whole.{output}")
    call += [f"t.{output}", "--resume"]

    def written():
        journal = Path(f".t.{output}.run")
        return journal.exists() and journal.stat().st_mtime_ns

    for _ in range(20):
        before = written()
        with subprocess.Popen([sys.executable, "-m", "facekit", *call]) as run:
            while written() == before:
                assert run.poll() is None
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.8))
            run.kill()
    facekit(*call)
    read = getattr(pd, f"read_{output}")
    assert read(f"t.{output}").equals(read(f"whole.{output}"))
