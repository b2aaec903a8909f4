"""Exit statuses, and errors as one line in place of a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
