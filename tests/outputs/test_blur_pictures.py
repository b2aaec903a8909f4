import io
from pathlib import Path

import numpy as np
import pandas as pd
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TAGGED = ["jpg", "png", "webp", "tiff", "avif", "heic"]
SECRET = "Acacia Avenue"
TO_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def save(picture, name, **options):
    if name.endswith("heic"):
        pillow_heif.encode("RGB", picture.size, picture.tobytes(), name, quality=90, **options)
    else:
        picture.save(name, **options)


def opened(name):
    content = io.BytesIO(Path(name).read_bytes())
    return pillow_heif.HeifImageFile(content) if name.endswith("heic") else Image.open(content)


def viewed(name):
    return np.asarray(ImageOps.exif_transpose(opened(name)).convert("RGB"))


def names_in(folder):
    return {str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file()}


@pytest.mark.parametrize("suffix", [*TAGGED, "bmp", "gif", "ppm"])
def test_a_picture_keeps_its_type_its_size_and_all_but_the_face(
    suffix, facekit, portrait, shows_face
):
    save(Image.fromarray(portrait), name := f"a.{suffix}")
    before = Path(name).read_bytes()
    output = facekit("blur", name, "-o", "out")
    assert output.splitlines()[-1].startswith(f"hid {len(pd.read_csv('out/faces.csv'))} face")
    original, copy = opened(name), opened(f"out/{name}")
    assert (copy.format, copy.size) == (original.format, original.size)
    assert shows_face(viewed(name)) and not shows_face(viewed(f"out/{name}"))
    change = np.abs(viewed(name).astype(int) - viewed(f"out/{name}"))[:, 170:]
    assert np.median(change) <= (0 if suffix in ("png", "tiff", "bmp", "ppm") else 2)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("suffix", TAGGED)
def test_the_profile_stays_and_the_location_goes(suffix, facekit, portrait):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = SECRET
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    xmp = f"<x:xmpmeta>{SECRET}</x:xmpmeta>".encode()
    tags = {"exif": exif.tobytes(), "xmp": xmp, "icc_profile": PROFILE}
    save(Image.fromarray(portrait), name := f"a.{suffix}", **tags)
    assert opened(name).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    facekit("blur", name, "-o", "out")
    copy = opened(f"out/{name}")
    assert copy.info["icc_profile"] == PROFILE
    assert not copy.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert SECRET.encode() not in Path("out", name).read_bytes()


@pytest.mark.parametrize(
    ("suffix", "tag"), [*(("jpg", tag) for tag in TO_STORED), *((s, 6) for s in TAGGED[1:])]
)
def test_a_turned_picture_is_shown_as_before(suffix, tag, facekit, portrait, shows_face):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = tag
    stored = Image.fromarray(portrait).transpose(TO_STORED[tag])
    save(stored, name := f"a.{suffix}", exif=exif.tobytes())
    facekit("blur", name, "-o", "out")
    copy = viewed(f"out/{name}")
    assert shows_face(viewed(name)) and not shows_face(copy)
    assert np.median(np.abs(copy.astype(int) - portrait)[:, 170:]) <= 4


def test_a_jpeg_loses_its_thumbnail_its_second_picture_and_its_trailer(facekit, portrait):
    picture, small = Image.fromarray(portrait), io.BytesIO()
    picture.resize((80, 60)).save(small, "JPEG")
    exif = Image.Exif().tobytes() + small.getvalue()
    picture.save("a.jpg", "MPO", save_all=True, append_images=[picture], exif=exif, comment=SECRET)
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes() + b"\0\0\0\x18ftypmp42")
    assert Path("a.jpg").read_bytes().count(b"\xff\xd8\xff") >= 3
    facekit("blur", "a.jpg", "-o", "out")
    content = Path("out/a.jpg").read_bytes()
    assert content.count(b"\xff\xd8\xff") == 1 and content.endswith(b"\xff\xd9")
    assert SECRET.encode() not in content


def test_a_heif_loses_its_thumbnail_and_its_second_picture(facekit, portrait):
    heif = pillow_heif.from_pillow(Image.fromarray(portrait))
    heif.add_from_pillow(Image.fromarray(portrait))
    heif.info["thumbnails"] = [96]
    heif.save("a.heic")
    assert pillow_heif.open_heif("a.heic").info["thumbnails"]
    facekit("blur", "a.heic", "-o", "out")
    (only,) = pillow_heif.open_heif("out/a.heic")
    assert not only.info["thumbnails"]


