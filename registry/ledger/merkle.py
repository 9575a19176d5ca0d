"""The Merkle tree of RFC 6962, its proofs, and their checks (as RFC 9162 section 2.1 spells them out).

Leaves and nodes are hashed under different prefixes, so no leaf can pose as a subtree.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from registry.errors import VerificationError

HASH_SIZE = 32
EMPTY_ROOT = sha256().digest()


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def _node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def _left_size(size: int) -> int:
    """The largest power of two below `size`."""
    return 1 << (size - 1).bit_length() - 1


class Tree:
    """An append-only tree that gives the root of, and proofs within, any prefix of itself.

    Asking about leaves that it does not hold raises VerificationError: sizes come from records and servers.
    """

    def __init__(self, leaves: Iterable[bytes] = ()) -> None:
        # Level h holds the hash of each complete subtree of 2**h leaves, from the left.
        level = list(map(leaf_hash, leaves))
        self._levels = [level]
        while len(level) > 1:
            level = list(map(_node_hash, level[::2], level[1::2]))
            self._levels.append(level)

    @property
    def size(self) -> int:
        return len(self._levels[0])

    def append(self, leaf: bytes) -> None:
        node = leaf_hash(leaf)
        for level in self._levels:
            level.append(node)
            if len(level) % 2:
                return
            node = _node_hash(level[-2], node)
        self._levels.append([node])

    def root(self, size: int | None = None) -> bytes:
        """The root of the first `size` leaves, by default all of them."""
        size = self.size if size is None else size
        self._require(size)
        return self._hash(0, size) if size else EMPTY_ROOT

    def inclusion_proof(self, index: int, size: int) -> list[bytes]:
        """The hashes that tie leaf `index` to the root of the first `size` leaves."""
        self._require(size)
        if not 0 <= index < size:
            raise VerificationError(f"A log of {size} entries has no entry {index}.")
        return [self._hash(*sibling) for sibling in _siblings(index, index + 1, size)]

    def consistency_proof(self, old: int, new: int) -> list[bytes]:
        """The hashes that show the first `new` leaves to extend the first `old`."""
        self._require(new)
        if not 0 <= old <= new:
            raise VerificationError(f"A log of {new} entries cannot extend one of {old}.")
        if old in (0, new):
            return []
        start = _last_subtree(old)
        # Where the old tree is one complete subtree, the verifier has its hash already.
        spans = ([(start, old)] if start else []) + _siblings(start, old, new)
        return [self._hash(*span) for span in spans]

    def _require(self, size: int) -> None:
        if not 0 <= size <= self.size:
            raise VerificationError(f"The log has {self.size} entries, not {size}.")

    def _hash(self, start: int, end: int) -> bytes:
        size = end - start
        if size.bit_count() == 1:
            return self._levels[size.bit_length() - 1][start // size]
        middle = start + _left_size(size)
        return _node_hash(self._hash(start, middle), self._hash(middle, end))


def _last_subtree(size: int) -> int:
    """Where the last complete subtree of a tree starts."""
    return size & (size - 1)


def _siblings(start: int, end: int, size: int) -> list[tuple[int, int]]:
    """The spans of leaves that are joined to the subtree [start, end), in order, on its way to the root."""
    spans = []
    low, high = 0, size
    while (low, high) != (start, end):
        middle = low + _left_size(high - low)
        if start < middle:
            spans.append((middle, high))
            high = middle
        else:
            spans.append((low, middle))
            low = middle
    return spans[::-1]


def _climb(node: bytes, start: int, end: int, size: int, proof: Sequence[bytes]) -> tuple[bytes, bytes]:
    """From the hash of the subtree [start, end), the roots of the first `end` and the first `size` leaves."""
    spans = _siblings(start, end, size)
    if len(proof) != len(spans) or any(len(part) != HASH_SIZE for part in (node, *proof)):
        raise VerificationError("The Merkle proof has the wrong length.")
    prefix = node
    for (first, _), sibling in zip(spans, proof, strict=True):
        if first < start:
            prefix, node = _node_hash(sibling, prefix), _node_hash(sibling, node)
        else:
            node = _node_hash(node, sibling)
    return prefix, node


def verify_inclusion(index: int, size: int, leaf_hash: bytes, root: bytes, proof: Sequence[bytes]) -> None:
    """Raises VerificationError unless the tree with this size and root has that leaf hash at `index`."""
    if not 0 <= index < size or _climb(leaf_hash, index, index + 1, size, proof)[1] != root:
        raise VerificationError(f"The proof does not show entry {index} in the log of {size} entries.")


def verify_consistency(old: int, new: int, old_root: bytes, new_root: bytes, proof: Sequence[bytes]) -> None:
    """Raises VerificationError unless the old tree is a prefix of the new one."""
    if old == new:
        holds = not proof and old_root == new_root and (old > 0 or old_root == EMPTY_ROOT)
    elif old == 0 < new:
        holds = not proof and old_root == EMPTY_ROOT
    elif 0 < old < new and proof:
        start = _last_subtree(old)
        node, *rest = proof if start else (old_root, *proof)
        holds = _climb(node, start, old, new, rest) == (old_root, new_root)
    else:
        holds = False
    if not holds:
        raise VerificationError(
            f"The proof does not show that the log of {new} entries extends that of {old}."
        )
