"""Transactions on a signed log.

A transaction starts by checking the log against its checkpoint, and a write ends by signing the next, so
nothing is ever signed on top of damage and no unsigned entry is ever seen.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from registry.errors import InputError, RefusedError, RegistryError, VerificationError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.entries import Entry, seal
from registry.ledger.log import Log
from registry.ledger.note import SignerKey, sign_note
from registry.protocol.bodies import check_body
from registry.store.database import Database
from registry.store.keys import Keys


class Store:
    """One command's use of a registry."""

    def __init__(
        self,
        path: Path,
        keys: Keys,
        clock: Callable[[], float],
        warn: Callable[[str], None],
        *,
        create: bool = False,
    ) -> None:
        self.database = Database(path, create=create)
        self.keys = keys
        self.log = Log([], self.database, check_body)
        self.note = b""  # the checkpoint that the log was last checked against
        self._clock, self._warn = clock, warn
        self.written: list[Entry] = []  # what this command has committed
        self._signed = 0
        self._key: SignerKey
        self._restored: dict[str, Any] | None = None

    def _load(self) -> None:
        leaves, note = self.database.new_leaves(), self.database.note()
        try:
            self.log.extend(leaves)
            if (note, self.log.size) != (self.note, self._signed):
                self.log.check_against(note)
        except VerificationError as error:
            message = f"{self.database.path} is damaged. {error.message}"
            raise VerificationError(message, "Restore it from a backup.") from error
        self.note, self._signed = note, self.log.size

    def lost(self) -> Checkpoint | None:
        """The last checkpoint signed on this machine, if the log neither extends it nor admits its loss."""
        last = self.keys.last_signed(self.log.leaves[0])
        return last if last and not self._accounts_for(last) else None

    def _accounts_for(self, checkpoint: Checkpoint) -> bool:
        admitted = (self.log.body(entry)["root"] for entry in self.log.of_kind("restore"))
        return self.log.extends(checkpoint) or checkpoint.root.hex() in admitted

    def signer(self) -> SignerKey:
        return self.keys.signer(self.log.key)

    def read(self) -> Checkpoint | None:
        """Loads the log as it stands, and returns what it has `lost`."""
        self.database.begin(write=False)
        try:
            self._load()
            return self.lost()
        finally:
            self.database.rollback()

    def _begin(self, reason: str | None) -> None:
        self.database.begin(write=True)
        self._load()
        self._restored = None
        if lost := self.lost():
            if reason is None:
                raise InputError(
                    f"{self.database.path} is an older copy or a fork: this key last signed {lost.size:,} entries, "
                    "which it does not contain.",
                    "Use the latest copy. If that is lost, add --reason TEXT; every report will show it.",
                )
            self.admit(lost, reason)
        self._key = self.signer()

    def admit(self, checkpoint: Checkpoint, reason: str) -> None:
        """Has the next entry preceded by one that says this state of the log was lost, if it was."""
        if not self._restored and not self._accounts_for(checkpoint):
            self._restored = {"reason": reason, "size": checkpoint.size, "root": checkpoint.root.hex()}

    @contextmanager
    def writing(self, reason: str | None) -> Iterator[None]:
        """Holds the lock, and commits at the end. A refusal is committed too; any other failure leaves nothing."""
        try:
            with self.database.translated():
                self._begin(reason)
                try:
                    yield
                except RefusedError:
                    self.commit()
                    raise
                self.commit()
        finally:
            self.database.rollback()
            if self.log.size > self._signed:  # forget what the file never got
                self.database.forget(self._signed)
                self.log = Log(self.log.leaves[: self._signed], self.database, check_body)

    def flush(self) -> None:
        """Commits what has been added, and takes the lock again. Others may have written in between."""
        if self.log.size > self._signed:
            self.commit()
            self._begin(None)

    def create(self, key: SignerKey) -> None:
        """Begins a new log; `commit` ends it."""
        self.database.begin_new()
        self.use_key(key)
        self.add("init", {"origin": key.verifier.name, "key": str(key.verifier)})

    def use_key(self, key: SignerKey) -> None:
        """Saves a new key before anything depends on it, and signs with it from here on."""
        self.keys.save(key)
        self._key = key

    def add(
        self,
        kind: str,
        body: Mapping[str, Any],
        blobs: Mapping[str, bytes] | None = None,
        *,
        experiment: int | None = None,
        datasets: Sequence[int] = (),
        supersedes: int | None = None,
    ) -> Entry:
        self.own_up()
        body = {"time": int(self._clock()), **body}
        sealed = seal(
            kind,
            body,
            blobs or {},
            os.urandom,
            experiment=experiment,
            datasets=datasets,
            supersedes=supersedes,
        )
        self.database.insert(sealed)
        self.log.extend([sealed.leaf])
        self.log.body(self.log.entries[-1])  # what no verifier would accept must never be signed
        return self.log.entries[-1]

    def own_up(self) -> None:
        """Logs that the database was restored, if it was and that is not yet logged."""
        restored, self._restored = self._restored, None
        if restored:
            self.add("restore", restored)

    def commit(self) -> None:
        if self.log.size == self._signed:
            return
        note = sign_note(self.log.checkpoint().text, self._key)
        self.database.insert_note(self.log.size, note)
        self.database.commit()
        added = self.log.entries[self._signed :]
        self.note, self._signed = note, self.log.size
        self.written += added
        self._remember()
        if any(
            entry.kind == "restore" for entry in added
        ):  # the reason may have been meant for something else
            self._warn(
                f"{self.database.path} was an older copy or a fork. That is now logged, with your reason, and "
                f"every report will show it. It is signed by {self._key.verifier}: if you had rotated that key "
                "away, rotate it again."
            )

    def _remember(self) -> None:
        try:
            with self.database.translated():
                # No one can commit while this read is open, so an older checkpoint cannot replace a newer.
                self.database.begin(write=False)
                self.keys.remember(self.log.leaves[0], self.database.note())
        except (OSError, RegistryError) as error:  # the write stands, so this must not look like its failure
            self._warn(f"The last checkpoint could not be kept in {self.keys.home}: {error}")
        finally:
            self.database.rollback()
