"""Results: the faces of a picture, and the columns that they have."""

from facekit.faces.result import Faces
from facekit.faces.schema import Floats

__all__ = ["Faces", "Floats"]
