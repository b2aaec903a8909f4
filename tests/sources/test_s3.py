"""Against SeaweedFS, a real S3 server. `.ci/full s3` runs these."""

import json
import os
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        "FACEKIT_TESTS_ISOLATED" not in os.environ, reason="needs `weed`, under .ci/isolated"
    ),
]
ACCOUNT = {
    "name": "tests",
    "credentials": [{"accessKey": "key", "secretKey": "secret"}],
    "actions": ["Admin", "Read", "Write", "List"],
}
ENVIRONMENT = {
    "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
    "AWS_ACCESS_KEY_ID": "key",
    "AWS_SECRET_ACCESS_KEY": "secret",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    import s3fs

    folder = tmp_path_factory.mktemp("s3")
    (folder / "s3.json").write_text(json.dumps({"identities": [ACCOUNT]}))
    call = "weed server -dir=. -ip=127.0.0.1 -master.volumeSizeLimitMB=64 -master.telemetry=false"
    call += " -s3 -s3.config=s3.json"
    with pytest.MonkeyPatch.context() as patch, subprocess.Popen(call.split(), cwd=folder) as weed:
        try:
            for name, value in (ENVIRONMENT | {"XDG_CACHE_HOME": str(folder / "cache")}).items():
                patch.setenv(name, value)
            system = s3fs.S3FileSystem(skip_instance_cache=True)
            for _ in range(60):
                try:
                    system.mkdir("bucket")
                    break
                except Exception:  # until it listens
                    assert weed.poll() is None
                    time.sleep(1)
            yield system
        finally:
            weed.kill()


@pytest.fixture
def url(store, pictures, tmp_path):
    """Of a folder that holds `photos`."""
    store.put("photos", f"bucket/{tmp_path.name}/photos", recursive=True)
    return f"s3://bucket/{tmp_path.name}"


def test_a_folder_a_file_and_a_pattern(url, rows):
    assert rows(f"{url}/photos").to_csv().replace(f"{url}/", "") == rows("photos").to_csv()
    assert list(rows(f"{url}/photos/a.jpg", status=0).source) == [f"{url}/photos/a.jpg"]
    assert list(rows(f"{url}/photos/*.jpg").source) == [f"{url}/photos/{n}.jpg" for n in "ac"]


@pytest.mark.parametrize("name", ["s.tar", "s.tar.gz", "s.zip", "s.parquet", "v.mp4"])
def test_a_file_gives_its_local_rows(store, url, pictures, pack, rows, encode, astronaut, name):
    encode(Path(name), [astronaut] * 3) if name == "v.mp4" else pack(name, pictures)
    store.put_file(name, f"{url}/{name}")
    expected = rows(name, "photos/c.jpg").to_csv()
    assert rows(f"{url}/{name}", "photos/c.jpg").to_csv().replace(f"{url}/", "") == expected


def test_a_remote_tables_paths_lead_into_the_store(store, url, rows):
    store.pipe(f"{url}/s.csv", b"file\nphotos/a.jpg\nphotos/gone.jpg\n")
    assert all("--follow-urls" in error for error in rows(f"{url}/s.csv").error)
    assert list(rows(f"{url}/s.csv", "--follow-urls").error != "") == [False, True]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_table_is_sent_guarded_and_resumed(store, url, pictures, facekit, kind):
    call = "analyze", f"{url}/photos", "-o", f"{url}/t.{kind}"
    facekit(*call)
    assert "exists" in facekit(*call, status=2).output
    store.pipe(f"{url}/photos/a.jpg", pictures["b.PNG"])
    assert "resumed after 2 inputs" in facekit(*call, "--resume").output
    facekit(*call[:3], f"whole.{kind}")
    store.get_file(f"{url}/t.{kind}", f"t.{kind}")
    read = getattr(pd, f"read_{kind}")
    assert read(f"t.{kind}").equals(read(f"whole.{kind}"))


def test_blur_keeps_the_layout(url, facekit):
    facekit("blur", f"{url}/photos", "-o", "out")
    assert Path("out/a.jpg").exists() and Path("out/d/a.jpg").exists()


def test_a_missing_object_is_a_wrong_call(url, facekit):
    assert "nothing at" in facekit("analyze", f"{url}/gone.tar", status=2).output
