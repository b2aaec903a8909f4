"""What facekit raises, apart from ValueError and TypeError for a wrong call."""

from facekit._core import ModelError

__all__ = ["DeviceError", "ImageError", "ModelError", "error_text"]


class ImageError(ValueError):
    """An input that is not a whole picture of a kind that facekit reads."""


class DeviceError(RuntimeError):
    """CUDA was asked for and does not work, or ONNX Runtime failed while it ran."""


def error_text(error: BaseException) -> str:
    """For a row's `error`, which has the file's name beside it already."""
    if isinstance(error, OSError) and error.strerror:
        return f"cannot open: {error.strerror}"
    if isinstance(error, FileNotFoundError):  # as a store raises it, with the path alone
        return "cannot open: No such file or directory"
    return str(error) or type(error).__name__
