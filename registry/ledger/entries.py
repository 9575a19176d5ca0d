"""An entry's bytes: a small public leaf that commits to a body, which commits to blobs.

A commitment is SHA-256 over a 16-byte salt and the content, so that a leaf gives nothing of its body away
and a body nothing of its blobs. What a body means is left to `protocol`.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from registry.errors import InputError, VerificationError
from registry.ledger.strict_json import decode_object

FORMAT = 1
SALT_BYTES = 16
MAX_LEAF = 4096
MAX_BODY = 16 << 20
UNKNOWN = "?"  # the kind given to a leaf of a later format

Body = dict[str, Any]

_NUMBER = rb"(?:0|[1-9]\d{0,8})"
_WORD = rb'"[a-z0-9_-]{1,40}"'
_HEAD, _HEAD_LENGTH = b'{"body":"', len(b'{"body":"') + 64
# What follows the commitment in a canonical leaf. Matching it whole leaves no second spelling of a leaf.
_TAIL = re.compile(
    rb'","datasets":\[(?:%b(?:,%b)*)?\],"experiment":(?:null|%b),"kind":%b,"needs":\[(?:%b(?:,%b)*)?\],'
    rb'"supersedes":(?:null|%b),"v":1\}' % (_NUMBER, _NUMBER, _NUMBER, _WORD, _WORD, _WORD, _NUMBER)
)


class Entry(NamedTuple):
    """A decoded leaf and its place in the log."""

    at: int
    commitment: bytes  # in hexadecimal
    kind: str
    experiment: int | None = None
    datasets: tuple[int, ...] = ()
    supersedes: int | None = None
    needs: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"entry {self.at} ({self.kind})"


class Opening(NamedTuple):
    """What a commitment hides."""

    salt: bytes
    content: bytes

    def commitment(self) -> str:
        digest = sha256(self.salt)
        digest.update(self.content)
        return digest.hexdigest()

    def opens(self, commitment: str) -> bool:
        # A salt of free length would let bytes move between it and the content.
        return len(self.salt) == SALT_BYTES and self.commitment() == commitment


@dataclass(frozen=True)
class Sealed:
    """A new entry, ready to be stored."""

    leaf: bytes
    body: Opening
    blobs: Mapping[str, Opening]  # by commitment


def canonical(value: Any) -> bytes:
    """RFC 8785 JSON. Raises InputError for what it cannot hold, such as text that is not Unicode."""
    import rfc8785

    try:
        return rfc8785.dumps(value)
    except (rfc8785.CanonicalizationError, UnicodeError) as error:
        raise InputError(f"This cannot be logged: {error}.", "Give ordinary text and numbers.") from error


def seal(
    kind: str,
    body: Mapping[str, Any],
    blobs: Mapping[str, bytes],
    random_bytes: Callable[[int], bytes],
    *,
    experiment: int | None = None,
    datasets: Sequence[int] = (),
    supersedes: int | None = None,
    needs: Sequence[str] = (),
) -> Sealed:
    """Commits to each blob under its role, then to the body that names them."""
    openings = {role: Opening(random_bytes(SALT_BYTES), content) for role, content in blobs.items()}
    roles = {role: opening.commitment() for role, opening in openings.items()}
    opened = Opening(random_bytes(SALT_BYTES), canonical({**body, "blobs": roles}))
    if len(opened.content) > MAX_BODY:
        raise InputError(
            f"This {kind} entry would exceed {MAX_BODY >> 20} MB.", "Use shorter or fewer names."
        )
    leaf = {
        "v": FORMAT,
        "kind": kind,
        "experiment": experiment,
        "datasets": list(datasets),
        "supersedes": supersedes,
        "needs": list(needs),
        "body": opened.commitment(),
    }
    return Sealed(canonical(leaf), opened, {roles[role]: opening for role, opening in openings.items()})


@lru_cache(maxsize=4096)
def _fields(tail: bytes) -> tuple[str, int | None, tuple[int, ...], int | None, tuple[str, ...]] | None:
    """Leaves repeat all but their commitment, so each distinct tail is parsed once."""
    if len(tail) > MAX_LEAF or not _TAIL.fullmatch(tail):
        return None
    leaf = json.loads(b"{" + tail[2:])
    return leaf["kind"], leaf["experiment"], tuple(leaf["datasets"]), leaf["supersedes"], tuple(leaf["needs"])


def decode_leaf(at: int, leaf: bytes) -> Entry:
    """Reads a leaf. One of a later format has the kind UNKNOWN; anything else raises VerificationError."""
    commitment, fields = leaf[len(_HEAD) : _HEAD_LENGTH], _fields(leaf[_HEAD_LENGTH:])
    if fields and leaf.startswith(_HEAD) and not commitment.strip(b"0123456789abcdef"):
        return Entry(at, commitment, *fields)
    version = decode_object(leaf, f"Leaf {at}", MAX_LEAF).get("v")
    if type(version) is int and version > FORMAT:
        return Entry(at, b"", UNKNOWN)
    raise VerificationError(f"Leaf {at} is not a canonical leaf of format {FORMAT}.")
