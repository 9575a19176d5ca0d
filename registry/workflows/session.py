"""One command's hold on a registry: its log, catalogue, clock and the owner's trust."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from registry.attest.pinned import pinned_roots
from registry.errors import InputError, UnavailableError
from registry.ledger.entries import Entry, canonical
from registry.ledger.log import Log
from registry.ledger.note import VerifierKey
from registry.protocol.bodies import MAX_TEXT, is_text
from registry.protocol.catalogue import Catalogue
from registry.protocol.times import Times, Trust
from registry.store.keys import Keys
from registry.store.store import Store
from registry.workflows.observer import Observer


@dataclass(frozen=True)
class Settings:
    """Whom the owner asks for stamps and cosignatures, and which roots they trust beside the pinned ones."""

    authorities: tuple[str, ...] = ()
    roots: tuple[bytes, ...] = ()
    witnesses: tuple[tuple[str, str], ...] = ()  # address and key; one with no address is trusted, not asked

    def encode(self) -> dict[str, bytes]:
        roots = [b64encode(root).decode() for root in self.roots]
        return {
            "settings": canonical(
                {"authorities": self.authorities, "roots": roots, "witnesses": self.witnesses}
            )
        }

    @classmethod
    def of(cls, log: Log) -> "Settings":
        """The latest that were logged."""
        entries = log.of_kind("settings")
        if not entries:
            return cls()
        found = json.loads(log.blob(entries[-1], "settings"))
        witnesses = tuple((url, key) for url, key in found["witnesses"])
        return cls(tuple(found["authorities"]), tuple(map(b64decode, found["roots"])), witnesses)

    @property
    def asked_witnesses(self) -> list[tuple[str, str]]:
        return [(url, key) for url, key in self.witnesses if url]

    @property
    def offline(self) -> bool:
        return not (self.authorities or self.asked_witnesses)

    @property
    def trust(self) -> Trust:
        keys = dict.fromkeys(VerifierKey.parse(key) for _, key in self.witnesses)
        return Trust(tuple(dict.fromkeys((*self.roots, *pinned_roots()))), tuple(keys), own=True)


def checked_text(text: str | None, option: str) -> str | None:
    """A user's text as it will be logged."""
    if text is not None and not (is_text(text) and text.strip()):
        raise InputError(
            f"{option} must be text of 1 to {MAX_TEXT:,} characters.", "Say it in a sentence or two."
        )
    return text


class Session:
    def __init__(
        self, path: Path, keys: Keys, clock: Callable[[], float], observer: Observer, *, create: bool = False
    ) -> None:
        self.store = Store(path, keys, clock, observer.warn, create=create)
        self._catalogue = Catalogue(self.log)
        self.clock, self.observer = clock, observer
        self.reason: str | None = None
        self.defer_stamps = False
        self.remind = False  # whether to say, at the end, that a stamp is owed
        self._times: tuple[tuple[int, int], Times] | None = None

    @property
    def log(self) -> Log:
        return self.store.log

    @property
    def catalogue(self) -> Catalogue:
        if self._catalogue.log is not self.log:  # a write was rolled back
            self._catalogue, self._times = Catalogue(self.log), None
        return self._catalogue

    def _catch_up(self) -> None:
        self.catalogue.catch_up()
        if self.catalogue.not_understood:
            entry = self.catalogue.not_understood[0]
            raise UnavailableError(
                f"A later release wrote {entry}, which this one cannot read.", "Upgrade registry."
            )

    def read(self) -> bool:
        """Loads the log for a command that writes nothing. Returns whether it is an older copy."""
        lost = self.store.read()
        self._catch_up()
        if lost:
            self.observer.warn(
                f"This is an older copy or a fork: its key last signed {lost.size:,} other entries."
            )
        return bool(lost)

    @contextmanager
    def writing(self, reason: str | None = None) -> Iterator[Catalogue]:
        self.reason = checked_text(reason, "--reason")
        with self.store.writing(reason):
            self._catch_up()
            self.remind = True
            yield self.catalogue

    def flush(self) -> None:
        self.store.flush()
        self._catch_up()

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
        entry = self.store.add(
            kind, body, blobs, experiment=experiment, datasets=datasets, supersedes=supersedes
        )
        self._catch_up()
        return entry

    def confirm(self, action: str, preview: Mapping[str, Any]) -> None:
        if not self.observer.confirm(action, preview):
            raise InputError("Cancelled. Nothing was written.")

    @property
    def settings(self) -> Settings:
        return Settings.of(self.log)

    def change_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            self.add("settings", {}, settings.encode())

    @property
    def times(self) -> Times:
        """Under the owner's own trust."""
        state = len(self.log.of_kind("stamp")), len(self.log.of_kind("settings"))
        if self._times is None or self._times[0] != state:
            self._times = state, Times(self.log, self.settings.trust if state[0] else Trust())
        return self._times[1]
