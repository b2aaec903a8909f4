import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from facekit import Analyzer, models
from facekit.classic.cascade.files import read_parts, write_parts
from facekit.classic.cascade.parts import HaarFeature
from facekit.cli import app

MEMBERS = ["dense", "cascade", "rowley"]


def detect(picture, detector, combine=None, min_score=0.05):
    analyzer = Analyzer(tasks="detect", detector=detector, combine=combine, min_score=min_score)
    return analyzer(picture).values[:, :5]


@pytest.fixture(scope="module")
def pair(astronaut):
    """Her face upright, and beside it tilted, where only `dense` finds it."""
    face = cv2.resize(astronaut[:240, 105:345], (120, 120), interpolation=cv2.INTER_AREA)
    turn = cv2.getRotationMatrix2D((60, 60), 35, 1)
    return np.hstack([face, cv2.warpAffine(face, turn, (120, 120), borderMode=cv2.BORDER_REFLECT)])


@pytest.mark.parametrize(
    ("combine", "rank"), [("or", 0), ("vote", 1), (None, 1), (2, 1), ("and", 2)]
)
def test_a_face_has_the_deciding_members_score_and_the_first_ones_box(combine, rank, pair):
    alone = [detect(pair[:, :120], member)[0] for member in MEMBERS]
    scores = sorted((face[4] for face in alone), reverse=True)
    assert detect(pair[:, :120], MEMBERS, combine)[0].tolist() == [*alone[0][:4], scores[rank]]


def test_networks_that_vote_on_windows_rank_as_their_rules_do(pair):
    def score(detector, combine=None):
        return detect(pair, detector, combine)[0, 4]

    one, two = score("rowley"), score("rowley-2")
    assert score("rowley-and") < min(one, two) <= max(one, two) < score("rowley-or")
    assert score("rowley-and") < score("rowley-vote") < score("rowley+rowley-2+rowley-3", "or")
    assert score("rowley+rowley", "and") == score("rowley+rowley+rowley-2") == one


def test_or_keeps_what_one_finds_and_and_does_not(pair):
    def sides(combine):
        return sorted(detect(pair, "cascade+dense", combine, min_score=0.5)[:, 0] // 120)

    assert sides("or") == [0, 1] and sides("and") == [0]


def test_boxes_of_another_convention_are_the_same_face(pair, overlap, tmp_path):
    pair = np.pad(pair[:, :120], ((30, 30), (30, 30), (0, 0)), "edge")

    def inset(x, y, w, h):
        return x + 9, y + 9, w, h

    parts = read_parts(models.DETECTORS["cascade"])
    parts.window = 42, 42
    parts.features = [
        HaarFeature(tuple(inset(*box) for box in boxes), tuple(4 * w for w in weights))
        for boxes, weights, _ in parts.features  # the weights make up for the larger area
    ]
    write_parts(parts, tmp_path / "loose.safetensors")
    loose, tight = (detect(pair, d)[0] for d in (tmp_path / "loose.safetensors", "rowley"))
    assert overlap(loose[:4], tight[:4]) < 0.4
    both = detect(pair, ["rowley", tmp_path / "loose.safetensors"], "and")[0]
    assert both.tolist() == [*tight[:4], min(tight[4], loose[4])]


def test_faces_that_touch_stay_apart(astronaut):
    crowd = np.tile(astronaut[55:185:3, 175:275:3], (3, 4, 1))
    assert len(detect(np.pad(crowd, ((9, 9), (9, 9), (0, 0))), "dense+rowley", "and", 0.5)) == 12


def test_a_file_with_a_plus_in_its_name_is_one_detector(pair, tmp_path):
    file = shutil.copy(models.DETECTORS["cascade"], tmp_path / "a+b.safetensors")
    np.testing.assert_array_equal(detect(pair, str(file)), detect(pair, "cascade"))


def test_the_command_line_combines(photos, tmp_path):
    options = ["--detector", "dense+cascade", "--combine", "and", "-o", str(tmp_path / "t.csv")]
    assert CliRunner().invoke(app, ["analyze", str(photos / "b.PNG"), *options]).exit_code == 0
    expected = Analyzer(detector=["dense", "cascade"], combine="and")(photos / "b.PNG")
    assert len(expected) == 2
    np.testing.assert_allclose(pd.read_csv(tmp_path / "t.csv").score, expected.values[:, 4], 1e-3)


@pytest.mark.parametrize(
    ("detector", "combine", "message"),
    [
        ("dense", "and", "two or more detectors"),
        ([], None, "two or more detectors"),
        ("dense+cascade", 3, "1 to 2 votes"),
        ("dense+cascade", "xor", "and, or, vote"),
        ("dense+casade", "and", "'casade' is neither a file nor one of"),
    ],
)
def test_a_wrong_choice_says_what_would_work(detector, combine, message):
    with pytest.raises(ValueError, match=message):
        Analyzer(detector=detector, combine=combine)
