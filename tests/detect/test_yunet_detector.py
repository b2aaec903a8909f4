import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from facekit import Analyzer, ModelError, models


def constant_yunet(file, cells_in=64):
    """For a fixed 64 x 64 input, one face in row 1, column 2 of the stride-16 grid."""
    outputs = {
        f"{kind}_{stride}": np.zeros((1, (cells_in // stride) ** 2, width), np.float32)
        for stride in (8, 16, 32)
        for kind, width in (("cls", 1), ("obj", 1), ("bbox", 4))
    }
    outputs["cls_16"][0, 6], outputs["obj_16"][0, 6] = 0.64, 1
    outputs["bbox_16"][0, 6] = 0.5, 0.25, 0, np.log(1.5)
    graph = helper.make_graph(
        [
            helper.make_node("Constant", [], [n], value=numpy_helper.from_array(v))
            for n, v in outputs.items()
        ],
        "yunet",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, 64, 64])],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, v.shape) for n, v in outputs.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), file
    )
    return Analyzer(tasks="detect", detector=file, device="cpu")


def test_decodes_a_model_of_fixed_size(tmp_path):
    faces = constant_yunet(tmp_path / "y.onnx")(np.zeros((400, 640, 3), np.uint8))
    np.testing.assert_allclose(faces.values[:, :5], [[320, 80, 160, 240, 0.8]], rtol=1e-6)


def test_refuses_outputs_of_another_shape(tmp_path):
    with pytest.raises(ModelError, match="shapes"):
        constant_yunet(tmp_path / "y.onnx", cells_in=96)(np.zeros((64, 64), np.uint8))


def test_refuses_other_networks_and_other_files(tmp_path):
    with pytest.raises(ModelError, match="'cls_8' is missing"):
        Analyzer(detector=models.ATTRIBUTES)
    (tmp_path / "text.onnx").write_text("hello")
    with pytest.raises(ModelError, match=r"text\.onnx"):
        Analyzer(detector=tmp_path / "text.onnx")


def test_agrees_with_opencvs_yunet(shared, astronaut, overlap, tmp_path):
    model = shared / "peers" / "yunet_n_dynamic.onnx"
    fixed = onnx.load(model)  # OpenCV 4 takes no free sizes
    for axis, size in zip(
        fixed.graph.input[0].type.tensor_type.shape.dim, (1, 3, 512, 512), strict=True
    ):
        axis.dim_value = size
    onnx.save(fixed, tmp_path / "fixed.onnx")
    opencv = cv2.FaceDetectorYN.create(str(tmp_path / "fixed.onnx"), "", (512, 512), 0.6)
    _, expected = opencv.detect(cv2.cvtColor(astronaut, cv2.COLOR_RGB2BGR))
    faces = Analyzer(detector=model, device="cpu")(astronaut)
    assert len(faces) == len(expected) == 1
    assert overlap(faces.boxes[0], expected[0, :4]) > 0.95
    assert faces.score[0] == pytest.approx(expected[0, -1], abs=1e-3)
