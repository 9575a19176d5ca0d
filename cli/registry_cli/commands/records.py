"""A record for strangers: making one, and checking one."""

from typing import Any

import click

import registry
from registry_cli import options, views
from registry_cli.failures import UNCONFIRMED
from registry_cli.invocation import Invocation
from registry_cli.parsing import Command


@click.command(cls=Command, examples=["publish --out site", "publish ashwin --out site --withhold rule"])
@click.argument("names", metavar="[NAME]...", nargs=-1, shell_complete=options.names_of("experiments"))
@click.option("--out", metavar="DIR", type=options.FILE, required=True, help="The folder to write.")
@click.option(
    "--withhold", metavar="rule|data|COLUMN", multiple=True, help="What to keep secret. Repeatable."
)
@options.reason("Why it may read a draft's holdout, or replace another log's record.")
@click.pass_obj
def publish(
    run: Invocation, names: tuple[str, ...], out: str, withhold: tuple[str, ...], reason: str | None
) -> None:
    """Write a page and a record that anyone can verify.

    By default it shows every experiment that was frozen, with its rule and its data. It uploads nothing.
    """
    run.show(run.open().publish(*names, out=out, withhold=withhold, reason=reason), views.published)


@click.command(
    cls=Command,
    examples=["verify site --key KEY", "verify record.zip --since old.zip --against prices.csv", "verify"],
)
@click.argument("target", required=False, type=options.FILE)
@click.option("--key", metavar="KEY", help="The key that the owner announced.")
@options.roots
@click.option("--witness", "witnesses", metavar="KEY", multiple=True, help="A witness to trust. Repeatable.")
@click.option("--since", metavar="OLDER", type=options.FILE, help="An earlier copy, which it must extend.")
@click.option("--run-code", is_flag=True, help="Run the record's Python rules, with your rights.")
@click.option("--html", metavar="OUT", type=options.FILE, help="Draw the page from what you confirmed.")
@options.full
@click.option(
    "--against",
    metavar="[DATASET=]FILE",
    type=options.FILE,
    multiple=True,
    help="Your own data to compare, read with the options below. Repeatable.",
)
@options.reading
@click.pass_obj
def verify(run: Invocation, /, target: str | None, against: tuple[str, ...], full: bool, **rest: Any) -> None:
    """Check a record, and recompute what it claims.

    TARGET is a folder, a zip, a URL or a database, by default your own. It exits 0 if all is confirmed, 1 if the
    record is damaged or false, and 4 if it is intact but a claim could not be confirmed.
    """
    target = run.database if target is None else target
    found = registry.verify(target, against=options.sources(against) or None, **options.read_options(rest))
    run.show(found, views.verified, full=full, target=target, key=rest["key"], html=rest["html"])
    if not found["ok"]:
        click.get_current_context().exit(UNCONFIRMED)


@click.command(cls=Command, database=False, examples=["demo"])
@click.option(
    "--out", metavar="DIR", type=options.FILE, default="registry-demo", help="Default: registry-demo."
)
@click.pass_obj
def demo(run: Invocation, out: str) -> None:
    """See the whole job on constructed data, offline.

    It works in a folder of its own, and touches neither your registry nor your keys.
    """
    run.show(registry.demo(out), views.demonstrated)