def test_a_png_keeps_its_gamma_and_loses_its_text(facekit, portrait):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Location", SECRET)
    chunks.add(b"gAMA", (55_000).to_bytes(4))
    Image.fromarray(portrait).save("a.png", pnginfo=chunks)
    facekit("blur", "a.png", "-o", "out")
    assert opened("out/a.png").info == {"gamma": 0.55}


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "L"), ("a.jpg", "CMYK"), ("a.png", "LA"), ("a.png", "RGBA"), ("a.tiff", "CMYK")],
)
@pytest.mark.parametrize("style", ["pixelate", "solid"])
def test_a_picture_keeps_its_mode(name, mode, style, facekit, portrait, shows_face):
    Image.fromarray(portrait).convert(mode).save(name)
    facekit("blur", name, "-o", "out", "--style", style)
    assert opened(f"out/{name}").mode == mode
    assert not shows_face(viewed(f"out/{name}"))
    assert style != "solid" or viewed(f"out/{name}")[100:140, 65:100].max() < 8


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
def test_deep_grey_keeps_its_depth(name, facekit, portrait, shows_face):
    deep = portrait[..., 1].astype(np.uint16) * 256 + 7
    Image.fromarray(deep).save(name)
    facekit("blur", name, "-o", "out")
    copy = np.asarray(opened(f"out/{name}"))
    assert not shows_face(copy / 256) and np.median(copy - deep) == 0


@pytest.mark.parametrize("in_alpha", [False, True])
def test_transparency_conceals_no_face(in_alpha, facekit, portrait, shows_face):
    pixels = np.zeros((240, 320, 4), np.uint8)
    if in_alpha:
        pixels[..., 3] = 255 - portrait[..., 1]
    else:
        pixels[..., :3] = portrait
    Image.fromarray(pixels).save("a.png")
    facekit("blur", "a.png", "-o", "out")
    copy = np.asarray(opened("out/a.png"))
    assert not shows_face(copy) and not shows_face(255 - copy[..., 3])


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "avif", "tiff"])
def test_every_frame_and_page_is_blurred(suffix, facekit, portrait, shows_face):
    first, *others = (Image.fromarray(np.roll(portrait, 8 * n, axis=1)) for n in range(3))
    durations = [40, 200, 80]
    first.save(name := f"a.{suffix}", save_all=True, append_images=others, duration=durations)
    facekit("blur", name, "-o", "out")
    frames = [(f.convert("RGB"), f.info.get("duration")) for f in frames_of(f"out/{name}")]
    assert [shows_face(frame, 8 * n) for n, (frame, _) in enumerate(frames)] == [False] * 3
    assert suffix == "tiff" or [duration for _, duration in frames] == durations
    assert set(pd.read_csv("out/faces.csv").frame) == {0, 1, 2}


def frames_of(name):
    return ImageSequence.Iterator(opened(name))


def test_no_mask_is_carried_to_another_page(facekit, portrait, astronaut):
    other = astronaut[272:, :320]
    Image.fromarray(portrait).save("a.tiff", save_all=True, append_images=[Image.fromarray(other)])
    facekit("blur", "a.tiff", "-o", "out", "--min-score", 0.5)
    assert np.array_equal([np.array(page) for page in frames_of("out/a.tiff")][1], other)


def test_pages_keep_their_own_sizes_and_modes(facekit, portrait, shows_face):
    second = Image.fromarray(portrait[:200, :200, 1])
    Image.new("RGB", (64, 48), "blue").save("a.tiff", save_all=True, append_images=[second])
    facekit("blur", "a.tiff", "-o", "out")
    pages = [page.copy() for page in frames_of("out/a.tiff")]
    assert [(p.mode, p.size) for p in pages] == [("RGB", (64, 48)), ("L", (200, 200))]
    assert not shows_face(pages[1])


@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "tiff"])
def test_a_picture_that_is_cut_short_leaves_no_output(suffix, facekit, portrait):
    pages = {"save_all": True, "append_images": [Image.fromarray(portrait[:, ::-1])]}
    Image.fromarray(portrait).save(name := f"a.{suffix}", **({} if suffix == "jpg" else pages))
    facekit("blur", name, "-o", "out")
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: len(content) * 3 // 4])
    assert "not blurred" in facekit("blur", name, "-o", "out", "--overwrite", status=1)
    assert not any(name in file for file in names_in("out"))


