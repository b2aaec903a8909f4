"""Where a run's inputs come from: files, folders, lists, archives, tables and object stores."""

from facekit.batch.sources.container import Container, SourceOptions
from facekit.batch.sources.sources import Part, Selection, Sources, inputs_of, members_of

__all__ = ["Container", "Part", "Selection", "SourceOptions", "Sources", "inputs_of", "members_of"]
