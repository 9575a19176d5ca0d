"""The registry itself. None of these commands shows a result."""

import click

import registry
from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Command


@click.command(cls=Command, examples=["init --name alice.example/research", "init --offline"])
@click.option("--name", metavar="ORIGIN", help="The registry's public name. Default: a random one.")
@click.option("--offline", is_flag=True, help="Ask no authority until `stamp --tsa` names one.")
@options.authorities
@options.roots
@click.pass_obj
def init(
    run: Invocation, name: str | None, offline: bool, tsa: tuple[str, ...], tsa_roots: tuple[str, ...]
) -> None:
    """Create a registry and its signing key.

    Unless you say otherwise, Sigstore and DigiCert will be asked for timestamps. Only a hash is sent to them.
    """
    made = registry.Registry.init(
        run.database, name=name, offline=offline, tsa=tsa, tsa_roots=tsa_roots, observer=run
    )
    status = made.status()
    found = (
        made.show_key() | {"path": str(made.path)} | {key: status[key] for key in ("offline", "authorities")}
    )
    run.show(found, views.created)


@click.command(cls=Command, examples=["status"])
@click.pass_obj
def status(run: Invocation) -> None:
    """Say what there is, and what is due, overdue and owed."""
    run.show(run.open().status(), views.status)


@click.command(cls=Command, examples=["log", "log ashwin --last 5"])
@click.argument("name", required=False, shell_complete=options.names_of("experiments", "datasets"))
@click.option("--last", metavar="N", type=options.COUNT, help="Only the latest N entries.")
@click.pass_obj
def log(run: Invocation, name: str | None, last: int | None) -> None:
    """List the entries in plain sentences.

    With NAME, only those of that experiment or dataset.
    """
    run.show({"entries": run.open().log(name, last=last)}, views.entries)


@click.command(cls=Command, examples=["stamp", "stamp --tsa https://tsa.example --tsa-root root.pem"])
@options.authorities
@options.roots
@click.option(
    "--forget", metavar="URL", multiple=True, help="Ask this authority or witness no more. Repeatable."
)
@options.reason()
@click.pass_obj
def stamp(
    run: Invocation,
    tsa: tuple[str, ...],
    tsa_roots: tuple[str, ...],
    forget: tuple[str, ...],
    reason: str | None,
) -> None:
    """Ask for the timestamp that is owed.

    Authorities and roots given here are used from now on. To take an offline registry online, give --tsa
    the public authorities, whose roots every reader already trusts:

    \b
    https://timestamp.sigstore.dev/api/v1/timestamp
    http://timestamp.digicert.com
    """
    run.show(run.open().stamp(tsa=tsa, tsa_roots=tsa_roots, forget=forget, reason=reason), views.stamped)


@click.command(cls=Command, examples=["backup registry-2027-01.db"])
@click.argument("path", type=options.FILE)
@click.pass_obj
def backup(run: Invocation, path: str) -> None:
    """Copy the database to a new file.

    The copy holds every secret but the private key.
    """
    run.show(run.open().backup(path), views.backed_up)
