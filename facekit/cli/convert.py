"""`facekit convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facekit.atomic import refuse_existing
from facekit.cli.exits import WRONG_CALL, errors_exit_with, say


def convert(
    source: Annotated[
        str, Argument(metavar="CASCADE", help="An .xml or .safetensors file, or `cascade`.")
    ],
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="FILE", help=".safetensors for C++ hosts, .xml for OpenCV 4."
        ),
    ],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Convert a cascade between OpenCV's XML and the file that the C++ library reads."""
    from facekit import models
    from facekit.cascade.files import read_parts, write_parts

    with errors_exit_with(WRONG_CALL):
        refuse_existing(output, overwrite)
        parts = read_parts(models.DETECTORS.get(source, Path(source)))
        output.parent.mkdir(parents=True, exist_ok=True)
        write_parts(parts, output)
    say(f"wrote {output}")
