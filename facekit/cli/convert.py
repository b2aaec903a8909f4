"""`facekit convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facekit.atomic import replacing
from facekit.cli import options
from facekit.cli.exits import WRONG_CALL, errors_exit_with, say


def convert(
    source: Annotated[
        str, Argument(metavar="FILE|NAME", help="A file, or the bundled `cascade` or `dense`.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Convert a model or a head file.

    \b
    a cascade          to .safetensors for C++ hosts, or .xml for OpenCV 4
    a head file        to .safetensors for C++ hosts
    a dense detector   to .onnx, which can run on a GPU
    a ResNet-50 .onnx  to .onnx of half precision, for C++ hosts with a GPU
    """
    from facekit import models

    with errors_exit_with(WRONG_CALL):
        file = models.DETECTORS.get(source, Path(source))
        options.prepare_outputs([output], [file], overwrite)
        match file.suffix.lower(), output.suffix.lower():
            case ".toml", ".safetensors":
                from facekit.head import Head

                _write(output, Head(file).description.container())
            case ".onnx", ".onnx":
                _write(output, _half_precision(file))
            case ".safetensors", ".onnx":
                from facekit.runtime.dense_export import export_dense

                export_dense(file, output)
            case ".toml" | ".onnx", _:
                raise ValueError(f"{file} does not convert to {output.suffix}; see --help")
            case _:
                from facekit.classic.cascade.files import read_parts, write_parts

                write_parts(read_parts(file), output)
    say(f"wrote {output}")


def _half_precision(file: Path) -> bytes:
    from facekit.runtime.half import halved, holds
    from facekit.runtime.sessions import cpu_session, open_session

    reference = cpu_session(file)
    if not ((half := halved(file)) and holds(open_session(half), reference)):
        raise ValueError(f"{file}: not a model whose results hold in half precision")
    return half


def _write(output: Path, content: bytes) -> None:
    with replacing(output) as partial:
        partial.write_bytes(content)
