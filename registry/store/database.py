"""The SQLite file. It stores and fetches bytes; checking them is left to `ledger.log`."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from registry.errors import InputError, UnavailableError, VerificationError
from registry.ledger.entries import FORMAT, Entry, Opening, Sealed

APPLICATION_ID = int.from_bytes(b"PREG")
PATIENCE = 600  # seconds to wait for another writer, who may be searching a large grid
_SMALL_BLOB = 1024
_ROWS_A_QUERY = 16  # one query costs about as much as this many rows of a scan
# How SQLite begins a message that quotes a damaged schema, which Python may then fail to decode.
_SCHEMA_FAULTS = (b"malformed database schema", b"no such ")

_ADVICE = {
    "SQLITE_BUSY": "Another command is writing to it. Try again when that has finished.",
    "SQLITE_FULL": "Free some disk space and run the command again.",
    "SQLITE_READONLY": "The file and its folder must be writable, since even a read is logged.",
    "SQLITE_CANTOPEN": "The file and its folder must be writable, since even a read is logged.",
}


class Database:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._bodies: list[tuple[bytes, bytes, bytes]] = []
        self._small: dict[bytes, tuple[bytes, bytes, bytes]] = {}
        self._fetches = 0
        if create:
            try:  # it holds every salt and every withheld rule, so it is the owner's alone
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            except OSError as error:
                raise UnavailableError(
                    f"{path} cannot be created: {error.strerror}.", "Choose another --db."
                ) from None
        else:
            self._check_present()
        with self.translated():
            self._connection = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)
            self._connection.text_factory = bytes
        try:
            self._check_format(create)
        except BaseException:
            self.close()
            raise

    def _check_present(self) -> None:
        try:
            if not self.path.is_file():
                raise self._absent()
        except OSError as error:
            raise UnavailableError(
                f"{self.path} cannot be opened: {error.strerror}.", "Check --db."
            ) from None

    def _absent(self) -> InputError:
        return InputError(
            f"There is no registry at {self.path}.", "Create one with `registry init`, or give --db."
        )

    def _check_format(self, create: bool) -> None:
        with self.translated():
            run = self._connection.execute
            run("PRAGMA synchronous = EXTRA")  # under FULL, a power cut can still undo the last commit
            run("PRAGMA trusted_schema = OFF")  # `verify` may be given a stranger's file
            kinds = dict(run("SELECT lower(name), type FROM sqlite_master WHERE type IN ('table', 'view')"))
            empty = not kinds
            application, version = (
                run(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
            )
        if create and not empty:
            raise InputError(f"{self.path} already exists.", "Use it as it is, or choose another --db.")
        if create:
            return
        if empty:
            raise self._absent()
        if application != APPLICATION_ID:
            raise InputError(f"{self.path} is a database, but not a registry.", "Check --db.")
        if version > FORMAT:
            raise UnavailableError(
                f"{self.path} has format {version}, from a later release.", "Upgrade registry."
            )
        if b"view" in map(kinds.get, (b"entries", b"blobs", b"checkpoints")):  # a view need never end
            raise VerificationError(
                f"{self.path} is damaged: a table is a view.", "Restore it from a backup."
            )

    @contextmanager
    def translated(self) -> Iterator[None]:
        """Turns SQLite's failures into ours."""
        try:
            yield
        except UnicodeDecodeError as error:
            if not error.object.startswith(_SCHEMA_FAULTS):
                raise
            raise VerificationError(
                f"The schema of {self.path} is damaged.", "Restore it from a backup."
            ) from None
        except sqlite3.Error as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if code == "SQLITE_NOTADB":
                raise InputError(f"{self.path} is not a registry.", "Check the path.") from None
            if code in ("SQLITE_CORRUPT", "SQLITE_ERROR", "SQLITE_CONSTRAINT"):
                raise VerificationError(
                    f"{self.path} is damaged: {error}.", "Restore it from a backup."
                ) from None
            advice = _ADVICE.get(code, "Check the disk and run the command again.")
            raise UnavailableError(f"{self.path} cannot be used: {error}.", advice) from None

    def close(self) -> None:
        self._connection.close()

    def begin(self, *, write: bool) -> None:
        self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def begin_new(self) -> None:
        """Begins the transaction that creates the tables."""
        from importlib.resources import files

        schema = files("registry").joinpath("schema.sql").read_text()
        self._connection.executescript(f"BEGIN IMMEDIATE;\n{schema}")

    def commit(self) -> None:
        try:
            self._connection.commit()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_IOERR_DIR_FSYNC":  # which comes once the commit stands
                raise

    def rollback(self) -> None:
        self._connection.rollback()

    def forget(self, size: int) -> None:
        """Drops what it holds in memory of entries that were rolled back."""
        del self._bodies[size:]

    def new_leaves(self) -> list[bytes]:
        """The leaves that it has not yet given out."""
        rows = self._connection.execute(
            "SELECT CAST(leaf AS BLOB), CAST(salt AS BLOB), CAST(body AS BLOB) FROM entries "
            "WHERE position >= ? ORDER BY position",
            [len(self._bodies)],
        ).fetchall()
        if any(None in row for row in rows):
            raise VerificationError(f"{self.path} has lost part of an entry.", "Restore it from a backup.")
        self._bodies += rows
        return [row[0] for row in rows]

    def note(self) -> bytes:
        """The latest checkpoint."""
        query = "SELECT CAST(note AS BLOB) FROM checkpoints ORDER BY size DESC LIMIT 1"
        row = self._connection.execute(query).fetchone()
        if row is None or row[0] is None:
            raise VerificationError(f"{self.path} has lost its checkpoints.", "Restore it from a backup.")
        return bytes(row[0])

    def body(self, entry: Entry) -> Opening:
        return Opening(*self._bodies[entry.at][1:])

    def blob(self, commitment: str) -> Opening | None:
        query = "SELECT commitment, CAST(salt AS BLOB), CAST(content AS BLOB) FROM blobs WHERE "
        self._fetches += 1
        if not self._small and self._fetches * _ROWS_A_QUERY > max(len(self._bodies), 1_000):
            rows = self._connection.execute(f"{query} length(content) <= {_SMALL_BLOB}")
            self._small = {row[0]: row for row in rows}
        row = self._small.get(commitment.encode())
        row = row or self._connection.execute(f"{query} commitment = ?", [commitment]).fetchone()
        return Opening(*row[1:]) if row and None not in row else None

    def insert(self, sealed: Sealed) -> None:
        at, body = len(self._bodies), sealed.body
        self._connection.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?)",
            [at, sealed.leaf.decode(), body.salt, body.content.decode()],
        )
        blobs = [(commitment, at, *opening) for commitment, opening in sealed.blobs.items()]
        self._connection.executemany("INSERT INTO blobs VALUES (?, ?, ?, ?)", blobs)
        self._bodies.append((sealed.leaf, *body))

    def insert_note(self, size: int, note: bytes) -> None:
        self._connection.execute("INSERT INTO checkpoints VALUES (?, ?)", [size, note.decode()])

    def memo(self, dataset: int) -> tuple[int, bytes, bytes] | None:
        """Its size, MAC and content."""
        query = "SELECT CAST(size AS INTEGER), CAST(mac AS BLOB), CAST(content AS BLOB) FROM memos WHERE dataset = ?"
        row: tuple[int, bytes, bytes] | None = self._connection.execute(query, [dataset]).fetchone()
        return row

    def replace_memo(self, dataset: int, size: int, mac: bytes, content: bytes) -> None:
        self._connection.execute("REPLACE INTO memos VALUES (?, ?, ?, ?)", [dataset, size, mac, content])

    def copy_to(self, path: Path) -> None:
        """Copies one consistent state into an empty file."""
        target = sqlite3.connect(path)
        try:
            self._connection.backup(target)
        finally:
            target.close()
