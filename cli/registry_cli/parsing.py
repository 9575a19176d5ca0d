"""What every command has in common: `--json`, `--db`, examples in its help, and one way to fail."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import click

from registry_cli.failures import reported
from registry_cli.invocation import Invocation
from registry_cli.options import FILE
from registry_cli.screen import WIDTH, write


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value == "":  # an unset shell variable must not quietly mean the default database
        raise click.BadParameter("it is empty.")
    if value:
        setattr(context.obj, str(option.name), value)


def _shared(*declarations: str, **settings: Any) -> click.Option:
    """An option that is kept in the Invocation, and not passed to the command."""
    return click.Option(declarations, expose_value=False, callback=_remember, **settings)


def printing(*declarations: str, text: Callable[[click.Context], str], help: str) -> click.Option:
    """An option that prints a text and exits."""

    def show(context: click.Context, option: click.Parameter, wanted: bool) -> None:
        if wanted and not context.resilient_parsing:
            write(sys.stdout, text(context) + "\n")
            context.exit()

    return click.Option(
        declarations, is_flag=True, is_eager=True, expose_value=False, callback=show, help=help
    )


_YES = _shared("--yes", "-y", is_flag=True, help="Do not ask before writing.")
_JSON = _shared("--json", is_flag=True, help="Print one JSON document.")
_DATABASE = _shared(
    "--db", "database", metavar="PATH", type=FILE, help="The database. Default: REGISTRY_DB, or registry.db."
)
_HELP = printing("--help", "-h", text=click.Context.get_help, help="Show this help.")


class Command(click.Command):
    """`asks` adds `--yes`. `database` and `json` say whether it takes `--db` and `--json`."""

    def __init__(
        self,
        *arguments: Any,
        examples: Sequence[str],
        asks: bool = False,
        database: bool = True,
        json: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__(*arguments, **settings)
        self.examples, self.add_help_option = examples, False
        self.params += [_YES] * asks + [_JSON] * json + [_DATABASE] * database + [_HELP]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  registry {example}\n")


class Group(Command, click.Group):
    """Lists its commands in the order in which they were added, and suggests one for a slip."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0].lower(), self.commands, 1)
            ctx.fail(f"There is no command {args[0][:40]!r}." + (f" Did you mean {near[0]}?" if near else ""))
        return super().resolve_command(ctx, args)


class Program(Group):
    """The top command. `sections` groups the others under headings."""

    def __init__(
        self, *arguments: Any, sections: dict[str, Sequence[click.Command]], **settings: Any
    ) -> None:
        commands = [command for section in sections.values() for command in section]
        super().__init__(*arguments, commands=commands, **settings)
        self.sections = sections

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        # A usage error stops the parser before it reaches `--json`, and must be answered in JSON all the same.
        run = Invocation(json="--json" in args[: args.index("--") if "--" in args else None])
        with reported(run):
            return super().make_context("registry", args, parent, **extra, obj=run, max_content_width=WIDTH)

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin while numpy starts
        with reported(ctx.obj), warnings.catch_warnings():
            from cryptography.utils import CryptographyDeprecationWarning

            # These remark on an authority's certificates, which a user can do nothing about.
            warnings.simplefilter("ignore", CryptographyDeprecationWarning)
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{each.name:8}", each.get_short_help_str(66)) for each in commands])
