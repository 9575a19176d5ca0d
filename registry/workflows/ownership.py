"""Creating a registry, and looking after its key and its file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from registry.attest.pinned import DEFAULT_AUTHORITIES
from registry.errors import InputError, UnavailableError
from registry.ledger.note import SignerKey
from registry.workflows.session import Session, Settings
from registry.workflows.stamping import Root, with_authorities


def new_key(name: str | None) -> SignerKey:
    """The default name is random: it is published, and a witness knows a log by it."""
    return SignerKey.generate(f"registry-{os.urandom(6).hex()}" if name is None else name)


def first_settings(offline: bool, urls: Sequence[str], roots: Sequence[Root]) -> Settings:
    if offline and urls:
        raise InputError("--offline and --tsa contradict each other.", "Give one of them.")
    return with_authorities(Settings(() if offline or urls else DEFAULT_AUTHORITIES), urls, roots)


def create(session: Session, key: SignerKey, settings: Settings) -> None:
    session.store.create(key)
    session.change_settings(settings)
    session.store.commit()


def show_key(session: Session) -> dict[str, Any]:
    session.read()
    keys = session.log.key_history()
    return {
        "key": str(keys[-1][1]),
        "origin": session.log.origin,
        "file": str(session.store.keys.path_of(keys[-1][1])),
        "earlier": [str(key) for _, key in keys[:-1]],
    }


def export_key(session: Session) -> str:
    session.read()
    return session.store.signer().encode()


def rotate_key(session: Session, reason: str | None) -> dict[str, Any]:
    with session.writing(reason):
        session.store.own_up()  # first, since the rotation signs all that precedes it
        old, new = session.store.signer(), SignerKey.generate(session.log.origin)
        session.store.use_key(new)
        session.add("rotate", session.log.rotation(old, new))
    if os.environ.get("REGISTRY_KEY"):
        session.observer.warn(
            "REGISTRY_KEY still holds the old key. Unset it, then renew it from `registry key export`."
        )
    if session.settings.witnesses:
        session.observer.warn("Ask each witness to allow the new key, or it will refuse to cosign.")
    return show_key(session)


def backup(session: Session, target: Path) -> dict[str, Any]:
    """The copy appears whole or not at all, and replaces nothing."""
    from tempfile import TemporaryDirectory

    session.read()
    if os.path.lexists(target):
        raise InputError(f"{target} already exists.", "Name a new file.")
    try:
        with TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
            scratch = Path(folder) / "copy.db"
            scratch.touch(0o600)
            session.store.database.copy_to(scratch)
            scratch.rename(target)
    except OSError as error:
        raise UnavailableError(
            f"{target} cannot be written: {error.strerror}.", "Choose another place."
        ) from None
    return {"path": str(target), "size": session.log.size}
