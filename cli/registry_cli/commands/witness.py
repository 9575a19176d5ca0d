"""Witnesses, who cosign a log only if it extends the one that they saw before."""

import click

import registry
from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Group


@click.group(cls=Group, examples=["witness add https://witness.example --key KEY"])
def witness() -> None:
    """Add a witness to your log, or be one for others."""


@witness.command(examples=["witness add https://witness.example --key KEY"])
@click.argument("url")
@click.option("--key", metavar="KEY", required=True, help="What `witness key` printed on its machine.")
@options.reason()
@click.pass_obj
def add(run: Invocation, url: str, key: str, reason: str | None) -> None:
    """Ask this witness whenever the authorities are asked."""
    run.show(run.open().add_witness(url, key=key, reason=reason), views.witness_added)


@witness.command(database=False, examples=["witness key"])
@click.pass_obj
def key(run: Invocation) -> None:
    """Show the key of the witness on this machine.

    The first call creates it.
    """
    run.show({"key": registry.witness_key()}, views.witness_key)


@witness.command(database=False, examples=["witness serve --port 7380 --allow KEY"])
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), required=True, help="0 takes a free port."
)
@click.option(
    "--allow", metavar="KEY", multiple=True, required=True, help="The key of a log to cosign. Repeatable."
)
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", help="Where to listen. Default: 127.0.0.1.")
@click.pass_obj
def serve(run: Invocation, port: int, allow: tuple[str, ...], host: str) -> None:
    """Cosign the allowed logs until stopped.

    It sees hashes alone, and needs no database.
    """
    with registry.witness_server(allow, port=port, host=host) as server:
        try:
            run.show(
                {"url": server.url, "key": registry.witness_key(), "allowed": allow}, views.witness_serving
            )
            server.serve_forever()
        except KeyboardInterrupt:  # the usual way to stop it
            return
