import base64
import io
import json
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics
from typer.testing import CliRunner

from facekit.cli import app
from facekit.faces.schema import POINT_COLUMNS

BOX = list("xywh")


def evaluate(folder, *arguments, status=0):
    call = ["evaluate", folder, "--json", folder / "out.json", "--overwrite", *arguments]
    run = CliRunner().invoke(app, list(map(str, call)), catch_exceptions=False)
    assert run.exit_code == status, run.output
    return run.output if status == 2 else json.loads((folder / "out.json").read_text())


def judged(folder, labels, results, *arguments):
    for name in labels.file.unique():
        (folder / name).touch()
    labels.to_csv(folder / "labels.csv", index=False)
    results.to_csv(folder / "results.csv", index=False)
    return evaluate(folder, "--results", folder / "results.csv", *arguments)


def boxes(rng):
    labels = pd.DataFrame(rng.uniform((0, 0, 20, 20), (400, 400, 60, 60), (300, 4)), columns=BOX)
    labels = labels.assign(file=[f"{n % 30}.jpg" for n in range(300)], invalid=0, hard=1)
    labels = labels.assign(easy=1 * (labels.w > 45), medium=1 * (labels.w > 30))
    faces = labels.sample(600, replace=True, random_state=0)
    results = faces[BOX] + rng.normal(0, 4, (600, 4))
    return labels, results.assign(source="far/" + faces.file, score=rng.random(600))


def six_points(rng):
    labels, results = boxes(rng)
    places = (0.3, 0.3), (0.7, 0.3), (0.5, 0.5), (0.3, 0.8), (0.5, 0.9), (0.7, 0.8)
    points = {}
    for index, (across, down) in enumerate(places):
        points |= {
            f"x{index}": labels.x + across * labels.w,
            f"y{index}": labels.y + down * labels.h,
        }
    return labels[["file"]].assign(**points), results


