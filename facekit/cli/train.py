"""`facekit train`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from facekit.cli.analyze import DetectorOption, MinFaceOption
from facekit.cli.exits import WRONG_CALL, errors_exit_with, say

app = Typer(no_args_is_help=True)

SetsArgument = Annotated[
    list[Path], Argument(metavar="SET...", help="Folders with a labels.csv beside their pictures.")
]
OutputOption = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model to write.")]
StepsOption = Annotated[int, Option(min=1, metavar="N", help="Optimisation steps.")]
SeedOption = Annotated[int, Option(min=0, metavar="N", help="Seeds weights and sampling.")]


@app.callback()
def train() -> None:
    """Train a model. Run the same command again to continue after an interruption."""
    if missing := [name for name in ("torch", "onnx", "safetensors") if not find_spec(name)]:
        say(f"facekit: training needs {', '.join(missing)}; run `pip install '.[train]'`")
        raise Exit(WRONG_CALL)


@app.command()
def detector(
    sets: SetsArgument,
    output: OutputOption,
    unlabelled: Annotated[
        list[Path] | None,
        Option(metavar="SET", help="A set for the teacher to label; may be repeated."),
    ] = None,
    teacher: DetectorOption = "dense",
    steps: StepsOption = 76_000,
    seed: SeedOption = 0,
) -> None:
    """Train and quantise the dense detector, from boxes x, y, w, h.

    A photo that a SET lists without a box must show no face.
    """
    from facekit.train.detector.trainer import train_detector
    from facekit.train.loop import Run

    with errors_exit_with(WRONG_CALL):
        if output.suffix != ".safetensors":
            raise ValueError(f"{output}: a detector's file must end in .safetensors")
        train_detector(sets, unlabelled or [], teacher, Run(output, steps, seed))
    say(f"wrote {output}; use it with --detector")


@app.command()
def attributes(
    sets: SetsArgument,
    output: OutputOption,
    detector: DetectorOption = "dense",
    min_face: MinFaceOption = None,
    steps: StepsOption = 26_000,
    seed: SeedOption = 0,
) -> None:
    """Train the multi-task CNN, from any of smile, male, age and age_min with age_max.

    The detector finds the face where a row has no box.
    """
    from facekit.analyzer import Analyzer
    from facekit.train.attributes.trainer import train_attributes
    from facekit.train.loop import Run

    with errors_exit_with(WRONG_CALL):
        finder = Analyzer(tasks="detect", detector=detector, min_face=min_face, min_score=0.5)
        train_attributes(sets, finder, Run(output, steps, seed))
    say(f"wrote {output}; use it with --model")
