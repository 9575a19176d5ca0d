"""Creating a registry, and looking after its key and its file."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from registry.attest.pinned import DEFAULT_AUTHORITIES
from registry.disk import sync_folder
from registry.errors import InputError, UnavailableError, VerificationError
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
    database = session.store.database
    try:
        with database.translated():
            session.store.create(key)
            session.change_settings(settings)
            session.store.commit()
    except VerificationError:  # the tables are there: another `init` took the lock first
        raise InputError(
            f"{database.path} already exists.", "Use it as it is, or choose another --db."
        ) from None
    except UnavailableError:
        with suppress(OSError, sqlite3.Error):
            database.rollback()
            if not database.path.stat().st_size:
                database.path.unlink()
        raise


def show_key(session: Session) -> dict[str, Any]:
    session.read()
    return _key_facts(session)


def _key_facts(session: Session) -> dict[str, Any]:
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
            "REGISTRY_KEY still holds the old key. Renew it, here and in any job, from `registry key export`."
        )
    if session.settings.asked_witnesses:
        session.observer.warn("Ask each witness to allow the new key, or it will refuse to cosign.")
    return _key_facts(session)


def _checked_size(session: Session, path: Path) -> int:
    """Checks every byte that a copy's checkpoint commits to. Everyday commands check only what they use."""
    copy = Session(path, session.store.keys, session.clock, session.observer)
    with closing(copy.store.database) as database, database.translated():
        copy.store.read()
        for entry in copy.log.entries:
            for role in copy.log.body(entry)["blobs"]:
                copy.log.blob(entry, role)
    return copy.log.size


def backup(session: Session, target: Path) -> dict[str, Any]:
    """The copy appears whole and checked or not at all, and replaces nothing."""
    from tempfile import TemporaryDirectory

    session.read()
    taken = InputError(f"{target} already exists.", "Name a new file.")
    if os.path.lexists(target):
        raise taken
    try:
        with TemporaryDirectory(prefix=".backup-", dir=target.parent, ignore_cleanup_errors=True) as folder:
            scratch = Path(folder) / "copy.db"
            scratch.touch(0o600)
            session.store.database.copy_to(scratch)
            size = _checked_size(session, scratch)
            if os.path.lexists(target):  # copying takes a while
                raise taken
            scratch.rename(target)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", error)
        raise UnavailableError(f"{target} cannot be written: {cause}.", "Choose another place.") from None
    try:
        sync_folder(target.parent)
    except OSError as error:
        session.observer.warn(f"{target} was written, but may not outlast a power cut: {error.strerror}.")
    return {"path": str(target), "size": size}
