"""On a real Ray cluster, on loopback. Each is a process of its own, as Ray's state is global."""

import os
import re
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from facekit import AnalyzeBatch

COMMAND = [sys.executable, "-m", "facekit", "analyze"]
on_a_cluster = pytest.mark.skipif(
    "FACEKIT_TESTS_ISOLATED" not in os.environ, reason="Ray is started only under .ci/isolated"
)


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


@on_a_cluster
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
        workers = []
        while not (len(workers) == 2 and file.exists() and file.stat().st_size > 10_000):
            assert run.poll() is None
            time.sleep(0.01)
            with suppress(psutil.NoSuchProcess):
                family = [run, *run.children(recursive=True)]
                workers = [each for each in family if "ray::_run_task" in " ".join(each.cmdline())]
        sockets = [each for process in family for each in process.net_connections()]
        workers[0].kill()
        assert len(pd.read_csv(file, on_bad_lines="skip")) < 1200
        assert run.wait(300) == 1
    assert file.read_bytes() == (tmp_path / "plain.csv").read_bytes()
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} <= {"127.0.0.1", "::1"}


@on_a_cluster
@pytest.mark.parametrize("shards", [1, 3])  # members are sent to workers; workers read shards
def test_archives_and_tables_give_a_plain_runs_rows(photos, tmp_path, shards):
    pytest.importorskip("ray", reason="needs the `ray` extra")
    pd.DataFrame({"id": [7], "jpg": [(photos / "a.jpg").read_bytes()]}).to_parquet(
        tmp_path / "0.parquet"
    )
    inputs = ["0.parquet", *(f"{index}.tar" for index in range(1, shards))]
    for name in inputs[1:]:
        with tarfile.open(tmp_path / name, "w") as archive:
            archive.add(photos, "photos")
    call = [*COMMAND, *inputs, "photos", "--keep-column", "id", "--threads", "2", "-o", "-"]
    plain, on_ray = (
        subprocess.run([*call, *more], cwd=tmp_path, capture_output=True, timeout=300)
        for more in ([], ["--ray", "local"])
    )
    assert on_ray.returncode == plain.returncode == 1, on_ray.stderr
    assert on_ray.stdout == plain.stdout
    assert b"Warning" not in on_ray.stderr


@on_a_cluster
def test_the_callable_runs_in_map_batches(photos, tmp_path):
    pytest.importorskip("ray", reason="needs the `ray` extra")
    page = (Path(__file__).parents[2] / "docs" / "batch.md").read_text()
    example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1]
    program = "from facekit.batch.ray_connection import connected\n"
    program += f"with connected('local', 2): exec({example!r})"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300, cwd=tmp_path)
    table = pd.read_parquet(tmp_path / "faces")
    assert (len(table), table.smile.count(), table.error.count()) == (6, 3, 2)
