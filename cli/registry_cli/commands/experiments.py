"""An experiment from its first file to its withdrawal."""

import click

from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Command

methodology = click.argument("file", type=options.FILE)


@click.command(
    cls=Command, examples=["new ashwin --kind direction", "new trend --kind position --dataset spy"]
)
@click.argument("name")
@click.option(
    "--kind",
    metavar="KIND",
    type=click.Choice(["direction", "position", "forecast", "probability", "ranking"]),
    default="direction",
    help="direction (the default), position, forecast, probability or ranking.",
)
@click.option(
    "--dataset",
    metavar="NAME",
    shell_complete=options.names_of("datasets"),
    help="Default: the last appended to.",
)
@click.pass_obj
def new(run: Invocation, name: str, kind: str, dataset: str | None) -> None:
    """Write a commented NAME.toml that fits your data.

    It reads no value, logs nothing and replaces no file.
    """
    run.show(run.open().new(name, kind=kind, dataset=dataset), views.started)


@click.command(cls=Command, examples=["draft ashwin.toml"])
@methodology
@options.full
@options.reason()
@click.pass_obj
def draft(run: Invocation, file: str, full: bool, reason: str | None) -> None:
    """Log a methodology and its cut, reading no data."""
    run.show(run.open().draft(file, reason=reason), views.report, full=full, file=file)


@click.command(cls=Command, examples=["fit ashwin.toml"])
@methodology
@options.full
@options.reason_to_read
@click.pass_obj
def fit(run: Invocation, file: str, full: bool, reason: str | None) -> None:
    """Try every setting on the development periods.

    Edit the file and fit again as often as you like. Each new setting counts as a trial.
    """
    run.show(run.open().fit(file, reason=reason), views.report, full=full, file=file)


@click.command(cls=Command, asks=True, examples=["freeze ashwin.toml"])
@methodology
@options.full
@options.reason_to_read
@click.pass_obj
def freeze(run: Invocation, file: str, full: bool, reason: str | None) -> None:
    """Fit a methodology, and fix it for good.

    It is signed and stamped, and any later edit is refused and counted.
    """
    run.show(run.open().freeze(file, reason=reason), views.report, full=full, file=file)


@click.command(
    cls=Command,
    asks=True,
    context_settings={"ignore_unknown_options": True},  # so that -0.5 is a value
    examples=["call hunch up", "call growth -0.5 --for 2027-Q2", "call mix SPY=0.6 TLT=0.4"],
)
@options.experiment
@click.argument("values", metavar="[VALUE | SERIES=VALUE...]", nargs=-1)
@click.option(
    "--file", metavar="FILE", type=options.FILE, help="Rows of series and value; - is standard input."
)
@click.option(
    "--for", "period", metavar="PERIOD", help="The window's first period. Default: the next to open."
)
@options.reason()
@click.pass_context
def call(
    context: click.Context,
    name: str,
    values: tuple[str, ...],
    file: str | None,
    period: str | None,
    reason: str | None,
) -> None:
    """Submit your own call: up, down or a number.

    It is for an experiment with `submitted = true`. A window takes one call, which cannot be changed.
    """
    for word in (name, *values):
        if word.startswith("--"):
            known = [flag for option in context.command.params for flag in option.opts]
            from difflib import get_close_matches

            raise click.NoSuchOption(word, possibilities=get_close_matches(word, known, 1), ctx=context)
    single = len(values) == 1 and "=" not in values[0]
    value = values[0] if single else options.pairs(values, "SPY=0.6") or None
    run: Invocation = context.obj
    stream = None if file is None else options.sources((file,))[0]
    run.show(run.open().call(name, value, file=stream, period=period, reason=reason), views.called)


@click.command(cls=Command, examples=['note ashwin "The vendor changed its base year."'])
@options.experiment
@click.argument("text")
@options.reason()
@click.pass_obj
def note(run: Invocation, name: str, text: str, reason: str | None) -> None:
    """Add a remark to an experiment's record.

    It is published with the experiment, and can never be edited.
    """
    run.show(run.open().note(name, text, reason=reason), views.noted)


@click.command(cls=Command, examples=['withdraw ashwin --reason "The index was discontinued."'])
@options.experiment
@click.option("--reason", metavar="TEXT", required=True, help="Why it ends. It is logged and published.")
@click.pass_obj
def withdraw(run: Invocation, name: str, reason: str) -> None:
    """End an experiment. It stays in the record.

    It is still scored on every window that had opened.
    """
    run.show(run.open().withdraw(name, reason=reason), views.withdrawn)
