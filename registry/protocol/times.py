"""When each entry provably existed, and when its owner says that it did.

An entry's attested time is the earliest trusted token or cosignature over a checkpoint that includes it.
It never decreases along the log, so "all of these entries" is attested when the last of them is.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import NamedTuple

from registry.errors import VerificationError
from registry.ledger.cosignature import check_cosignature
from registry.ledger.entries import Entry
from registry.ledger.log import Log
from registry.ledger.note import VerifierKey
from registry.ledger.tokens import Token, check_token, fingerprint

NEVER = math.inf


@dataclass(frozen=True)
class Trust:
    """Whose word a reader takes for the time."""

    roots: tuple[bytes, ...] = ()
    witnesses: tuple[VerifierKey, ...] = ()
    # The owner checked each token on receipt and signed the result into the log, so need not check it again.
    own: bool = False


class Attestation(NamedTuple):
    by: int  # the latest moment that the statement allows
    time: int
    authority: str
    size: int  # of the checkpoint
    at: int  # where it was logged
    witnessed: bool = False


def format_time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def describe(token: Token) -> dict[str, object]:
    """What a stamp entry says of a token."""
    by = math.ceil(token.time + token.accuracy)
    return {"time": math.floor(token.time), "by": by, "authority": token.authority, "root": token.root}


class _Earliest:
    """For each entry, the earliest of some attestations that covers it."""

    def __init__(self, attestations: list[Attestation]) -> None:
        ordered = sorted(attestations, key=lambda each: each.size)
        self.sizes = [each.size for each in ordered]
        self.best = list(accumulate(reversed(ordered), min))[::-1]

    def of(self, at: int) -> Attestation | None:
        place = bisect_right(self.sizes, at)
        return self.best[place] if place < len(self.best) else None

    def time(self, at: int) -> float:
        found = self.of(at)
        return found.by if found else NEVER


class Times:
    """The times of a log's entries for one reader. Raises VerificationError on a false token."""

    def __init__(self, log: Log, trust: Trust, earlier: "Times | None" = None) -> None:
        """`earlier` is the same log under another trust, whose checks are reused where they apply."""
        self._log, self._trust = log, trust
        self._fingerprints = {fingerprint(root) for root in trust.roots}
        self._tokens: dict[tuple[int, int], Token] = dict(earlier._tokens) if earlier else {}
        self.untrusted: set[str] = set()  # the names of authorities whose tokens earned nothing
        self.attestations = [each for entry in log.of_kind("stamp") for each in self._read(entry)]
        self._any = _Earliest(self.attestations)
        self._witnessed = _Earliest([each for each in self.attestations if each.witnessed])
        self._logged_at = [each.at for each in self.attestations]
        self._latest = list(accumulate((each.time for each in self.attestations), max))

    def _read(self, entry: Entry) -> Iterator[Attestation]:
        body = self._log.body(entry)
        size = body["size"]
        if not 0 < size <= entry.at:
            raise VerificationError(f"The checkpoint that {entry} names does not precede it.")
        for number, stated in enumerate(body["tokens"]):
            if not (self._trust.own and stated["root"] in self._fingerprints):
                found = describe(self._check(entry, number))
                if (stated["time"], stated["by"]) != (found["time"], found["by"]):
                    raise VerificationError(f"A token in {entry} has another time than the entry states.")
                stated = found
            if stated["root"] in self._fingerprints:
                yield Attestation(stated["by"], stated["time"], stated["authority"], size, entry.at)
            else:
                self.untrusted.add(stated["authority"])
        for line in body["cosignatures"]:
            for key in self._trust.witnesses:
                time = check_cosignature(line, self._log.checkpoint(size).text, key)
                # The specification lets a witness sign the time 0, to say nothing of time.
                if time:
                    yield Attestation(time, time, f"the witness {key.name}", size, entry.at, witnessed=True)

    def _check(self, entry: Entry, number: int) -> Token:
        token = self._tokens.get((entry.at, number))
        if token is None or token.root not in self._fingerprints:
            text = self._log.checkpoint(self._log.body(entry)["size"]).text
            response = self._log.blob(entry, f"token/{number}")
            try:
                token = check_token(response, text.encode(), self._trust.roots)
            except VerificationError as error:
                raise VerificationError(f"A token in {entry} is false. {error.message}") from error
            self._tokens[entry.at, number] = token
        return token

    def attestation(self, at: int) -> Attestation | None:
        return self._any.of(at)

    def attested(self, at: int) -> float:
        """By when the entry at this position provably existed, or NEVER."""
        return self._any.time(at)

    def witnessed(self, at: int) -> float:
        """When a trusted witness first cosigned it, or NEVER."""
        return self._witnessed.time(at)

    def claimed(self, entry: Entry) -> int:
        """Its own clock reading, or the latest token logged before it if that is later."""
        before = bisect_left(self._logged_at, entry.at)
        return max(int(self._log.body(entry)["time"]), self._latest[before - 1] if before else 0)
