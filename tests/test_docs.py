import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/analyze.md", "docs/detectors.md", "docs/opencv.md", "docs/video.md"]
)
def test_the_python_example_runs(page, photos, monkeypatch, capsys):
    monkeypatch.chdir(photos.parent)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert "photos/a.jpg" in capsys.readouterr().out
