import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from facekit import Analyzer, _core
from facekit.cli import app

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from facekit.train import loop  # noqa: E402
from facekit.train.attributes import trainer as attribute_trainer  # noqa: E402
from facekit.train.attributes.export import export_onnx  # noqa: E402
from facekit.train.attributes.network import CompactNetwork  # noqa: E402
from facekit.train.attributes.targets import head_targets, multi_task_loss  # noqa: E402
from facekit.train.detector import trainer as detector_trainer  # noqa: E402
from facekit.train.detector.network import DenseNetwork  # noqa: E402
from facekit.train.detector.quantise import quantise  # noqa: E402
from facekit.train.layers import pixels_to_input  # noqa: E402

NAN = float("nan")


def train(*arguments):
    run = CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)
    assert run.exit_code == 0, run.output


def settled(network, inputs):
    """With random weights, but batch norms that fit these inputs."""
    torch.optim.swa_utils.update_bn([inputs], network)
    return network.eval()


def test_a_detector_learns_its_training_face(
    tmp_path, monkeypatch, astronaut, astronaut_face, overlap
):
    monkeypatch.setattr(detector_trainer, "MOSAICS_A_STEP", 2)
    Image.fromarray(astronaut).save(tmp_path / "a.png")
    (tmp_path / "labels.csv").write_text(
        f"file,x,y,w,h\na.png,{','.join(map(str, astronaut_face))}\n"
    )
    model = tmp_path / "d.safetensors"
    train("detector", tmp_path, "--unlabelled", tmp_path, "-o", model, "--steps", 300)
    faces = Analyzer(tasks="detect", detector=model, min_score=0.1)(astronaut)
    assert overlap(faces.boxes[0], astronaut_face) > 0.6


def test_attribute_heads_learn_from_partly_labelled_rows(tmp_path, monkeypatch, astronaut):
    monkeypatch.setattr(attribute_trainer, "FACES_A_STEP", 16)
    astronaut = astronaut[:256, 96:352]
    pictures = {
        "plain.png": astronaut,
        "blue.png": cv2.cvtColor(astronaut, cv2.COLOR_RGB2BGR) // 3 + 150,
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(tmp_path / name)
    rows = [
        "file,smile,age,age_min,age_max",
        "plain.png,1,,,",
        "plain.png,,20,,",
        "blue.png,0,,60,69",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    train("attributes", tmp_path, "-o", tmp_path / "a.onnx", "--steps", 250)
    plain, blue = Analyzer(model=tmp_path / "a.onnx").map(pictures.values())
    assert blue.smile < 0.3 < 0.7 < plain.smile
    assert plain.age < 30 < 55 < blue.age
    assert "male" not in plain.columns


def test_the_quantised_detector_follows_the_float_one(tmp_path, astronaut):
    torch.manual_seed(0)
    inputs = pixels_to_input(torch.tensor(astronaut)[None])
    network = settled(DenseNetwork(), inputs)
    quantise(network, inputs, tmp_path / "d.safetensors")
    expected = network(inputs)[0].permute(1, 2, 0).detach().numpy()
    error = _core.dense_cells(tmp_path / "d.safetensors", astronaut)[..., :5] - expected
    assert (np.sqrt((error**2).mean((0, 1))) < 0.2 * expected.std((0, 1))).all()


def test_the_pipeline_gives_the_torch_networks_answers(tmp_path, astronaut):
    torch.manual_seed(0)
    patches = torch.tensor(astronaut[:480, :80]).reshape(6, 80, 80, 3)
    network = settled(CompactNetwork(["smile", "male"]), pixels_to_input(patches))
    export_onnx(network, {"smile": 1, "male": 2}, tmp_path / "a.onnx")
    faces = Analyzer(model=tmp_path / "a.onnx", device="cpu")(astronaut)
    crop = _core.resample(astronaut, _core.face_region(faces.boxes[0]), 80, 80)[None, ..., :3]
    logits = network(pixels_to_input(torch.tensor(crop)))
    assert faces.smile[0] == pytest.approx(logits["smile"].sigmoid().item(), abs=3e-3)
    assert faces.male[0] == pytest.approx((logits["male"] / 2).sigmoid().item(), abs=3e-3)


def test_age_targets_sum_to_the_middle_of_the_year_or_band():
    labels = torch.tensor([[NAN, NAN, 26, NAN, NAN], [NAN, NAN, NAN, 10, 19]])
    assert head_targets(labels)["age"].sum(1).tolist() == pytest.approx([26.5, 15])


def test_a_missing_label_gives_no_gradient():
    logits = {name: torch.zeros(2, 1, requires_grad=True) for name in ("smile", "male")}
    multi_task_loss(logits, torch.tensor([[1, NAN, NAN, NAN, NAN], [NAN] * 5])).backward()
    assert (logits["smile"].grad != 0).flatten().tolist() == [True, False]
    assert not logits["male"].grad.any()


def test_a_continued_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)

    def fitted(name, steps_allowed):
        torch.manual_seed(0)
        network, allowance = torch.nn.Linear(4, 4), iter(range(steps_allowed))

        def batch_loss(rng):
            next(allowance)
            return (
                network(torch.tensor(rng.random((8, 4), np.float32), device=network.weight.device))
                .square()
                .mean()
            )

        loop.fit(network, batch_loss, loop.Run(tmp_path / name, 10), 0.01, 0.1)
        return network.weight

    with pytest.raises(StopIteration):
        fitted("broken", 6)
    torch.testing.assert_close(fitted("broken", 4), fitted("unbroken", 10))
