import random
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from pyarrow import parquet

from facekit.tables.parquet import parts_folder

# With small parts, Parquet too has rows on the disk at every kill.
PROGRAM = """
from facekit.cli import app
from facekit.tables import parquet
parquet.PART_ROWS = 200
app()
"""


@pytest.mark.slow
@pytest.mark.parametrize(("source", "output"), [("s.tar", "csv"), ("s.parquet", "parquet")])
def test_twenty_kills_lose_and_double_nothing(pictures, pack, facekit, astronaut, source, output):
    """Each run is killed soon after it adds rows, so that every kill lands amid the work."""
    Image.fromarray(astronaut[:256:4, 96:352:4]).save("small.jpg")
    small, rng = Path("small.jpg").read_bytes(), random.Random(0)
    pack(source, ((f"{index}.jpg", small if index % 97 else b"bad") for index in range(12_000)))
    call = ["analyze", source, "--threads", "1", "--tasks", "detect", "-o"]
    facekit(*call, f"whole.{output}")
    call += [f"t.{output}", "--resume"]

    def written():
        file = Path(f"t.{output}")
        try:
            if output == "csv":
                return file.stat().st_size
            files = [*Path().glob(file.name), *parts_folder(file).glob("part-*")]
            return sum(parquet.read_metadata(each).num_rows for each in files)
        except OSError:  # it is not there yet, or is being replaced
            return 0

    for _ in range(20):
        before = written()
        with subprocess.Popen([sys.executable, "-c", PROGRAM, *call]) as run:
            while written() <= before:
                assert run.poll() is None
                time.sleep(0.002)
            time.sleep(rng.uniform(0, 0.03))
            run.kill()
        assert run.returncode == -9
    assert "resumed after" in facekit(*call).output
    read = getattr(pd, f"read_{output}")
    assert read(f"t.{output}").equals(read(f"whole.{output}"))
