"""Whatever a user passes as a picture, as upright 8-bit pixels."""

import contextlib
import io
import os
import struct
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageFile

from facekit import _core
from facekit.errors import ImageError
from facekit.io.arrays import Pixels, checked_array

FilePath = str | os.PathLike[str]
ImageInput = FilePath | bytes | bytearray | memoryview | Image.Image | Pixels
SpareReduction = Callable[[int, int], int]  # from width and height
AsArray = Callable[[Image.Image], Pixels]

# Listed, since some of Pillow's other readers run outside programs.
FORMATS = {
    **{name: name.title() for name in ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF")},
    **{"WEBP": "WebP", "AVIF": "Avif", "HEIF": ""},
}
LARGEST_PICTURE_PX = 300_000_000
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_image(image: ImageInput) -> Pixels:
    """(height, width, 1, 3 or 4) bytes with contiguous rows.

    An array keeps its channel order, and anything else comes out grey or RGB. A file that
    cannot be opened raises OSError, and one that is no whole picture ImageError.
    """
    return _read(image, lambda width, height: 1, np.asarray)[0]


def read_reduced(image: ImageInput, spare_reduction: SpareReduction) -> tuple[Pixels, int]:
    """As `read_image`, but with any spare fourth byte; and how many times smaller it is, since a
    JPEG decodes faster that way.
    """
    return _read(image, spare_reduction, _borrowed)


def _read(
    image: ImageInput, spare_reduction: SpareReduction, as_array: AsArray
) -> tuple[Pixels, int]:
    if isinstance(image, np.ndarray):
        return checked_array(image), 1
    if isinstance(image, str | os.PathLike):
        with open(image, "rb") as file:
            return _decode(
                file if file.seekable() else io.BytesIO(file.read()), spare_reduction, as_array
            )
    if isinstance(image, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(image), spare_reduction, as_array)
    if isinstance(image, Image.Image):
        return _decode(image, spare_reduction, as_array)
    raise TypeError(
        f"expected a path, encoded bytes, a PIL image or a uint8 array, got {type(image).__name__}"
    )


def read_rgb(image: ImageInput) -> Pixels:
    """As `read_image`, always with three channels."""
    pixels = read_image(image)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]


def _decode(
    source: IO[bytes] | Image.Image, spare_reduction: SpareReduction, as_array: AsArray
) -> tuple[Pixels, int]:
    try:
        picture = source if isinstance(source, Image.Image) else open_picture(source)
        reduction = 1 if picture is source else _draft(picture, spare_reduction(*picture.size))
        pixels = as_array(_as_viewed(_upright(picture)))
        # Reduced sizes round up, and no box may reach past the original's edge.
        return checked_array(pixels[:-1, :-1] if reduction > 1 else pixels), reduction
    except ImageError:
        raise
    except Exception as error:  # Pillow's readers raise many types on damaged files
        raise ImageError(f"cannot decode: {error}") from error


class _Unforgiving(io.BytesIO):
    """The host program has told Pillow to fill in whatever a file lacks."""

    def read(self, size: int | None = -1) -> bytes:
        if not (content := super().read(size)) and size:
            raise ImageError("cannot decode: the file is cut short")
        return content


def open_picture(file: IO[bytes], formats: Collection[str] = FORMATS.keys()) -> Image.Image:
    """Reads only the header. Not `Image.open`, whose size limit is the whole process's."""
    start = file.read(16)
    if ImageFile.LOAD_TRUNCATED_IMAGES:
        file = _Unforgiving(start + file.read())
    fault = f"not a picture: expected {', '.join(formats)}" if start else "the file is empty"
    for name in formats:
        reader, accepts = _reader(name)
        if accepts and accepts(start) is True:
            file.seek(0)
            try:
                picture: Image.Image = reader(file, "")
            except SyntaxError as error:  # AVIF's reader also accepts some of HEIF's brands
                fault = f"cannot decode: {error}"
                continue
            if picture.width * picture.height > LARGEST_PICTURE_PX:
                raise ImageError(
                    f"{picture.width} x {picture.height} is more than the limit of "
                    f"{LARGEST_PICTURE_PX // 10**6} megapixels"
                )
            return picture
    raise ImageError(fault)


def lift_pillows_limit() -> None:
    """It still binds TIFF and GIF. Only a process that is facekit's own may move it."""
    Image.MAX_IMAGE_PIXELS = LARGEST_PICTURE_PX


@cache
def _reader(name: str) -> Any:
    """Imported when first needed, since that is slow."""
    if name == "HEIF":
        import pi_heif

        pi_heif.register_heif_opener()
    else:
        import_module(f"PIL.{FORMATS[name]}ImagePlugin")
    return Image.OPEN[name]


def _draft(picture: Image.Image, most_reduction: int) -> int:
    width, height = picture.size
    if picture.format in ("JPEG", "MPO") and 1 < most_reduction < min(width, height):
        picture.draft(None, (width // most_reduction, height // most_reduction))
    return round(width / picture.width)


def _upright(picture: Image.Image) -> Image.Image:
    """Not `exif_transpose`, which also rewrites the tags, and fails on some cameras' own."""
    picture.load()  # turns a TIFF, and drops its tag
    try:
        turn = TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, struct.error):  # a viewer ignores damaged tags too
        turn = None
    return picture if turn is None else picture.transpose(turn)


def _as_viewed(picture: Image.Image) -> Image.Image:
    """What a viewer shows: 8 bits, and white behind anything transparent."""
    if picture.mode.startswith("I;16") or picture.mode == "I":  # convert() would clip these
        return Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    if picture.mode == "F":
        raise ValueError("floating-point pixels have no agreed range; save 8 or 16 bits")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")


def _borrowed(picture: Image.Image) -> Pixels:
    """Pillow's own memory, unless that is itself borrowed, or so large that it lies in blocks."""
    if not picture.readonly:
        with contextlib.suppress(ValueError):
            pixels = _core.borrowed_bytes(picture.__arrow_c_array__()[1])
            return pixels.reshape(picture.height, picture.width, -1)
    return np.asarray(picture)
