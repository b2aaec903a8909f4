"""Which of an earlier run's rows a fresh run on today's files would give again."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from facekit.batch.journal import EarlierRun
from facekit.batch.sources.places import is_url
from facekit.media.inputs import Input
from facekit.tables.writer import FileWriter


class Span(NamedTuple):
    """Stored rows that follow each other, as a StoredRow counts them."""

    start: int
    end: int


@dataclass
class Resumption:
    """How to make the table's first inputs. Any others follow as in a fresh run."""

    steps: list[Span | int] = field(default_factory=list)  # rows to keep, or an input's place
    inputs: int = 0  # that the steps cover
    kept_stamps: list[str] = field(default_factory=list)
    first_row_start: int = 0

    @property
    def places_to_redo(self) -> frozenset[int]:
        return frozenset(step for step in self.steps if isinstance(step, int))

    def end_in_place(self) -> int | None:
        """Where to cut the table, if that is all that the steps need."""
        match self.steps:
            case []:
                return 0
            case [Span(start, end)] if start == self.first_row_start:
                return end
        return None

    def keep(self, span: Span, stamp: str) -> None:
        if self.steps and isinstance(last := self.steps[-1], Span) and last.end == span.start:
            self.steps[-1] = Span(last.start, span.end)
        else:
            self.steps.append(span)
        self.kept_stamps.append(stamp)


def plan_resumption(table: FileWriter, earlier: EarlierRun, inputs: Iterable[Input]) -> Resumption:
    """Raises ValueError where going on would drop the rows of other files than today's."""
    plan = Resumption()
    spans, last_source = _spans_without_error(table, plan)
    unmatched = set(spans)
    if not earlier.has_ended:
        spans.pop(last_source, None)  # its rows may be cut short

    passed: list[int] = []  # since the last input whose rows stay
    for place, item in enumerate(inputs if unmatched else ()):
        assert item.origin is not None
        file, stamp = item.source, item.origin.stamp
        source = table.source_cell(file)
        unmatched.discard(source)
        span = spans.pop(source, None)
        if span and stamp in earlier.stamps:
            plan.steps += passed
            plan.inputs += len(passed) + 1
            plan.keep(span, stamp)
            passed = []
        elif span and earlier.folder != os.getcwd() and not (os.path.isabs(file) or is_url(file)):
            raise ValueError(
                f"cannot resume {table.output}: it was begun in {earlier.folder}, and {file} is "
                "not the file that it analysed; run the command there"
            )
        else:
            passed.append(place)
        if not unmatched:
            break
    if unmatched:
        raise ValueError(
            f"cannot resume {table.output}: it has rows for {min(unmatched)}, which is not among "
            "the inputs; name them as before"
        )
    return plan


def _spans_without_error(table: FileWriter, plan: Resumption) -> tuple[dict[str, Span], str]:
    """The rows of each source that has no `error`, and the table's last source."""
    spans, source = {}, ""
    for index, (source, group) in enumerate(groupby(table.stored_rows(), lambda row: row.source)):
        last = first = next(group)
        failed = bool(first.error)
        for last in group:
            failed |= bool(last.error)
        if index == 0:
            plan.first_row_start = first.start
        if not failed:
            spans[source] = Span(first.start, last.end)
    return spans, source
