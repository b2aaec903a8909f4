"""Files and folders behind fsspec's URLs."""

import glob
import os
from collections.abc import Iterator
from typing import Any

from facekit.batch.sources.places import (
    RemoteFile,
    digest,
    file_system,
    inside_name,
    is_url,
    remote_stamp,
    store_errors,
)
from facekit.errors import ImageError, error_text
from facekit.faces.origin import Origin
from facekit.media.folders import is_input_name
from facekit.media.inputs import Input


def remote_matches(argument: str) -> list[str]:
    """No shell expands a URL's `*`, so this does. Any other argument stays as it is."""
    if not is_url(argument):
        return [argument]
    system, path = file_system(argument)
    with store_errors(argument):
        if glob.has_magic(path) and not argument.startswith("http"):
            matches = [system.unstrip_protocol(match) for match in sorted(system.glob(path))]
        else:
            matches = [argument] if system.exists(path) else []
    if not matches:
        raise ValueError(f"there is nothing at {argument}")
    return matches


def remote_inputs(url: str) -> Iterator[Input]:
    """That file, or the pictures and videos under that folder, in the order of a local one."""
    system, root = file_system(url)
    try:
        with store_errors(url):
            system.invalidate_cache()
            if (details := system.info(root))["type"] != "directory":
                yield _input(url, os.path.basename(root), details)
                return
            files = system.find(root, detail=True)
    except OSError as error:
        yield Input(url, ImageError(error_text(error)), Origin(digest(url), inside_name(root)))
        return
    for path in sorted(files, key=lambda path: path.split("/")):
        name = path.removeprefix(root).lstrip("/")
        if is_input_name(os.path.basename(name)) and "/." not in f"/{name}":
            yield _input(f"{url.rstrip('/')}/{name}", name, files[path])


def _input(url: str, name: str, details: dict[str, Any]) -> Input:
    origin = Origin(remote_stamp(url, details), inside_name(name))
    return Input(url, RemoteFile(url, details.get("size")), origin)
