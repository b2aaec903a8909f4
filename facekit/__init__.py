"""Photos in, a table of faces out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facekit.analyzer import Analyzer
    from facekit.errors import DeviceError, ImageError, ModelError
    from facekit.faces import Faces

__version__ = "0.1.0"
__all__ = ["Analyzer", "DeviceError", "Faces", "ImageError", "ModelError"]

_MODULE_OF = {"Analyzer": "analyzer", "Faces": "faces"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `facekit --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'facekit' has no attribute {name!r}")
    return getattr(import_module(f"facekit.{_MODULE_OF.get(name, 'errors')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
