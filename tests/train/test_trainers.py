import csv
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from facekit import Analyzer, _core, models

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from facekit.train import loop  # noqa: E402
from facekit.train.detector import networks, search, verifier  # noqa: E402
from facekit.train.layers import pixels_to_input  # noqa: E402
from facekit.train.nn.quantise import quantise  # noqa: E402
from facekit.train.nn.restore import restore  # noqa: E402

RELEASED_DETECTOR = Path(__file__).parents[1] / "released/0.1.0/dense.safetensors"


@pytest.fixture
def one_face(tmp_path, monkeypatch, astronaut, astronaut_face):
    monkeypatch.setattr(search, "MOSAICS_A_STEP", 2)
    monkeypatch.setattr(search, "CALIBRATION_MOSAICS", 16)
    monkeypatch.setattr(verifier, "CROPS_A_STEP", 24)
    monkeypatch.setattr(verifier, "CALIBRATION_CROPS", 200)
    Image.fromarray(astronaut).save(tmp_path / "a.png")
    with (tmp_path / "labels.csv").open("w") as file:
        csv.writer(file).writerows([["file", *"xywh", "roll"], ["a.png", *astronaut_face, 0]])
    return tmp_path


def test_a_detector_learns_its_training_face_and_its_roll(
    one_face, astronaut, astronaut_face, overlap, train
):
    model = one_face / "d.safetensors"
    train(
        "detector",
        one_face,
        "--unlabelled",
        one_face,
        "-o",
        model,
        "--steps",
        400,
        "--verifier-steps",
        300,
    )
    faces = Analyzer(tasks="detect", detector=model, min_score=0.1)(astronaut)
    assert overlap(faces.boxes[0], astronaut_face) > 0.6
    x, y, w, h = astronaut_face
    sideways, candidate = np.rot90(astronaut).copy(), [[y, 512 - x - w, h, w, 0.5]]
    roll = _core.Verifier(model.read_bytes())(sideways, np.float32(candidate))[0, 4]
    assert roll == pytest.approx(-90, abs=25)


@pytest.mark.parametrize("start", ["dense", RELEASED_DETECTOR])
def test_a_detector_goes_on_from_either_format_and_refuses_other_data(
    one_face, astronaut, train, start
):
    call = "detector", one_face, "-o", one_face / "d.safetensors", "--steps", 4, "--start", start
    train(*call)
    assert len(_core.Proposer((one_face / "d.safetensors").read_bytes())(astronaut, None)) > 0
    assert "continuing from step 4" in train(*call)
    assert "other settings" in train(*call[:-2], status=2)
    assert "more steps" in train(*call, "--steps", 2, status=2)
    Image.fromarray(astronaut // 2).save(one_face / "a.png")
    assert "other pictures" in train(*call, status=2)


def engines_outputs(arrays, prefix, pictures):
    outputs = _core.Int8Network(safetensors.numpy.save(arrays), prefix)(list(pictures))
    return [output.transpose(0, 3, 1, 2) for output in outputs]


def assert_follows(outputs, expected):
    for ours, theirs in zip(outputs, expected, strict=True):
        ours = ours.detach().numpy()
        theirs = theirs[:, : ours.shape[1]]
        errors = np.sqrt(((ours - theirs) ** 2).mean((0, 2, 3)))
        assert (errors < 0.2 * theirs.std((0, 2, 3))).all()


@pytest.fixture(params=["search", "verifier"])
def part(request, astronaut):
    """A network's name, and pictures of the size that it takes."""
    if request.param == "search":
        return "search", astronaut[None]
    return "verifier", np.array(
        [
            astronaut[y : y + 192 : 4, x : x + 192 : 4]
            for x in range(0, 320, 32)
            for y in range(0, 320, 32)
        ]
    )


def test_a_quantised_network_follows_the_float_one(part, settled):
    torch.manual_seed(0)
    name, pictures = part
    inputs = pixels_to_input(torch.tensor(pictures))
    network = settled(getattr(networks, f"new_{name}_network")(), inputs)
    assert_follows(network(inputs), engines_outputs(quantise(network, inputs), "", pictures))


def test_a_restored_network_follows_the_quantised_one(part):
    name, pictures = part
    inputs = pixels_to_input(torch.tensor(pictures))
    arrays = safetensors.numpy.load_file(models.DETECTORS["dense"])
    network = restore(arrays, f"{name}.", getattr(networks, f"{name.upper()}_OUTPUTS"), inputs)
    for mode in network.eval, network.train:
        assert_follows(mode()(inputs), engines_outputs(arrays, f"{name}.", pictures))


def test_a_continued_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)

    def fitted(name, steps_allowed):
        torch.manual_seed(0)
        network, allowance = torch.nn.Linear(4, 4), iter(range(steps_allowed))

        def batch_loss(rng, step):
            next(allowance)
            return (
                network(torch.tensor(rng.random((8, 4), np.float32), device=network.weight.device))
                .square()
                .mean()
            )

        run = loop.Run(tmp_path / name, 10)
        loop.fit(network, batch_loss, loop.muon(0.01, 0.1), run, run.checkpoint([]))
        return network.weight

    with pytest.raises(StopIteration):
        fitted("broken", 6)
    torch.testing.assert_close(fitted("broken", 4), fitted("unbroken", 10))