def test_a_folder_keeps_its_layout_and_shards_share_it(facekit, photos):
    facekit("blur", "photos", "-o", "whole", status=1)
    pictures = {name for name in names_in("whole") if not name.startswith((".", "faces"))}
    assert pictures == {"a.jpg", "b.PNG", "d/a.jpg"}
    (photos / "c.jpg").unlink()
    for shard in "0/2", "1/2":
        facekit("blur", "photos", "-o", "parts", "--shard", shard)
    for name in pictures:
        assert Path("parts", name).read_bytes() == Path("whole", name).read_bytes()
    assert {"faces-0-of-2.csv", "faces-1-of-2.csv"} <= names_in("parts")


def test_resume_leaves_finished_copies_alone(facekit, photos):
    (photos / "c.jpg").unlink()
    facekit("blur", "photos", "-o", "out", "--resume")
    written, table = Path("out/a.jpg").stat().st_mtime_ns, Path("out/faces.csv").read_text()
    facekit("blur", "photos", "-o", "out", "--resume")
    assert Path("out/a.jpg").stat().st_mtime_ns == written
    assert Path("out/faces.csv").read_text() == table


@pytest.mark.parametrize("command", ["blur", "crop"])
@pytest.mark.parametrize("output", ["photos", ".", "link", "photos/d"])
def test_an_input_is_never_overwritten(command, output, facekit, photos):
    Path("link").symlink_to(photos)
    before = {name: (photos / name).read_bytes() for name in names_in(photos)}
    facekit(command, "photos", "-o", output, "--overwrite", status=2)
    assert {name: (photos / name).read_bytes() for name in names_in(photos)} == before


def test_a_link_into_the_output_folder_is_not_overwritten(facekit, photos):
    facekit("blur", "photos/a.jpg", "-o", "out")
    before = Path("out/a.jpg").read_bytes()
    Path("links").mkdir()
    Path("links/a.jpg").symlink_to("../out/a.jpg")
    facekit("blur", "links", "-o", "out", "--overwrite", status=1)
    assert Path("out/a.jpg").read_bytes() == before


@pytest.mark.parametrize("table", ["out/faces.csv", "reviewed.parquet"])
def test_a_review_shows_who_agreed_and_hides_an_added_box(table, facekit, portrait, shows_face):
    Path("in").mkdir()
    Image.fromarray(np.hstack([portrait, portrait])).save("in/pair.png")
    Image.fromarray(portrait).save("in/alone.png")
    facekit("blur", "in", "-o", "out")
    rows = pd.read_csv("out/faces.csv").query("source == 'in/pair.png' and x > 320")
    added = {"source": "./in/pair.png", "x": 250, "y": 20, "w": 30, "h": 30}
    rows = pd.concat([rows, pd.DataFrame([added])])
    getattr(rows, f"to_{Path(table).suffix[1:]}")(table, index=False)
    reviewed = Path(table).read_bytes()
    output = facekit("blur", "in", "-o", "out", "--faces", table, "--style", "solid", "--overwrite")
    assert "nothing is hidden in in/alone.png" in output and "in/pair.png" not in output
    pair = viewed("out/pair.png")
    assert shows_face(pair) and not shows_face(pair, 320) and not pair[20:50, 250:280].any()
    assert shows_face(viewed("out/alone.png")) and Path(table).read_bytes() == reviewed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,x,y,w,h\nother.jpg,1,1,9,9\n", "no row"),
        ("source,x,y,w,h\nphotos/a.jpg,1,1,9,\n", "line 2"),
        ("source,x,y,w,h\nphotos/a.jpg,1,one,9,9\n", "line 2"),
        ("source,x,y\nphotos/a.jpg,1,1\n", "no column `w`"),
        ("", "t.csv"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(text, message, facekit, photos):
    Path("t.csv").write_text(text)
    assert message in facekit("blur", "photos", "-o", "out", "--faces", "t.csv", status=2)
    assert not Path("out").exists()


def test_an_input_whose_search_failed_is_not_copied_in_a_review(facekit, photos):
    Path("t.csv").write_text("source,x,y,w,h,error\nphotos/a.jpg,,,,,cut short\n")
    facekit("blur", "photos/a.jpg", "-o", "out", "--faces", "t.csv", status=1)
    assert not Path("out/a.jpg").exists()
