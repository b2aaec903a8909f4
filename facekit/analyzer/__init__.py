"""The way in: pictures and videos to Faces."""

from facekit.analyzer.analyzer import Analyzer

__all__ = ["Analyzer"]