def described(rng, count=400):
    def noisy(truth):
        return 1 / (1 + np.exp(rng.normal(1 - 2 * truth, 1.5)))

    labels = pd.DataFrame(rng.uniform(80, 120, (count, 136)), columns=POINT_COLUMNS)
    flags = {name: rng.integers(2, size=count) for name in ("smile", "male", "AU01_c", "AU04_c")}
    others = {"file": [f"{n}.jpg" for n in range(count)], "age": rng.integers(80, size=count)}
    angles = {name: rng.uniform(-70, 70, count) for name in ("pan", "tilt")}
    labels = labels.join(
        pd.DataFrame(flags | others | angles | {"race": rng.choice([*"abc"], count)})
    )
    age = (labels.age + rng.normal(0, 8, count)).clip(0)
    answers = {
        **{"source": labels.file, "x": 70.0, "y": 70.0, "w": 60.0, "h": 60.0, "score": 0.9},
        **{name: noisy(labels[name]) for name in ("smile", "male")},
        **{unit: noisy(labels[f"{unit}_c"]).round(1) for unit in ("AU01", "AU04")},
        **{"AU12": noisy(labels.smile), "AU45": rng.random(count), "age": age},
        "age_group": np.select([age < 18, age <= 45], ["<18", "18-45"], ">45"),
        "age_decade": np.where(age >= 60, "60+", (age // 10 * 10).astype(int).astype(str) + "s"),
        "yaw": labels.pan + rng.normal(0, 30, count),
        "pitch": labels.tilt + rng.normal(0, 30, count),
    }
    results = (labels[list(POINT_COLUMNS)] + rng.normal(0, 1, (count, 136))).join(
        pd.DataFrame(answers)
    )
    results.loc[::10, results.columns != "source"] = np.nan
    return labels, pd.concat([results, results[5::7].dropna().assign(x=300.0, w=90.0, smile=0.5)])


@pytest.mark.parametrize("example", [boxes, six_points, described])
def test_agrees_with_the_reference_scorer(tmp_path, shared, example):
    labels, results = example(np.random.default_rng(0))
    ours = judged(tmp_path, labels, results)["figures"]
    score = runpy.run_path(str(shared / "data" / "score.py"))["score"]
    expected = {n: v for n, v in score(labels, results).items() if not n.endswith("worst_group")}
    assert len(expected) >= 3
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_groups_agree_with_scikit_learn(tmp_path):
    labels, results = described(np.random.default_rng(1))
    by = judged(tmp_path, labels, results, "--by", "race", "--by", "Race,male")["by"]
    assert len(by["Race,male"]) == 6
    for race, truth in labels.groupby("race"):
        said, group = results[: len(labels)].loc[truth.index], by["race"][race]
        figures, found = group["figures"], said.w.notna()
        assert group["rows"] == len(truth)
        assert figures["AU04_auc"] == pytest.approx(
            metrics.roc_auc_score(truth.AU04_c, said.AU04.fillna(0)), abs=1e-6
        )
        assert figures["AU01_f1"] == pytest.approx(
            metrics.f1_score(truth.AU01_c, said.AU01 > 0.5), abs=1e-6
        )
        answers = np.where(found, said.male > 0.5, 2)
        assert (
            group["confusions"]["male"]["counts"]
            == metrics.confusion_matrix(truth.male, answers)[:2].tolist()
        )


def test_average_precision_of_a_worked_example(tmp_path):
    labels = pd.DataFrame({"file": "a.jpg", "x": [0, 100, 200, 300], "y": 0, "w": 50, "h": 50})
    labels["invalid"] = [0, 0, 0, 1]
    # A hit, an ignored face, a second box on the first face, a hit, and a false alarm.
    results = pd.DataFrame(
        {"source": "a.jpg", "x": [0, 300, 5, 100, 500], "y": 0, "w": 50, "h": 50}
    )
    figures = judged(tmp_path, labels, results.assign(score=[0.9, 0.8, 0.7, 0.6, 0.5]))["figures"]
    assert figures["ap"] == pytest.approx((1 + 2 / 3) / 3, abs=1e-6)
    assert figures["false_alarms"] == 2


def test_a_report_holds_its_pictures_and_keeps_text_as_text(photos, astronaut, encode):
    (photos / "a.jpg").rename(photos / "<b>.jpg")
    encode(photos / "v.mp4", [astronaut] * 3)
    rows = ["<b>.jpg,,0,5,<script>", "c.jpg,,1,30,x", "d/a.jpg,,1,30,x", "v.mp4,2,0,,x"]
    (photos / "labels.csv").write_text("\n".join(["file,frame,smile,age,team", *rows]))
    figures = evaluate(photos, "--html", photos / "r.html", "--by", "team", status=1)["figures"]
    assert (figures["found"], figures["smile"], figures["children_called_adults"]) == (0.5, 0, 1)
    page = (photos / "r.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "&lt;b&gt;.jpg" in page
    assert "v.mp4, frame 2" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    pictures = [Image.open(io.BytesIO(base64.b64decode(s.split("base64,")[1]))) for s in sources]
    assert {picture.format for picture in pictures} == {"PNG", "JPEG"}


@pytest.mark.parametrize(
    ("labels", "arguments", "fault"),
    [
        ("file,smile\na.jpg,1", ["--by", "race"], "no column `race`"),
        ("file,smile\na.jpg,1", ["--split", "test"], "no rows in the split test"),
        ("file,smile\nz.jpg,1", [], "line 2: there is no file"),
        ("file,glasses\na.jpg,1", [], "nothing answers the labels glasses"),
        ("file,smile\nb.PNG,1", ["--results", "r.csv"], "the results lack 1 of"),
        ("file,smile\na.jpg,1", ["--html", "labels.csv"], "no input"),
    ],
)
def test_names_a_wrong_call(photos, monkeypatch, labels, arguments, fault):
    monkeypatch.chdir(photos)
    (photos / "labels.csv").write_text(labels)
    (photos / "r.csv").write_text("source,x,y,w,h,score\na.jpg,1,1,9,9,1\n")
    assert fault in evaluate(photos, *arguments, status=2)
