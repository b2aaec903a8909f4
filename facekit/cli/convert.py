"""`facekit convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facekit.atomic import replacing
from facekit.cli import options
from facekit.cli.exits import WRONG_CALL, errors_exit_with, say


def convert(
    source: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A cascade (.xml, .safetensors or `cascade`), or a head file (.toml).",
        ),
    ],
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="FILE", help=".safetensors for C++ hosts, .xml for OpenCV 4."
        ),
    ],
    overwrite: options.Overwrite = False,
) -> None:
    """Convert a cascade or a head file to what the C++ library reads, or a cascade to XML."""
    from facekit import models
    from facekit.cascade.files import read_parts, write_parts
    from facekit.head import Head

    with errors_exit_with(WRONG_CALL):
        file = models.DETECTORS.get(source, Path(source))
        options.prepare_outputs([output], [file], overwrite)
        if file.suffix.lower() != ".toml":
            write_parts(read_parts(file), output)
        elif output.suffix == ".safetensors":
            with replacing(output) as partial:
                partial.write_bytes(Head(file).description.container())
        else:
            raise ValueError(f"{output}: a head converts only to .safetensors")
    say(f"wrote {output}")
