"""Exit statuses, and errors as one line in place of a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import typer

SOME_INPUTS_FAILED = 1
WRONG_CALL = 2
RUN_STOPPED = 3


def say(message: str) -> None:
    """To stderr, since stdout may carry the table."""
    print(message, file=sys.stderr)


def say_failed(count: int, first_source: str | None, first_error: str | None) -> None:
    from facekit.io.writers import printable

    say(printable(f"{count} failed, first {first_source}: {first_error}"))


def require_extra(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        say(f"facekit: this needs {', '.join(missing)}; in a clone, run `pip install '.[{extra}]'`")
        raise typer.Exit(WRONG_CALL)


@contextmanager
def errors_exit_with(status: int) -> Iterator[None]:
    from facekit.errors import DeviceError, ModelError

    try:
        yield
    except BrokenPipeError:
        raise  # `facekit analyze | head`; Typer ends quietly
    except (ValueError, OSError, DeviceError, ModelError) as error:
        say(f"facekit: {error}")
        raise typer.Exit(status) from error
