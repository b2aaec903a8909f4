"""Changes of light and picture quality that leave the labels true."""

import cv2
import numpy as np

from facekit.media.arrays import Pixels

TO_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))


def relight(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Random saturation, white balance, contrast and brightness, as one colour matrix."""
    grey, saturation, contrast, brightness, *balance = rng.uniform(-1, 1, 7)
    saturation = 0.0 if grey > 0.76 else 1 + 0.4 * saturation
    gains = 1.5**contrast * (1 + 0.1 * np.array(balance) * (grey < 0.85))
    matrix = np.empty((3, 4))
    matrix[:, :3] = gains[:, None] * (TO_GREY + saturation * (np.eye(3) - TO_GREY))
    matrix[:, 3] = 25 * brightness + 60 * (1 - 1.5**contrast)
    return np.asarray(cv2.transform(pixels, matrix))


def blur(pixels: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma))


def recompress(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 85))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def add_noise(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    reach = int(rng.integers(3, 14))
    noise = rng.integers(-reach, reach + 1, pixels.shape, np.int16)
    return np.asarray(cv2.add(pixels, noise, dtype=cv2.CV_8U))
