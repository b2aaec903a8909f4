import numpy as np
import pytest
from PIL import Image

from facekit import Analyzer, _core, models

torch = pytest.importorskip("torch", reason="needs the `train` extra")

from facekit.train import loop  # noqa: E402
from facekit.train.detector import trainer as detector_trainer  # noqa: E402
from facekit.train.detector.network import DenseNetwork  # noqa: E402
from facekit.train.detector.quantise import quantise  # noqa: E402
from facekit.train.detector.restore import restored  # noqa: E402
from facekit.train.layers import pixels_to_input  # noqa: E402


def test_a_detector_learns_its_training_face(
    tmp_path, monkeypatch, astronaut, astronaut_face, overlap, train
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


def test_the_quantised_detector_follows_the_float_one(tmp_path, astronaut, settled):
    torch.manual_seed(0)
    inputs = pixels_to_input(torch.tensor(astronaut)[None])
    network = settled(DenseNetwork(), inputs)
    quantise(network, inputs, tmp_path / "d.safetensors")
    expected = network(inputs)[0].permute(1, 2, 0).detach().numpy()
    error = _core.dense_cells(tmp_path / "d.safetensors", astronaut)[..., :5] - expected
    assert (np.sqrt((error**2).mean((0, 1))) < 0.2 * expected.std((0, 1))).all()


def test_a_restored_detector_follows_the_quantised_one(astronaut):
    inputs, file = pixels_to_input(torch.tensor(astronaut)[None]), models.DETECTORS["dense"]
    network, expected = restored(file, inputs), _core.dense_cells(file, astronaut)[..., :5]
    for mode in network.eval, network.train:
        error = mode()(inputs)[0].permute(1, 2, 0).detach().numpy() - expected
        assert (error.std((0, 1)) < 0.2 * expected.std((0, 1))).all()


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

        loop.fit(network, batch_loss, loop.Run(tmp_path / name, 10), loop.muon(0.01, 0.1))
        return network.weight

    with pytest.raises(StopIteration):
        fitted("broken", 6)
    torch.testing.assert_close(fitted("broken", 4), fitted("unbroken", 10))
