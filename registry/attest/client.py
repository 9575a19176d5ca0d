"""Asks timestamp authorities and witnesses about a checkpoint, side by side and under one deadline.

An authority is sent a hash; a witness, the signed checkpoint and hashes. A server's fault is only a warning.
"""

import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from typing import Generic, TypeVar
from urllib.parse import urlsplit

from registry.errors import InputError, RegistryError, UnavailableError, VerificationError
from registry.ledger.checkpoint import Checkpoint, parse_size
from registry.ledger.cosignature import check_cosignature
from registry.ledger.merkle import Tree
from registry.ledger.note import MAX_SIGNATURES, VerifierKey, encode_base64, split_note
from registry.ledger.tokens import Token, check_token, request

_T = TypeVar("_T")
_URL = re.compile(
    r"https?://(?:(?:[\w-]{1,63}\.){0,20}[\w-]{1,63}\.?|\[[\da-f:.]+\])(?::\d{1,5})?(?:[/?][!\"$-~]{0,2000})?",
    re.A | re.I,
)
_FORKED = "It has cosigned another history of this log, so this copy was restored or forked."
_REFUSALS = {
    403: "It does not know this log's key: ask its keeper to allow the current one.",
    404: "It does not know this log: check its address, and ask its keeper to allow the log's key.",
    409: _FORKED,
    422: _FORKED,
}


@dataclass(frozen=True)
class Witness:
    """A witness's address and key, and the size of the last checkpoint that it is known to have cosigned."""

    url: str
    key: VerifierKey
    size: int = 0


@dataclass
class Answers:
    """What came back, in the order asked. A token may be untrusted; a cosignature is a key, line and time."""

    tokens: list[tuple[bytes, Token]] = field(default_factory=list)
    cosignatures: list[tuple[VerifierKey, str, int]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_url(url: str) -> None:
    """Raises InputError unless this is an http or https address. Never quotes it: it may hold a secret."""
    if re.match(r"[^/]*//[^/]*@", url):
        raise InputError("The address holds a user name or password, which a log cannot keep secret.")
    try:
        if _URL.fullmatch(url) and urlsplit(url).port != 0:
            return
    except ValueError:
        pass
    raise InputError("That is not an http or https address.", "Write it like https://host.example/path.")


def ask(
    note: bytes,
    tree: Tree,
    authorities: Sequence[str],
    roots: Sequence[bytes],
    witnesses: Sequence[Witness],
    timeout: float = 5,
) -> Answers:
    """Has the text of a signed checkpoint of `tree` stamped and cosigned, within `timeout` seconds."""
    text, _ = split_note(note)
    deadline, nonce, answers = time.monotonic() + timeout, int.from_bytes(os.urandom(8)), Answers()
    query = request(text.encode(), nonce)
    stamps = [_Errand(partial(_stamp, url, query, deadline)) for url in authorities]
    cosignatures = [_Errand(partial(_cosign, each, note, tree, deadline)) for each in witnesses]
    for url, stamp in zip(authorities, stamps, strict=True):
        try:
            response = stamp.result(deadline)
            answers.tokens.append((response, check_token(response, text.encode(), roots, nonce)))
        except RegistryError as error:
            answers.warnings.append(f"No timestamp from {_host(url)}. {error}")
    for witness, cosignature in zip(witnesses, cosignatures, strict=True):
        try:
            answers.cosignatures.append((witness.key, *cosignature.result(deadline)))
        except RegistryError as error:
            answers.warnings.append(f"No cosignature from the witness at {_host(witness.url)}. {error}")
    return answers


class _Errand(Generic[_T]):
    """Work on a daemon thread. A pool would not do: a look-up that hangs would hold up the process's exit."""

    def __init__(self, work: Callable[[], _T]) -> None:
        self._outcome: _T | RegistryError = UnavailableError("It did not answer in time.")
        self._thread = Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], _T]) -> None:
        try:
            self._outcome = work()
        except RegistryError as error:
            self._outcome = error

    def result(self, deadline: float) -> _T:
        self._thread.join(deadline - time.monotonic())
        if isinstance(outcome := self._outcome, RegistryError):
            raise outcome
        return outcome


def _host(url: str) -> str:
    """An address without its path and query, where an access token may be."""
    try:
        check_url(url)
    except InputError:
        return "an unusable address"
    return urlsplit(url).netloc


def _stamp(url: str, query: bytes, deadline: float) -> bytes:
    from registry.attest.transport import post

    check_url(url)
    status, body = post(url, query, "application/timestamp-query", deadline)
    if status // 100 != 2:
        raise UnavailableError(f"It answered with HTTP status {status}.")
    return body


def _cosign(witness: Witness, note: bytes, tree: Tree, deadline: float) -> tuple[str, int]:
    """The add-checkpoint call of c2sp.org/tlog-witness."""
    from registry.attest.transport import post

    check_url(witness.url)
    address = urlsplit(witness.url)
    url = address._replace(path=address.path.rstrip("/") + "/add-checkpoint").geturl()
    text, _ = split_note(note)
    size = Checkpoint.parse(text).size

    def submit(old: int) -> tuple[int, str]:
        proof = "".join(encode_base64(each) + "\n" for each in tree.consistency_proof(old, size))
        status, body = post(
            url, f"old {old}\n{proof}\n".encode() + note, "text/plain; charset=utf-8", deadline
        )
        return status, body.decode(errors="replace")

    status, body = submit(witness.size if witness.size <= size else 0)
    if status == 409 and re.fullmatch(r"[0-9]+\n", body):
        if (seen := parse_size(body[:-1])) > size:
            raise UnavailableError(
                f"It has cosigned {seen} entries of this log, and this checkpoint has {size}: "
                "either another command got there first, or this copy was restored or forked."
            )
        status, body = submit(seen)
        if status == 409 and body != f"{seen}\n" and re.fullmatch(r"[0-9]+\n", body):
            raise UnavailableError("Another command got there first.")
    if status != 200:
        raise UnavailableError(_REFUSALS.get(status, f"It answered with HTTP status {status}."))
    for line in body.split("\n")[:-1][:MAX_SIGNATURES]:
        if (moment := check_cosignature(line + "\n", text, witness.key)) is not None:
            return line + "\n", moment
    raise VerificationError(f"Its answer is not signed by {witness.key}.")
