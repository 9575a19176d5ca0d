"""The commands that show results. Each is logged as a read."""

import click

from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Command


@click.command(cls=Command, asks=True, examples=["evaluate ashwin", "evaluate ashwin --grid"])
@options.experiment
@click.option("--grid", is_flag=True, help="Score every setting on both sides. Also allowed once.")
@options.full
@options.reason("Why a holdout that was read before is evaluated.")
@click.pass_obj
def evaluate(run: Invocation, name: str, grid: bool, full: bool, reason: str | None) -> None:
    """Open a frozen experiment's holdout, once.

    A second attempt is refused and counted. `report` shows the result again.
    """
    run.show(run.open().evaluate(name, grid=grid, reason=reason), views.report, full=full)


@click.command(
    cls=Command, examples=["report ashwin", "report ashwin --full", "report growth --path 40 --step 4"]
)
@options.experiment
@options.full
@click.option("--path", metavar="WINDOW", type=int, help="Refit the model on each run of WINDOW periods.")
@click.option("--step", metavar="N", type=int, help="Periods between those runs. Default: 1.")
@options.reason_to_read
@click.pass_obj
def report(
    run: Invocation, name: str, full: bool, path: int | None, step: int | None, reason: str | None
) -> None:
    """Show an experiment's results, segment by segment.

    It never opens a sealed holdout.
    """
    run.show(run.open().report(name, path=path, step=step, reason=reason), views.report, full=full)


@click.command(cls=Command, examples=["compare trend ar1"])
@click.argument("names", metavar="NAME NAME...", nargs=-1, shell_complete=options.names_of("experiments"))
@options.reason_to_read
@click.pass_obj
def compare(run: Invocation, names: tuple[str, ...], reason: str | None) -> None:
    """Score experiments on the targets that they share."""
    run.show(run.open().compare(*names, reason=reason), views.comparison)
