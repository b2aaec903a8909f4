"""Cascades to and from files: OpenCV's XML, or the container that the core reads."""

import os
from pathlib import Path

import safetensors.numpy

from facekit import _core, models
from facekit.atomic import replacing
from facekit.classic.cascade.parts import CascadeParts
from facekit.classic.cascade.xml_reader import parse_cascade
from facekit.classic.cascade.xml_writer import cascade_xml
from facekit.errors import ModelError

SUFFIXES = (".xml", ".safetensors")
LARGEST_FILE_BYTES = 64 << 20


def container_of(parts: CascadeParts) -> bytes:
    return safetensors.numpy.save(parts.to_arrays(), models.CASCADE_FORMAT)


def read_container(file: Path) -> bytes:
    """The container's bytes for a file of either format. The core has yet to check them."""
    with file.open("rb") as stream:
        content = stream.read(LARGEST_FILE_BYTES + 1)
    try:
        if len(content) > LARGEST_FILE_BYTES:
            raise ValueError("larger than a cascade may be (64 MB)")
        if file.suffix.lower() == ".safetensors":
            return content
        return container_of(parse_cascade(content))
    except (ValueError, OverflowError) as error:
        raise ModelError(f"{file}: {error}") from None


def checked(file: Path, container: bytes) -> _core.Cascade:
    return _core.Cascade(os.fsencode(file), container)


def load_cascade(file: Path) -> _core.Cascade:
    return checked(file, read_container(file))


def read_parts(file: Path) -> CascadeParts:
    container = read_container(file)
    checked(file, container)
    return CascadeParts.from_arrays(safetensors.numpy.load(container))


def require_suffix(file: Path) -> None:
    if file.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{file}: a cascade's file must end in {' or '.join(SUFFIXES)}")


def write_parts(parts: CascadeParts, file: Path) -> None:
    require_suffix(file)
    with replacing(file) as partial:
        is_xml = file.suffix.lower() == ".xml"
        partial.write_bytes(cascade_xml(parts) if is_xml else container_of(parts))
