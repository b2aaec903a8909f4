import io
import struct
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from facekit import ImageError
from facekit.media.images import read_image, read_picture, read_rgb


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
        borrowed = read_picture(given).pixels
        np.testing.assert_array_equal(borrowed[..., :3], pixels[..., :3])
    given.paste(0, (0, 0, 2, 2))  # it is the caller's again


def grey_tiff(size, bits, photometric, samples):
    """One uncompressed strip, after TIFF 6.0."""
    tags = {256: size[0], 257: size[1], 258: bits, 259: 1, 262: photometric, 273: 122}
    tags |= {277: 1, 278: size[1], 279: len(samples)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + samples


def test_twelve_bit_and_white_is_zero_tiffs_are_read_as_shown(astronaut):
    grey = astronaut[:60, :80, 1].astype(np.uint16)
    first, second = (grey * 16).reshape(-1, 2).T
    packed = np.column_stack([first >> 4, (first & 15) << 4 | second >> 8, second & 255])
    for content in (
        grey_tiff((80, 60), 12, 1, packed.astype(np.uint8).tobytes()),
        grey_tiff((80, 60), 16, 0, (65535 - grey * 257).astype("<u2").tobytes()),
        grey_tiff((80, 60), 8, 0, (255 - grey).astype(np.uint8).tobytes()),
    ):
        np.testing.assert_array_equal(read_image(content)[..., 0], grey)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_reduced_jpeg_knows_its_true_size(analyzer, orientation, mode):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(Image.new(mode, (4001, 3000)), "JPEG", exif=exif)
    assert read_picture(content, analyzer.core.spare_reduction).reduction > 1
    assert analyzer(content).picture_size == ((4001, 3000) if orientation == 1 else (3000, 4001))


def test_a_jpeg_that_is_damaged_inside_is_an_error_but_padding_is_not(astronaut):
    content = encoded(Image.fromarray(astronaut), "JPEG")
    middle = len(content) // 2
    with pytest.raises(ImageError, match="damaged inside"):
        read_image(content[:middle] + content[middle + 2000 :])
    scan = content.index(b"\xff\xda")
    for padded in (
        content[:-2] + bytes(40) + content[-2:],
        content[:scan] + b"\1\2\3" * 9 + content[scan:],
        content + b"a trailer",
    ):
        np.testing.assert_array_equal(read_image(padded), read_image(content))


def test_heif_is_read_without_an_opener_being_registered(astronaut, monkeypatch):
    import pillow_heif

    monkeypatch.setitem(Image.OPEN, "HEIF", own := (object(), None))
    pillow_heif.from_pillow(Image.fromarray(astronaut[:64, :96])).save(
        content := io.BytesIO(), quality=95
    )
    assert np.abs(read_image(content.getvalue()) - astronaut[:64, :96].astype(int)).mean() < 5
    assert Image.OPEN["HEIF"] is own and "pi_heif" not in sys.modules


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
        (Image.new("I", (9, 9), 200), "scale them to 0..255"),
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
