"""A user's array, as the core takes it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facekit.errors import ImageError

Pixels = NDArray[np.uint8]


def checked_array(array: NDArray[Any]) -> Pixels:
    """(height, width, 1, 3 or 4) bytes with contiguous rows."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a uint8 array, got {type(array).__name__}")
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
