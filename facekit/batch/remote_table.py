"""A table at a URL. A store cannot append, so it is written here and then sent."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facekit.batch.sources.places import digest, file_system, store_errors


@contextmanager
def staged(url: str, overwrite: bool, resume: bool) -> Iterator[Path]:
    """The local file to write. It is sent if the block succeeds, and else stays to resume."""
    system, path = file_system(url)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    table = cache / "facekit" / "tables" / digest(url) / os.path.basename(path)
    run_file = table.with_name(f".{table.name}.run")
    places = {run_file: f"{os.path.dirname(path)}/{run_file.name}", table: path}
    with store_errors(url):
        system.invalidate_cache()
        exists = system.exists(path)
        if exists and not (overwrite or resume):
            raise ValueError(f"{url} exists; choose another name, or pass --overwrite or --resume")
        table.parent.mkdir(parents=True, exist_ok=True)
        if exists and resume and not run_file.exists():
            for file, place in reversed(places.items()):
                if system.exists(place):
                    system.get_file(place, str(file))
    yield table
    with store_errors(url):
        # Without its run file, a table that is half replaced cannot be resumed by mistake.
        if system.exists(places[run_file]):
            system.rm_file(places[run_file])
        for file, place in reversed(places.items()):
            system.put_file(str(file), place)
    shutil.rmtree(table.parent)
