"""JPEG through TurboJPEG, which decodes straight into an array and, unlike Pillow, tells damage."""

import re

import simplejpeg

from facekit.errors import ImageError
from facekit.media.arrays import Pixels

REDUCTIONS = (8, 4, 2, 1)

# Of libjpeg's messages. Its others are about the oddities of some cameras, and spoil no pixel.
DAMAGE = re.compile(
    r"premature end of data|bad (Huffman|arithmetic) code|instead of RST|Unsupported marker"
    r"|Invalid JPEG file structure"
)
LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(d[0-79])")
MOST_PADDING_BYTES = 7


def reduction_within(most: int, size: tuple[int, int]) -> int:
    """The largest reduction that the decoder offers, up to `most`."""
    return next(r for r in REDUCTIONS if r == 1 or r <= most < min(size))


def decode_jpeg(
    content: bytes, size: tuple[int, int], colours: str, reduction: int
) -> Pixels | None:
    """As `colours`, which is GRAY, RGB or RGBX. None if it has an oddity that Pillow reads past."""
    width, height = (-(-side // reduction) for side in size)
    try:
        pixels: Pixels = simplejpeg.decode_jpeg(
            content, colours, min_width=width, min_height=height
        )
    except ValueError as error:
        if _is_damage(str(error), content):
            raise ImageError(f"damaged inside: {error}") from error
        return None
    return pixels if pixels.shape[:2] == (height, width) else None


def _is_damage(message: str, content: bytes) -> bool:
    if not (left_over := LEFT_OVER.search(message)):
        return bool(DAMAGE.search(message))
    # A decoder that lost its place ends early. But some cameras pad, a little or with zeros.
    zeros_and_marker = bytes(MOST_PADDING_BYTES) + bytes.fromhex(f"ff{left_over[2]}")
    return int(left_over[1]) > MOST_PADDING_BYTES and zeros_and_marker not in content
