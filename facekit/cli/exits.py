"""Exit statuses, and errors as one line in place of a traceback."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import typer

from facekit.atomic import NO_ROOM

SOME_INPUTS_FAILED = 1
WRONG_CALL = 2
RUN_STOPPED = 3
INTERRUPTED = 130


def say(message: str) -> None:
    """To stderr, since stdout may carry the table."""
    print(message, file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say_failed(count: int, first_source: str | None, first_error: str | None) -> None:
    from facekit.tables.cells import printable

    say(printable(f"{count} failed, first {first_source}: {first_error}"))


def require_extra(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if not find_spec(name)]:
        say(f"facekit: this needs {', '.join(missing)}; in a clone, run `pip install '.[{extra}]'`")
        raise typer.Exit(WRONG_CALL)


@contextmanager
def ctrl_c_ends_the_process() -> Iterator[None]:
    """At once: on its way out, Python would wait for each thread's picture."""
    try:
        yield
    except KeyboardInterrupt:
        say("facekit: interrupted; --resume goes on from here")
        if threading.active_count() > 1:
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise typer.Exit(INTERRUPTED) from None


@contextmanager
def running() -> Iterator[ExitStack]:
    """For a run over many inputs. What is put on the stack is closed however it ends."""
    with ctrl_c_ends_the_process(), errors_exit_with(RUN_STOPPED), ExitStack() as stack:
        yield stack


@contextmanager
def errors_exit_with(status: int) -> Iterator[None]:
    from facekit.errors import DeviceError, ModelError

    try:
        yield
    except BrokenPipeError:
        raise  # `facekit analyze | head`; Typer ends quietly
    except (ValueError, OSError, DeviceError, ModelError) as error:
        from facekit.tables.cells import printable

        say("facekit: " + "\n".join(map(printable, str(error).split("\n"))))
        is_full = getattr(error, "errno", None) in NO_ROOM
        raise typer.Exit(RUN_STOPPED if is_full else status) from error
