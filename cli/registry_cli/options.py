"""Options and arguments that several commands take."""

import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import IO, Any, TypeVar

import click

import registry

Function = TypeVar("Function", bound=Callable[..., Any])

# The library opens files and says what is wrong with them. These types only tell a shell what to complete.
FILE = click.Path(readable=False)
COUNT = click.IntRange(1, 10**9)


def pairs(words: Sequence[str], form: str) -> dict[str, str]:
    """`NAME=VALUE` words. A name may itself hold `=`, as some tickers do."""
    found: dict[str, str] = {}
    for word in words:
        name, equals, value = word.rpartition("=")
        if not equals:
            raise registry.InputError(f"{word[:80]!r} has no name.", f"Write it like {form}.")
        if name in found:
            raise registry.InputError(f"{name[:80]!r} is given twice.", "Give each once.")
        found[name] = value
    return found


def sources(files: tuple[str, ...]) -> list[str | IO[bytes]]:
    if "-" in files and sys.stdin is None:
        raise registry.InputError("Standard input is closed.", "Name a file in place of -.")
    return [sys.stdin.buffer if file == "-" else file for file in files]


def names_of(*subjects: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completes the names of `datasets` or `experiments`."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
        try:
            status = context.obj.open().status()
        except registry.RegistryError:
            return []
        return [each["name"] for key in subjects for each in status[key] if each["name"].startswith(start)]

    return complete


experiment = click.argument("name", shell_complete=names_of("experiments"))
dataset = click.argument("dataset", shell_complete=names_of("datasets"))
full = click.option("--full", is_flag=True, help="Show every statistic, check and event.")
authorities = click.option(
    "--tsa", metavar="URL", multiple=True, help="An RFC 3161 authority to ask. Repeatable."
)
roots = click.option(
    "--tsa-root",
    "tsa_roots",
    metavar="PEM",
    type=FILE,
    multiple=True,
    help="An authority's root to trust. Repeatable.",
)


def reason(purpose: str = "Needed to write to a restored database.") -> Callable[[Function], Function]:
    return click.option("--reason", metavar="TEXT", help=f"{purpose} It is logged and published.")


reason_to_read = reason("Why it may read a draft's holdout.")

_READING = (
    click.option(
        "--column",
        "columns",
        metavar="[NAME=]HEADER",
        multiple=True,
        help="A column to read, by header or by position from 1. Repeatable. Default: all that hold numbers.",
    ),
    click.option(
        "--frequency",
        metavar="WORD",
        type=click.Choice(["daily", "weekly", "monthly", "quarterly", "yearly"]),
        help="daily, weekly, monthly, quarterly or yearly.",
    ),
    click.option("--series", metavar="HEADER", help="The column that names each row's series."),
    click.option("--wide", metavar="NAME", help="Each column is one series of the column NAME."),
    click.option("--as", "name", metavar="SERIES", help="The name of the file's one series."),
    click.option(
        "--aggregate",
        type=click.Choice(["last", "mean", "sum"]),
        help="Turn finer rows into finished periods.",
    ),
    click.option("--date", metavar="HEADER", help="The column of dates."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="The order within a date."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--table", metavar="N", type=int, help="The table, from 1, where a file has several."),
    click.option("--timezone", metavar="ZONE", help="The zone in which a time stamp gives its day."),
    click.option("--missing", metavar="MARK", multiple=True, help="A mark for a gap, like -999. Repeatable."),
)


def reading(command: Function) -> Function:
    """The fields of `ReadOptions`. Pass what they collect through `read_options`."""
    return reduce(lambda decorated, option: option(decorated), reversed(_READING), command)


def read_options(given: dict[str, Any]) -> dict[str, Any]:
    columns: dict[str, str] = {}
    for name, _, header in (word.partition("=") for word in given["columns"] if "=" in word):
        if name in columns:
            raise registry.InputError(
                f"--column names {name[:80]!r} twice.", "Give each column its own name."
            )
        columns[name] = header
    return given | {"columns": columns, "headers": [word for word in given["columns"] if "=" not in word]}
