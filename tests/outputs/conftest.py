import numpy as np
import pytest
from typer.testing import CliRunner

from facekit.cli import app


@pytest.fixture
def facekit(tmp_path, monkeypatch):
    """The command, run in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def portrait(astronaut):
    """320 x 240, with the face to the left, so that no turn or mirroring leaves it in place."""
    return astronaut[:240, 140:460]


@pytest.fixture(scope="session")
def shows_face(portrait):
    """Whether the fine detail of the portrait's eyes, nose and mouth is in an upright picture."""

    def detail(pixels, left):
        grey = np.atleast_3d(np.asarray(pixels, float))[..., :3].mean(axis=2)
        return np.diff(grey[85:160, left + 52 : left + 114], axis=0).ravel()

    def shows(pixels, left=0):
        original = detail(portrait, 0)
        share = detail(pixels, left) @ original / (original @ original)
        assert not 0.1 < share < 0.6, "neither hidden nor shown"
        return share > 0.6

    return shows
