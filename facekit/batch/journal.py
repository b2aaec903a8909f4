"""What lets a run be resumed: its settings, in a hidden file beside its table.

The table itself says how far the run got, so the two cannot disagree after a kill.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from facekit.atomic import replacing

FORMAT = {"kind": "run", "format_version": 1}


class Journal:
    def __init__(self, table: Path, settings: dict[str, Any]) -> None:
        self._table, self.file = table, table.with_name(f".{table.name}.run")
        self._settings = json.loads(json.dumps(settings, default=str))

    def check(self) -> bool:
        """Refuses a table from other settings. Returns whether its run had ended."""
        try:
            saved = json.loads(self.file.read_bytes())
            if {key: saved[key] for key in FORMAT} != FORMAT:
                raise ValueError(f"{self.file} is from a later facekit")
            before, ended = dict(saved["settings"]), saved["bytes_at_end"]
        except (FileNotFoundError, json.JSONDecodeError, KeyError, TypeError):
            raise ValueError(
                f"cannot resume {self._table}: {self.file.name}, which holds its settings, is "
                "missing or damaged; pass --overwrite in place of --resume to start again"
            ) from None
        for name, value in self._settings.items():
            if before.get(name) != value:
                raise ValueError(
                    f"cannot resume {self._table}: the settings differ; `{name}` was "
                    f"{before.get(name)}, and is now {value}"
                )
        return self._table.exists() and ended == self._table.stat().st_size

    def save(self, ended: bool = False) -> None:
        size = self._table.stat().st_size if ended else None
        with replacing(self.file) as partial:
            partial.write_text(
                json.dumps(FORMAT | {"settings": self._settings, "bytes_at_end": size})
            )


def remaining(
    files: Iterable[str], done: Counter[str], written: Callable[[str], str]
) -> Iterator[str]:
    """`done` counts the table's runs of rows by source, which `written` gives for a file."""
    left = done.copy()
    for source, same in groupby(files, written):
        if left[source]:
            left[source] -= 1
        else:
            yield from same
