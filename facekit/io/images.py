"""Whatever a user passes as a picture, as upright 8-bit pixels."""

import io
import os
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from facekit.errors import ImageError

Pixels = NDArray[np.uint8]
FilePath = str | os.PathLike[str]
ImageInput = FilePath | bytes | bytearray | memoryview | Image.Image | Pixels

# Listed, since some of Pillow's other readers run outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")


def read_image(image: ImageInput) -> Pixels:
    """(height, width, 1, 3 or 4) bytes with contiguous rows.

    An array keeps its channel order, and anything else comes out grey or RGB. A file that
    cannot be opened raises OSError, and one that is no whole picture ImageError.
    """
    if isinstance(image, np.ndarray):
        return _checked_array(image)
    if isinstance(image, str | os.PathLike):
        with open(image, "rb") as file:
            return _decode(file)
    if isinstance(image, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(image))
    if isinstance(image, Image.Image):
        return _decode(image)
    raise TypeError(
        f"expected a path, encoded bytes, a PIL image or a uint8 array, got {type(image).__name__}"
    )


def read_rgb(image: ImageInput) -> Pixels:
    """As `read_image`, always with three channels."""
    pixels = read_image(image)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]


def _checked_array(array: NDArray[Any]) -> Pixels:
    if array.dtype != np.uint8:
        raise ImageError(
            f"expected a uint8 array, got {array.dtype}; scale to 0..255, then .astype('uint8')"
        )
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        channels_first = array.ndim == 3 and array.shape[0] in (1, 3, 4)
        raise ImageError(
            f"expected (height, width) or (height, width, 1, 3 or 4) pixels, got {array.shape}"
            + ("; put the channels last with .transpose(1, 2, 0)" if channels_first else "")
        )
    rows_apart = abs(array.strides[0]) >= array[0].size
    return array if rows_apart and array[0].flags.c_contiguous else np.ascontiguousarray(array)


def _decode(source: IO[bytes] | Image.Image) -> Pixels:
    try:
        if isinstance(source, Image.Image):
            picture = ImageOps.exif_transpose(source)  # a copy: the caller's stays as it is
        else:
            picture = _open(source)
            ImageOps.exif_transpose(picture, in_place=True)
        return _checked_array(_viewed_pixels(picture))
    except UnidentifiedImageError:
        raise ImageError(f"not a picture: expected {', '.join(FORMATS)} or HEIF") from None
    except Exception as error:  # Pillow's readers raise many types on damaged files
        raise ImageError(f"cannot decode: {error}") from error


def _open(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        import pi_heif  # slow to import, and seldom needed

        pi_heif.register_heif_opener()
        return Image.open(file, formats=["HEIF"])


def _viewed_pixels(picture: Image.Image) -> NDArray[Any]:
    """What a viewer shows: 8 bits, and white behind anything transparent."""
    if picture.mode.startswith("I;16") or picture.mode == "I":  # convert() would clip these
        return (np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8)
    if picture.mode == "F":
        raise ValueError("floating-point pixels have no agreed range; save 8 or 16 bits")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
