"""What lets a run be resumed, in a hidden file beside its table: its settings, and a stamp of each
input as it was when the run took it.

The table itself says how far the run got. Rows count only if their input's stamp is here, so a
stamp that a kill loses costs that input's work and never its rows' truth.
"""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facekit.atomic import naming, replacing
from facekit.render.faces import Faces

FORMAT = {"kind": "run", "format_version": 2}


@dataclass(frozen=True)
class EarlierRun:
    folder: str  # where the command was run
    stamps: set[str]
    has_ended: bool


class Journal:
    def __init__(self, table: Path, settings: dict[str, Any]) -> None:
        self._table, self.file = table, table.with_name(f".{table.name}.run")
        self._settings = json.loads(json.dumps(settings, default=str))

    def read(self) -> EarlierRun:
        """Refuses a table from other settings."""
        try:
            with self.file.open("rb") as file:
                header = json.loads(file.readline())
                if header["kind"] != FORMAT["kind"] or header["format_version"] not in (1, 2):
                    raise ValueError(f"{self.file} is from a later facekit")
                self._require_same(dict(header["settings"]))
                stamps, bytes_at_end = set(), None
                for record in _whole_records(file):
                    stamps.add(record.get("input", ""))
                    bytes_at_end = record.get("bytes_at_end")
                folder = header["folder"]
        except (FileNotFoundError, json.JSONDecodeError, UnicodeError, KeyError, TypeError):
            raise ValueError(
                f"cannot resume {self._table}: {self.file.name}, which holds its settings, is "
                "missing or damaged; pass --overwrite in place of --resume to start again"
            ) from None
        has_ended = self._table.exists() and bytes_at_end == self._table.stat().st_size
        return EarlierRun(folder, stamps, has_ended)

    def begin(self, stamps: Iterable[str] = ()) -> None:
        """Starts it anew, with the stamps of the inputs whose rows stay."""
        header = FORMAT | {"settings": self._settings, "folder": os.getcwd()}
        with replacing(self.file) as partial, partial.open("w") as file:
            file.write(json.dumps(header) + "\n")
            file.writelines(map(_stamp_line, dict.fromkeys(stamps)))

    def stamping(self, results: Iterable[Faces]) -> Iterator[Faces]:
        """Passes the results on, each after its input's stamp. Members of an archive share one."""
        last = None
        with self.file.open("ab", buffering=0) as journal:
            for faces in results:
                if faces.origin and faces.origin.stamp != last:
                    with naming(self.file):
                        journal.write(_stamp_line(last := faces.origin.stamp).encode())
                yield faces

    def add(self, stamps: Iterable[str]) -> None:
        self._append(map(_stamp_line, stamps))

    def end(self) -> None:
        self._append([json.dumps({"bytes_at_end": self._table.stat().st_size}) + "\n"])

    def _append(self, lines: Iterable[str]) -> None:
        with naming(self.file), self.file.open("a") as file:
            file.writelines(lines)

    def _require_same(self, before: dict[str, Any]) -> None:
        for name, value in self._settings.items():
            if before.get(name) != value:
                raise ValueError(
                    f"cannot resume {self._table}: the settings differ; `{name}` was "
                    f"{before.get(name)}, and is now {value}"
                )


def _stamp_line(stamp: str) -> str:
    return f'{{"input": "{stamp}"}}\n'


def _whole_records(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """Up to the first line that a kill or a full disk has cut."""
    for line in lines:
        try:
            yield dict(json.loads(line))
        except ValueError:
            return
