"""A run's table on disk: begun anew, or taken up where it stopped."""

import fcntl
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from facekit.atomic import refuse_existing, remove_partials
from facekit.batch.journal import Journal, remaining
from facekit.faces import Faces
from facekit.io.parquet import ParquetWriter, parts_folder
from facekit.io.writers import CsvWriter, FileWriter, JsonLinesWriter, StoredRow

WRITERS: dict[str, type[FileWriter]] = {
    ".csv": CsvWriter,
    ".jsonl": JsonLinesWriter,
    ".parquet": ParquetWriter,
}


@dataclass(frozen=True)
class Progress:
    """What an earlier run has done for good."""

    sources: Counter[str]
    failures: list[StoredRow]


class Output:
    """Making one checks the call, and changes no file."""

    def __init__(
        self,
        file: Path,
        settings: dict[str, Any],
        overwrite: bool = False,
        resume: bool = False,
        kinds: Mapping[str, type[FileWriter]] = WRITERS,
    ) -> None:
        if file.suffix.lower() not in kinds:
            raise ValueError(f"{file}: the output must end in {', '.join(kinds)}")
        if file.is_dir():
            raise ValueError(f"{file} is a folder")
        if overwrite and resume:
            raise ValueError("choose one of --overwrite and --resume")
        self._file, self._kind = file, kinds[file.suffix.lower()]
        self._journal = Journal(file, settings)
        self.resumes = resume and (file.exists() or parts_folder(file).exists())
        self._had_ended = self.resumes and self._journal.check()
        for path in file, parts_folder(file):
            refuse_existing(path, overwrite or resume, "--overwrite or --resume")
        self.progress = Progress(Counter(), [])

    @contextmanager
    def opened(self, blank: Faces, files: Iterable[str]) -> Iterator[FileWriter]:
        """`blank` is any result with the run's columns. The writer is the caller's to close."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with _locked(self._file):
            writer = self._kind(self._file, blank)
            kept = self._keep(writer, files) if self.resumes else None
            if not self.resumes:
                writer.discard()  # first, so that no old row ever stands under the new settings
            for path in self._file, parts_folder(self._file), self._journal.file:
                remove_partials(path)
            self._journal.save()
            writer.open(kept)
            yield writer
            self._journal.save(ended=True)

    def left_of(self, files: Iterable[str]) -> Iterator[str]:
        return remaining(files, self.progress.sources, self._kind.written)

    def _keep(self, writer: FileWriter, files: Iterable[str]) -> StoredRow | None:
        """The last row that stays. The last input's rows may be cut short, so those go."""
        sources, failures = self.progress.sources, self.progress.failures
        kept = last = None
        for _, rows in groupby(writer.stored_rows(), lambda row: row.source):
            kept = last
            for last in rows:
                if last.error:
                    failures.append(last)
            assert last
            sources[last.source] += 1
        if self._had_ended:
            kept = last
        elif last:
            sources[last.source] -= 1
            failures[:] = [row for row in failures if kept and row.end <= kept.end]
        if strangers := sources - Counter(map(self._kind.written, files)):
            raise ValueError(
                f"cannot resume {self._file}: it has rows for {next(iter(strangers))}, which is "
                "not among the inputs; name them as before"
            )
        return kept


@contextmanager
def _locked(table: Path) -> Iterator[None]:
    """Two runs on one table would double its rows."""
    with (lock := table.with_name(f".{table.name}.lock")).open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another run is writing {table}") from None
        except OSError:
            pass  # some network file systems have no locks
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
