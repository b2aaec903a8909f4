"""What facekit raises, apart from ValueError and TypeError for a wrong call."""

from facekit._core import ModelError

__all__ = ["DeviceError", "ImageError", "ModelError"]


class ImageError(ValueError):
    """An input that is not a whole picture of a kind that facekit reads."""


class DeviceError(RuntimeError):
    """CUDA was asked for and does not work, or ONNX Runtime failed while it ran."""
