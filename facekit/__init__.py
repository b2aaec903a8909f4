"""Photos and videos in, a table of faces out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facekit import data, head
    from facekit.analyzer import Analyzer
    from facekit.batch.cluster import AnalyzeBatch
    from facekit.cascade.classifier import (
        CASCADE_DO_CANNY_PRUNING,
        CASCADE_DO_ROUGH_SEARCH,
        CASCADE_FIND_BIGGEST_OBJECT,
        CASCADE_SCALE_IMAGE,
        CascadeClassifier,
    )
    from facekit.errors import DeviceError, ImageError, ModelError
    from facekit.faces import Faces
    from facekit.shape import Aam, AamFit, sift
    from facekit.templates import TemplateMatch, find_template, match_template

__version__ = "0.1.0"
__all__ = [
    "CASCADE_DO_CANNY_PRUNING",
    "CASCADE_DO_ROUGH_SEARCH",
    "CASCADE_FIND_BIGGEST_OBJECT",
    "CASCADE_SCALE_IMAGE",
    "Aam",
    "AamFit",
    "AnalyzeBatch",
    "Analyzer",
    "CascadeClassifier",
    "DeviceError",
    "Faces",
    "ImageError",
    "ModelError",
    "TemplateMatch",
    "data",
    "find_template",
    "head",
    "match_template",
    "sift",
]

_MODULE_OF = {
    "AnalyzeBatch": "batch.cluster",
    "Analyzer": "analyzer",
    "Faces": "faces",
    **dict.fromkeys(("Aam", "AamFit", "sift"), "shape"),
    **{name: "errors" for name in __all__ if name.endswith("Error")},
    **{name: "templates" for name in __all__ if "template" in name.lower()},
    **{name: "cascade.classifier" for name in __all__ if name.upper().startswith("CASCADE")},
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `facekit --help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'facekit' has no attribute {name!r}")
    if name in ("data", "head"):
        return import_module(f"facekit.{name}")
    return getattr(import_module(f"facekit.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
