import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from facekit.batch import tally
from facekit.cli import app
from facekit.tables import parquet

KINDS = ("csv", "jsonl", "parquet")
NAMES = ("=1+1.jpg", 'a,\n"é".jpg', os.fsdecode(b"caf\xe9.jpg"), "<b>.jpg", "-z.jpg")


def analyze(*arguments, status=1):
    run = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)
    assert run.exit_code == status, run.output
    return run.output


def rows(file):
    return pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_bytes()


@pytest.fixture
def inputs(tmp_path, monkeypatch, astronaut, encode):
    """By relative names, which a spreadsheet could take for formulas. One is named twice."""
    monkeypatch.chdir(tmp_path)
    person = astronaut[:256:2, 96:352:2]
    for count, name in enumerate(NAMES):
        Image.fromarray(np.hstack([person[:, :8]] + [person] * (count % 4))).save(name)
    (tmp_path / "bad.jpg").touch()
    encode(tmp_path / "v.mp4", [person] * 4)
    return ["--", *NAMES[:2], "bad.jpg", "v.mp4", NAMES[2], *NAMES[2:], NAMES[0]]


@pytest.mark.parametrize(
    "options", [["-o", "t.csv"], ["-o", "t.jsonl"], ["-o", "t.csv", "--format", "openface"]]
)
def test_a_table_cut_anywhere_ends_whole(tmp_path, inputs, options):
    analyze(*options, "--resume", *inputs)
    whole = (file := tmp_path / options[1]).read_bytes()
    ends = [at + 1 for at, byte in enumerate(whole) if byte == 10]
    for end in [0, *ends, *random.Random(0).sample(range(len(whole)), 8)]:
        file.write_bytes(whole[:end] + b"\0" * (end % 3))
        analyze(*options, "--resume", *inputs)
        assert file.read_bytes() == whole


@pytest.mark.parametrize("seed", range(12))
def test_parquet_stopped_at_any_file_operation_ends_whole(tmp_path, monkeypatch, inputs, seed):
    monkeypatch.setattr(tally, "FLUSH_INPUTS", 1)
    monkeypatch.setattr(parquet, "PART_ROWS", 3)
    analyze("-o", "whole.parquet", *inputs)
    rng = random.Random(seed)

    def failing(real, allowed):
        def operation(*arguments, **more):
            if next(allowed, None) is None:
                raise OSError(28, "No space left on device")
            return real(*arguments, **more)

        return operation

    for _ in range(3):
        allowed = iter(range(rng.randrange(22)))
        with monkeypatch.context() as patch:
            for name in "replace", "unlink", "rmdir":
                patch.setattr(os, name, failing(getattr(os, name), allowed))
            CliRunner().invoke(app, ["analyze", "-o", "t.parquet", "--resume", *inputs])
    analyze("-o", "t.parquet", "--resume", *inputs)
    assert rows(tmp_path / "t.parquet") == rows(tmp_path / "whole.parquet")
    assert not [name for name in os.listdir() if name.endswith((".partial", ".parts", ".lock"))]


@pytest.mark.parametrize("kind", KINDS)
def test_an_ended_run_takes_only_new_files(tmp_path, inputs, kind):
    analyze("-o", f"whole.{kind}", *inputs)
    analyze("-o", f"t.{kind}", *inputs[:5])
    output = analyze("-o", f"t.{kind}", "--resume", *inputs)
    assert "resumed after 3 inputs" in output and "in 4 photos," in output  # one is the bad one
    assert rows(tmp_path / f"t.{kind}") == rows(tmp_path / f"whole.{kind}")


@pytest.mark.parametrize("kind", KINDS)
def test_refuses_other_settings_and_changes_nothing(tmp_path, inputs, kind):
    analyze("-o", file := tmp_path / f"t.{kind}", *inputs)
    before = file.read_bytes()
    for options, fault in (
        (["--min-score", 0.4, *inputs], "`min_score` was None, and is now 0.4"),
        (["--age-model", "svm", *inputs], "`age_hierarchy`"),
        (["--shard", "1/2", *inputs], "`shard`"),
        (["v.mp4"], "not among the inputs"),
        (["--overwrite", *inputs], "choose one"),
    ):
        assert fault in analyze("-o", file, "--resume", *options, status=2)
    (tmp_path / f".t.{kind}.run").unlink()
    assert "missing or damaged" in analyze("-o", file, "--resume", *inputs, status=2)
    assert file.read_bytes() == before


