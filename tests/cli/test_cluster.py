"""On a real Ray cluster, on loopback. Each is a process of its own, as Ray's state is global."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from facekit import AnalyzeBatch

COMMAND = [sys.executable, "-m", "facekit", "analyze"]


def test_the_callable_takes_paths_bytes_and_arrays(photos, analyzer):
    file = photos / "b.PNG"
    expected = analyzer(file).to_arrow()
    for batch in (
        {"path": np.array([str(file)], object)},
        {"path": [str(file)], "bytes": [file.read_bytes()]},
        {"path": [str(file)], "image": np.asarray(Image.open(file))[None]},
    ):
        assert AnalyzeBatch(device="cpu")(batch) == expected
    with pytest.raises(ValueError, match="expected a column photo"):
        AnalyzeBatch("photo")(batch)


def test_a_killed_worker_loses_and_doubles_nothing(photos, tmp_path, astronaut, encode):
    pytest.importorskip("ray", reason="needs the `ray` extra")
    import psutil  # which Ray brings

    encode(photos / "clip.mp4", [astronaut] * 5)
    for index in range(1500):
        os.link(photos / "a.jpg", photos / "d" / f"{index}.jpg")
    subprocess.run([*COMMAND, "photos", "-o", "plain.csv"], cwd=tmp_path)
    file = tmp_path / "ray.csv"
    call = [*COMMAND, "photos", "-o", file, "--ray", "local", "--threads", "2"]
    with psutil.Popen(call, cwd=tmp_path) as run:
        while not (file.exists() and file.stat().st_size > 10_000):
            assert run.poll() is None
            time.sleep(0.01)
        family = [run, *run.children(recursive=True)]
        workers = [each for each in family if "MapBatches(_Worker)" in " ".join(each.cmdline())]
        sockets = [each for process in family for each in process.net_connections()]
        assert len(workers) == 2
        workers[0].kill()
        assert len(pd.read_csv(file, on_bad_lines="skip")) < 1200
        assert run.wait(300) == 1
    assert file.read_bytes() == (tmp_path / "plain.csv").read_bytes()
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} <= {"127.0.0.1", "::1"}


def test_the_callable_runs_in_map_batches(photos, tmp_path):
    pytest.importorskip("ray", reason="needs the `ray` extra")
    page = (Path(__file__).parents[2] / "docs" / "batch.md").read_text()
    example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1]
    program = "from facekit.batch.ray_connection import connected\n"
    program += f"with connected('local', 2): exec({example!r})"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300, cwd=tmp_path)
    table = pd.read_parquet(tmp_path / "faces")
    assert (len(table), table.smile.count(), table.error.count()) == (6, 3, 2)
