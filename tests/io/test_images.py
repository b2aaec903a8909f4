import io

import cv2
import numpy as np
import pytest
from PIL import Image

from facekit import ImageError
from facekit.io.images import read_image, read_reduced, read_rgb


def encoded(picture, kind, **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_photos_upright_as_opencv_does(astronaut, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(Image.fromarray(astronaut[:90, :140]), "JPEG", exif=exif)
    expected = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    opened = Image.open(io.BytesIO(content))
    for source in content, opened:
        np.testing.assert_allclose(read_image(source), expected.astype(int), atol=2)
    assert opened.size == (140, 90)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "AVIF"])
def test_other_formats_are_turned_once(astronaut, kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encoded(Image.fromarray(astronaut[:90, :140]), kind, exif=exif)
    assert np.abs(read_image(content) - np.rot90(astronaut[:90, :140], -1).astype(int)).mean() < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("tags", [b"Exif\0\0no tags in here", b"Exif\0\0II*\0\1"])
def test_damaged_tags_do_not_cost_the_picture(astronaut, kind, tags):
    assert read_image(encoded(Image.fromarray(astronaut), kind, exif=tags)).shape == astronaut.shape


def test_sixteen_bit_grey_is_scaled_not_clipped(astronaut):
    deep = Image.fromarray(astronaut[..., 1].astype(np.uint16) * 257)
    for kind in "PNG", "TIFF", "PPM":
        np.testing.assert_array_equal(read_image(encoded(deep, kind)), astronaut[..., 1:2])


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("side", [3, 2100])  # Pillow keeps the larger in several blocks
def test_a_pil_image_gives_its_own_pixels(mode, side):
    pixels = np.random.default_rng(0).integers(0, 256, (side, side + 1, len(mode)), np.uint8)
    pixels[..., 3:] = 255
    picture = Image.fromarray(pixels.squeeze())
    for given in picture, picture.copy():
        np.testing.assert_array_equal(read_image(given), pixels[..., :3])
        borrowed, _ = read_reduced(given, max)
        np.testing.assert_array_equal(borrowed[..., :3], pixels[..., :3])
    given.paste(0, (0, 0, 2, 2))  # it is the caller's again


def test_what_is_transparent_is_white():
    assert (read_image(encoded(Image.new("RGBA", (3, 2), (9, 9, 9, 0)), "PNG")) == 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "GIF", "PPM", "AVIF"])
def test_half_a_file_is_an_error(astronaut, kind):
    content = encoded(Image.fromarray(astronaut[:200, :200]), kind)
    assert read_rgb(content).shape == (200, 200, 3)
    with pytest.raises(ImageError):
        read_image(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("image", "advice"),
    [
        (b"", "is empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (b"P5 40000 40000 255 ", "more than the limit"),
        (np.zeros((9, 9, 3)), "astype"),
        (np.zeros((3, 9, 9), np.uint8), "transpose"),
        (np.zeros((0, 9, 3), np.uint8), r"got \(0, 9, 3\)"),
        (np.zeros((2, 9, 9, 3), np.uint8), r"got \(2, 9, 9, 3\)"),
    ],
)
def test_bad_input_is_explained(image, advice):
    with pytest.raises(ImageError, match=advice):
        read_image(image)


def test_every_sample_format_is_read(shared, analyzer, overlap):
    files = [file for file in (shared / "samples/formats").glob("*/*") if file.name != "LICENSE"]
    results = {file.name: faces for file, faces in zip(files, analyzer.map(files), strict=True)}
    assert {name: faces.error for name, faces in results.items() if faces.error} == {}
    for name in filter(lambda name: name.startswith("hopper"), results):
        assert overlap(results[name].boxes, results["hopper.png"].boxes) > 0.85, name
