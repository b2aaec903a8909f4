import itertools
import tempfile
import threading

import pytest

from facekit.batch.spool import chained


def test_streams_run_side_by_side_and_come_out_in_order():
    second_has_ended = threading.Event()

    def stream(number):
        assert number or second_has_ended.wait(10)
        yield from ((number, index) for index in range(300 * (number % 3 < 2)))
        second_has_ended.set()

    expected = [(n, i) for n in range(9) if n % 3 < 2 for i in range(300)]
    assert list(chained(map(stream, range(9)), threads=2)) == expected


def test_a_failure_comes_after_what_was_made_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def failing():
        yield 1
        raise OSError("disk full")

    items = chained([failing(), (n for n in itertools.count())], threads=2)
    assert next(items) == 1
    with pytest.raises(OSError, match="disk full"):
        next(items)
    assert not list(tmp_path.iterdir())
