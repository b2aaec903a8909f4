import json
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pycocotools.coco import COCO
from skimage.transform import SimilarityTransform

# InsightFace's `arcface_dst`.
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655],
     [70.7299, 92.2041]]
)  # fmt: skip


def five_of(points):
    return np.array([points[36:42].mean(0), points[42:48].mean(0), *points[[30, 48, 54]]])


@pytest.mark.parametrize("degrees", [0, 25, -20])
def test_a_crop_is_what_arcfaces_own_recipe_gives(degrees, analyzer, astronaut):
    pixels = np.asarray(
        Image.fromarray(astronaut).rotate(degrees, Image.BICUBIC, center=(224, 190))
    )
    faces = analyzer(pixels)
    fit = SimilarityTransform.from_estimate(five_of(faces.landmarks[0]), TEMPLATE)
    expected = cv2.warpAffine(pixels, fit.params[:2], (112, 112))
    assert np.abs(faces.crops(pixels)[0].astype(int) - expected)[8:-8, 8:-8].mean() < 2


def test_each_crop_joins_to_its_row(facekit, photos, analyzer):
    facekit("crop", "photos", "-o", "out", "--size", 64, status=1)
    rows = pd.read_csv("out/faces.csv").dropna(subset="x")
    assert len(rows) == 3 and set(rows.file) == {p.name for p in Path("out").glob("*.jpg")}
    for row in rows.itertuples():
        expected = analyzer(row.source).crops(row.source, 64)[int(row.face)]
        crop = np.asarray(Image.open(Path("out", row.file)), int)
        assert np.abs(crop - expected).mean() < 3


def test_a_filtered_table_picks_the_crops(facekit, photos, encode, portrait):
    (photos / "c.jpg").unlink()
    encode(photos / "v.mp4", [portrait] * 4)
    facekit("analyze", "photos", "-o", "all.parquet")
    picked = pd.read_parquet("all.parquet").query("x > 512 or frame == 2")
    picked.to_parquet("picked.parquet")
    facekit("crop", "photos", "-o", "out", "--faces", "picked.parquet")
    rows = pd.read_csv("out/faces.csv").dropna(subset="file")
    assert rows.source.tolist() == picked.source.tolist() == ["photos/b.PNG", "photos/v.mp4"]
    assert rows.face.tolist() == picked.face.tolist() and rows.frame.iloc[1] == 2
    assert len(list(Path("out").rglob("*.jpg"))) == 2


@pytest.fixture(params=["csv", "parquet", "jsonl"])
def table(request, facekit, photos):
    """Its name, and its faces."""
    facekit("analyze", "photos", "-o", name := f"t.{request.param}", status=1)
    read = getattr(pd, f"read_{request.param}", lambda file: pd.read_json(file, lines=True))
    return name, read(name).dropna(subset="x")


def test_pycocotools_reads_the_boxes_and_the_points(table, facekit):
    name, rows = table
    assert "3 faces in 3 pictures" in facekit("export", name, "--format", "coco", "-o", "c.json")
    coco = COCO("c.json")
    for image in coco.loadImgs(coco.getImgIds()):
        assert Image.open(image["file_name"]).size == (image["width"], image["height"])
        own = rows[rows.source == image["file_name"]]
        faces = coco.loadAnns(coco.getAnnIds(image["id"], coco.getCatIds("face")))
        assert len(faces) == len(own)
        for face, (_, row) in zip(faces, own.iterrows(), strict=True):
            np.testing.assert_allclose(face["bbox"], row["x":"h"].astype(float), atol=0.01)
            points = np.reshape(face["keypoints"], (68, 3))[:, :2].ravel()
            np.testing.assert_allclose(points, row["x0":"y67"].astype(float), atol=0.01)
    facekit("export", name, "--format", "coco", "-o", "c.json", status=2)
    facekit("export", name, "--format", "coco", "-o", name, "--overwrite", status=2)


def test_supervision_reads_the_yolo_folder(table, facekit):
    from supervision import DetectionDataset

    name, rows = table
    facekit("export", name, "--format", "yolo", "-o", "y")
    facekit("export", name, "--format", "yolo", "-o", "y", "--overwrite")
    dataset = DetectionDataset.from_yolo("y/images", "y/labels", "y/data.yaml")
    assert dataset.classes == ["face"] and len(dataset) == 3
    for path, _, found in dataset:
        own = rows[[Path(source).samefile(path) for source in rows.source]]
        corners = np.column_stack([own.x, own.y, own.x + own.w, own.y + own.h])
        np.testing.assert_allclose(found.xyxy, corners.astype(float), atol=0.01)


def test_a_table_of_boxes_alone_gets_its_sizes_from_the_files(facekit, photos):
    Path("t.csv").write_text("source,x,y,w,h\nphotos/b.PNG,1,2,30,40\n")
    facekit("export", "t.csv", "--format", "coco", "-o", "c.json")
    dataset = json.loads(Path("c.json").read_text())
    assert (dataset["images"][0]["width"], dataset["images"][0]["height"]) == (1024, 512)
    assert dataset["annotations"][0]["num_keypoints"] == 0
