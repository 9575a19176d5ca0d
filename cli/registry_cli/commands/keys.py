"""The key that signs the log."""

import click

from registry_cli import options, views
from registry_cli.invocation import Invocation
from registry_cli.parsing import Group


@click.group(cls=Group, examples=["key show"])
def key() -> None:
    """Show, export or rotate the signing key."""


@key.command(examples=["key show"])
@click.pass_obj
def show(run: Invocation) -> None:
    """Show the public key, and where the private one is."""
    run.show(run.open().show_key(), views.key)


@key.command(examples=["key export | gh secret set REGISTRY_KEY"])
@click.pass_obj
def export(run: Invocation) -> None:
    """Print the private key, as REGISTRY_KEY takes it."""
    secret = run.open().export_key()
    run.show({"private_key": secret}, lambda screen, _: screen.verbatim(secret))
    run.warn(
        "Whoever has this key can sign as you. Keep it as the secret REGISTRY_KEY, or in a password manager."
    )


@key.command(examples=["key rotate"])
@options.reason()
@click.pass_obj
def rotate(run: Invocation, reason: str | None) -> None:
    """Hand the log to a new key, by an entry that both sign."""
    run.show(run.open().rotate_key(reason=reason), views.key, rotated=True)
