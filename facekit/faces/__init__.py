"""Results: the faces of a picture, and the columns that they have."""

from facekit.faces.result import FaceColumns
from facekit.faces.schema import Floats

__all__ = ["FaceColumns", "Floats"]
