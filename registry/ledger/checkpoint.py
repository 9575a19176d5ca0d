"""The text that a log signs: its name, size and Merkle root, as c2sp.org/tlog-checkpoint lays them out."""

import re
from dataclasses import dataclass

from registry.errors import VerificationError
from registry.ledger.merkle import HASH_SIZE
from registry.ledger.note import MAX_NOTE, decode_base64, encode_base64

_SIZE = re.compile(r"0|[1-9][0-9]{0,19}")
_LINES = re.compile(r"(?:[^\x00-\x1f]+\n){3,}")


def parse_size(text: str) -> int:
    """A number of leaves, in decimal with no leading zero. Raises VerificationError."""
    if not _SIZE.fullmatch(text) or int(text) >= 2**63:
        raise VerificationError(f"{text[:40]!r} is not the size of a log.")
    return int(text)


def parse_hash(text: str) -> bytes:
    """A SHA-256 hash in base64. Raises VerificationError."""
    if len(data := decode_base64(text)) != HASH_SIZE:
        raise VerificationError(f"{text[:60]!r} is not a SHA-256 hash.")
    return data


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{encode_base64(self.root)}\n"

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        """Reads a checkpoint, passing over any extension lines. Raises VerificationError."""
        if len(text) > MAX_NOTE or not _LINES.fullmatch(text):
            raise VerificationError("The checkpoint is not three lines: an origin, a size and a root hash.")
        origin, size, root, _ = text.split("\n", 3)
        return cls(origin, parse_size(size), parse_hash(root))
