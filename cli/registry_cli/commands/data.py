"""Observations in and out."""

import io
import sys
from typing import Any

import click

import registry
from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Command
from registry_cli.screen import writing


@click.command(
    cls=Command,
    asks=True,
    examples=[
        "append nakshatra history.csv",
        'append spy SPY.csv --column "close=Adj Close" --dry-run',
        "append nakshatra --period 2027-01 --value level=104.20",
    ],
)
@options.dataset
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.FILE)
@click.option("--period", metavar="PERIOD", help="The one period to type in, like 2027-01.")
@click.option("--value", "values", metavar="NAME=X", multiple=True, help="A value for it. Repeatable.")
@options.reading
@click.option("--close", metavar="TIME", help='When a period closes, like "16:00 America/New_York".')
@click.option("--source", metavar="TEXT", help="Where the data came from.")
@click.option("--revise", is_flag=True, help="Accept values that differ from the logged ones.")
@click.option("--rescale", is_flag=True, help="Accept only a change of scale, as after a split.")
@options.reason("Why a surprising value or a missing series is right.")
@click.option("--dry-run", is_flag=True, help="Show what was understood, and write nothing.")
@click.pass_obj
def append(
    run: Invocation, /, dataset: str, files: tuple[str, ...], values: tuple[str, ...], **rest: Any
) -> None:
    """Log observations from files, or one typed period.

    FILE is CSV, TSV or a workbook, as downloaded; - is standard input. The first append creates the dataset, and
    later files are read the same way. An append cannot be undone.
    """
    typed = options.pairs(values, "--value level=104.2")
    found = run.open().append(dataset, options.sources(files), values=typed, **options.read_options(rest))
    run.show(found, views.appended, dry_run=rest["dry_run"], previewed=run.previewed)


@click.command(
    cls=Command,
    json=False,
    examples=["export nakshatra > development.csv", "export nakshatra --all --sqlite browse.db"],
)
@options.dataset
@click.option("--through", metavar="PERIOD", help="The last period. Default: the earliest cut.")
@click.option("--all", is_flag=True, help="Every period, holdouts included.")
@click.option("--sqlite", metavar="PATH", type=options.FILE, help="Write a plain database, and no CSV.")
@options.reason_to_read
@click.pass_obj
def export(run: Invocation, /, dataset: str, sqlite: str | None, **rest: Any) -> None:
    """Print a dataset as CSV, and log that as a read.

    Periods that were exported can never be a pristine holdout.
    """
    if run.json:
        raise click.UsageError("export prints CSV, so it takes no --json.", click.get_current_context())
    frame = run.open().export(dataset, sqlite=sqlite, **rest)
    if sqlite is None and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding="utf-8", newline=""
        )  # names must survive, whatever the terminal shows
        with writing(sys.stdout):
            registry.write_csv(frame, sys.stdout)
    screen = run.aside()
    views.exported(screen, dataset, len(frame), sqlite)
    screen.flush()
