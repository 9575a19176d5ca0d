"""What a witness remembers: its key, and the last checkpoint that it cosigned for each log.

Both live in one private file. A witness that lost its memory and kept its key would cosign a second history.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from registry.errors import UnavailableError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.merkle import EMPTY_ROOT
from registry.ledger.note import COSIGNATURE, SignerKey

FILE_NAME = "witness.db"


class State:
    """The file, inside one transaction that no other thread or process can overlap."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def create(self) -> None:
        """Makes the tables and the key, unless they are there."""
        if self._connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            return
        key = SignerKey.generate(f"witness/{os.urandom(8).hex()}", COSIGNATURE)
        self._connection.execute("CREATE TABLE signer (private_key TEXT NOT NULL)")
        self._connection.execute("INSERT INTO signer VALUES (?)", (key.encode(),))
        self._connection.execute(
            "CREATE TABLE latest (origin TEXT PRIMARY KEY, size INTEGER NOT NULL, root BLOB NOT NULL)"
        )

    def key(self) -> SignerKey:
        (text,) = self._connection.execute("SELECT private_key FROM signer").fetchone() or ("",)
        return SignerKey.parse(text)

    def latest(self, origin: str) -> Checkpoint:
        """The last checkpoint cosigned for a log, or that of an empty log."""
        row = self._connection.execute("SELECT size, root FROM latest WHERE origin = ?", (origin,)).fetchone()
        return Checkpoint(origin, *(row or (0, EMPTY_ROOT)))

    def advance(self, checkpoint: Checkpoint) -> None:
        row = (checkpoint.origin, checkpoint.size, checkpoint.root)
        self._connection.execute("REPLACE INTO latest VALUES (?, ?, ?)", row)


@contextmanager
def transaction(home: Path, *, create: bool = False) -> Iterator[State]:
    """Changes are on disk when the block ends, or dropped if it raises. Raises UnavailableError."""
    path = home / FILE_NAME
    try:
        if create and not path.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        address = f"{path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, timeout=10, isolation_level=None, uri=True)) as connection:
            # EXTRA also syncs the journal's removal, so a power cut cannot undo what was cosigned.
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            state = State(connection)
            if create:
                state.create()
            yield state
            connection.execute("COMMIT")
    except (OSError, sqlite3.Error) as error:
        raise UnavailableError(
            f"The witness cannot use {path}: {error}.", "Check that the file is whole and can be written."
        ) from error
