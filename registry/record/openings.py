"""The bodies and blobs that a record discloses, end to end, each found by its commitment."""

import math
import struct
from collections.abc import Iterable

from registry.errors import VerificationError
from registry.ledger.entries import SALT_BYTES, Entry, Opening
from registry.ledger.strict_json import count_items

MAX_OPENINGS = 5_000_000

_HEAD = struct.Struct(f">32s{SALT_BYTES}sI")  # commitment, salt, length


def encode_openings(openings: Iterable[tuple[str, Opening]]) -> bytes:
    parts = []
    for commitment, (salt, content) in openings:
        parts += [_HEAD.pack(bytes.fromhex(commitment), salt, len(content)), content]
    return b"".join(parts)


class Openings:
    """A source for a `Log`, which checks each opening as it is used."""

    def __init__(self, data: bytes, items: float = math.inf) -> None:
        """`items` bounds the JSON of all bodies together, since a log keeps each one that it has parsed."""
        self._items, self._counted = items, set[int]()
        self._found: dict[str, Opening] = {}
        place = count = 0
        while place + _HEAD.size <= len(data) and count < MAX_OPENINGS:
            commitment, salt, length = _HEAD.unpack_from(data, place)
            place += _HEAD.size + length
            count += 1
            self._found[commitment.hex()] = Opening(salt, data[place - length : place])
        if place != len(data) or count != len(self._found):
            raise VerificationError("The record's openings are cut short, repeated or too many.")

    def __len__(self) -> int:
        return len(self._found)

    def body(self, entry: Entry) -> Opening | None:
        opening = self._found.get(entry.commitment.decode("latin-1"))
        if opening and entry.at not in self._counted:
            self._counted.add(entry.at)
            self._items -= count_items(opening.content)
            if self._items < 0:
                raise VerificationError("Its bodies hold too many items for a record of its size.")
        return opening

    def blob(self, commitment: str) -> Opening | None:
        return self._found.get(commitment)
