"""The `facekit` command. Each subcommand imports what it needs when it runs, so help is quick."""

import typer

from facekit.cli import analyze, convert, evaluate, head, info, summarize, train

app = typer.Typer(
    help="Photos and videos in, a table of faces out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(analyze.analyze)
app.command()(summarize.summarize)
app.command()(evaluate.evaluate)
app.command()(convert.convert)
app.command()(info.info)
app.add_typer(head.app, name="head")
app.add_typer(train.app, name="train")