@pytest.fixture
def album(tmp_path, astronaut):
    (folder := tmp_path / "album").mkdir()
    Image.fromarray(np.hstack([astronaut[:256:2, 96:352:2]] * 2)).save(tmp_path / "one.jpg")
    for index in range(900):
        os.link(tmp_path / "one.jpg", folder / f"{index}.jpg")
    analyze(folder, "-o", tmp_path / "whole.csv", status=0)
    return folder


def started(*arguments, **more):
    call = [sys.executable, "-m", "facekit", "analyze", *map(str, arguments)]
    return subprocess.Popen(call, stderr=subprocess.PIPE, text=True, **more)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_loses_nothing_and_a_second_run_is_kept_out(tmp_path, album, number):
    file = tmp_path / "t.csv"
    # A shell's background job, as CI may be, inherits a deafness to Ctrl-C.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with started(album, "-o", file, preexec_fn=hear) as run:
        while not (file.exists() and file.stat().st_size > 10_000):
            assert run.poll() is None
            time.sleep(0.002)
        run.send_signal(signal.SIGSTOP)
        refusal = CliRunner().invoke(app, ["analyze", str(album), "-o", str(file), "--resume"])
        run.send_signal(number)
        run.send_signal(signal.SIGCONT)
        assert run.wait() == (130 if number == signal.SIGINT else -number)
    assert "another run" in refusal.output
    analyze(album, "-o", file, "--resume", status=0)
    assert rows(file) == rows(tmp_path / "whole.csv")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_twenty_kills_at_random_moments(tmp_path, astronaut, encode, kind):
    (folder := tmp_path / "crowds").mkdir()
    crowd = np.tile(astronaut[:256:4, 96:352:4], (4, 6, 1))
    Image.fromarray(crowd).save(tmp_path / "one.jpg")
    encode(folder / "200.mp4", [crowd] * 10)
    for index in range(450):
        os.link(tmp_path / "one.jpg", folder / f"{index}.jpg")
    began, rng = time.monotonic(), random.Random(0)
    started(folder, "-o", whole := tmp_path / f"whole.{kind}").communicate()
    seconds, expected, cut_short = time.monotonic() - began, rows(whole), 0
    for attempt in range(20):
        with started(folder, "-o", file := tmp_path / f"{attempt}.{kind}") as run:
            time.sleep(rng.uniform(0, seconds))
            run.kill()
        cut_short += run.returncode != 0
        analyze(folder, "-o", file, "--resume", status=0)
        assert rows(file) == expected
    assert cut_short >= 10


def test_a_full_disk_loses_nothing(tmp_path, album):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000,) * 2)

    with started(album, "-o", file := tmp_path / "t.csv", preexec_fn=limit) as run:
        assert f"File too large: '{file}'" in run.stderr.read()
        assert run.wait() == 3
    analyze(album, "-o", file, "--resume", status=0)
    assert rows(file) == rows(tmp_path / "whole.csv")


@pytest.mark.parametrize("first", [0, 1])
def test_shards_put_together_are_a_plain_run(tmp_path, inputs, first):
    named = ["--", *dict.fromkeys(inputs[1:])]
    analyze("-o", "whole.csv", *named)
    for index in range(first, first + 3):
        call = [
            "analyze",
            "-o",
            f"{index}.csv",
            "--shard",
            f"{index}/3",
            "--draw",
            "../d" + str(first) + tmp_path.name,
        ]
        assert CliRunner().invoke(app, [*call, *named]).exit_code < 2
    parts = [pd.read_csv(f"{index}.csv", dtype=str) for index in range(first, first + 3)]
    whole, joined = (
        table.sort_values("source", kind="stable").to_csv(index=False)
        for table in (pd.read_csv("whole.csv", dtype=str), pd.concat(parts))
    )
    assert joined == whole
    assert all(len(part) for part in parts)
    assert "--shard takes" in analyze("--shard", "4/3", *named, status=2)
