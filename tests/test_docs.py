"""The manual's Python runs. So do its commands, where they need only the test's own files."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from facekit.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNS = re.compile(r"facekit (analyze photos/|evaluate photos|head (template|urdf)|convert dense)")
NEEDS_MORE = re.compile(r"--ray|mine\.|cuda|\$")
RELEASED = ROOT / "tests/released/0.1.0/manual.md"  # whose programs must keep working


def blocks(kind):
    return [
        pytest.param(text, id=f"{page.name}-{index}")
        for page in [*PAGES, RELEASED]
        for index, text in enumerate(
            re.findall(rf"```{kind}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.fixture(autouse=True)
def workplace(photos, monkeypatch):
    monkeypatch.chdir(photos.parent)
    (photos / "c.jpg").unlink()
    (photos / "labels.csv").write_text("file,smile,race\na.jpg,1,a\n")


@pytest.mark.parametrize("example", blocks("python"))
def test_a_python_example_runs(example, capsys):
    if "import ray" in example:
        pytest.skip("tests/cli/test_cluster.py runs it, on a cluster of its own")
    exec(example, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "example", [b for b in blocks("sh") if re.search("^facekit ", b.values[0], re.M)]
)
def test_a_command_runs_or_at_least_has_those_options(example):
    for line in re.findall(r"^facekit .*", example.replace("\\\n", ""), re.M):
        call, _, target = line.partition(" #")[0].partition(" > ")
        words, command = shlex.split(call)[1:], typer.main.get_command(app)
        for word in words:
            command = getattr(command, "commands", {}).get(word, command)
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= options, line
        if RUNS.match(line) and not NEEDS_MORE.search(line):
            run = CliRunner().invoke(app, words)
            assert run.exit_code == 0, run.output
            Path(target.strip() or "stdout").write_text(run.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
