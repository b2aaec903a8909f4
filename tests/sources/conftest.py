import io
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from facekit.cli import app


@pytest.fixture
def pictures(photos, monkeypatch):
    """The bytes of `photos` by name, with the current folder just above it."""
    monkeypatch.chdir(photos.parent)
    return {name: (photos / name).read_bytes() for name in ("a.jpg", "b.PNG", "c.jpg", "d/a.jpg")}


@pytest.fixture(scope="session")
def facekit():
    def run(*arguments, status=1, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def rows(facekit):
    """What `analyze -o -` prints, with every cell as text."""

    def analyze(*arguments, **more):
        text = facekit("analyze", *arguments, "-o", "-", **more).stdout
        return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)

    return analyze


@pytest.fixture(scope="session")
def pack():
    """Writes the kind of file that the name ends in, from (name, bytes) pairs or a dictionary."""

    def write(file, members):
        members = list(members.items() if isinstance(members, dict) else members)
        if file.endswith(".parquet"):
            names, contents = zip(*members, strict=True)
            parquet.write_table(pa.table({"name": names, "jpg": contents}), file, row_group_size=3)
        elif file.endswith(".zip"):
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in members:
                    archive.writestr(name, content)
        else:
            with tarfile.open(file, "w:gz" if file.endswith(".gz") else "w") as archive:
                for name, content in members:
                    (entry := tarfile.TarInfo(name)).size = len(content)
                    archive.addfile(entry, io.BytesIO(content))
        return Path(file)

    return write
