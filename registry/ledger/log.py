"""A log in memory: all of its leaves, and whichever bodies and blobs its source will open.

Nothing leaves this class unchecked. `check_against` checks the leaves against the checkpoint and the chain of
keys; `body` and `blob` check what they return against its commitment.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

from registry.errors import InputError, VerificationError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.entries import MAX_BODY, Body, Entry, Opening, decode_leaf
from registry.ledger.merkle import Tree
from registry.ledger.note import SignerKey, VerifierKey, verify_note
from registry.ledger.strict_json import decode_object

_SMALL = 1024  # bytes; a blob up to this size is kept once it is checked


class Source(Protocol):
    """Where openings come from. None means that one is withheld."""

    def body(self, entry: Entry) -> Opening | None: ...

    def blob(self, commitment: str) -> Opening | None: ...


class Log:
    def __init__(self, leaves: Sequence[bytes], source: Source, check: Callable[[Entry, Body], None]) -> None:
        """`check` sees each body once, before anyone else, and raises if it has the wrong shape."""
        self.leaves: list[bytes] = []
        self.tree = Tree()
        self.entries: list[Entry] = []
        self.source = source
        self._check = check
        self._bodies: dict[int, Body] = {}
        self._blobs: dict[str, Opening] = {}
        self._kinds: defaultdict[str, list[Entry]] = defaultdict(list)
        self.extend(leaves)

    @property
    def size(self) -> int:
        return len(self.entries)

    def extend(self, leaves: Sequence[bytes]) -> None:
        entries = [decode_leaf(at, leaf) for at, leaf in enumerate(leaves, self.size)]
        if self.leaves:
            for leaf in leaves:
                self.tree.append(leaf)
        else:
            self.tree = Tree(leaves)
        self.leaves += leaves
        self.entries += entries
        for entry in entries:
            self._kinds[entry.kind].append(entry)

    def of_kind(self, kind: str) -> list[Entry]:
        return self._kinds[kind]

    def is_open(self, entry: Entry) -> bool:
        return entry.at in self._bodies or self.source.body(entry) is not None

    def body(self, entry: Entry) -> Body:
        body = self._bodies.get(entry.at)
        if body is None:
            opening = self.source.body(entry)
            if opening is None:
                raise VerificationError(f"The body of {entry} is missing.")
            if not opening.opens(entry.commitment.decode("latin-1")):
                raise VerificationError(f"The body of {entry} does not match its leaf.")
            body = decode_object(opening.content, f"The body of {entry}", MAX_BODY)
            self._check(entry, body)
            self._bodies[entry.at] = body
        return body

    def blob(self, entry: Entry, role: str) -> bytes:
        return self.opening(entry, role).content

    def opening(self, entry: Entry, role: str) -> Opening:
        commitment = self.body(entry)["blobs"].get(role)
        if opening := self._blobs.get(commitment):
            return opening
        opening = None if commitment is None else self.source.blob(commitment)
        if opening is None:
            raise VerificationError(f"The blob {role!r} of {entry} is missing.")
        if not opening.opens(commitment):
            raise VerificationError(f"The blob {role!r} of {entry} does not match its commitment.")
        if len(opening.content) <= _SMALL:
            self._blobs[commitment] = opening
        return opening

    @property
    def origin(self) -> str:
        origin: str = self.body(self.entries[0])["origin"]
        return origin

    def checkpoint(self, size: int | None = None) -> Checkpoint:
        size = self.size if size is None else size
        return Checkpoint(self.origin, size, self.tree.root(size))

    def extends(self, earlier: Checkpoint) -> bool:
        return 0 < earlier.size <= self.size and self.checkpoint(earlier.size) == earlier

    def _key_in(self, entry: Entry) -> VerifierKey:
        try:
            key = VerifierKey.parse(self.body(entry)["key"])
        except InputError as error:
            raise VerificationError(f"The key in {entry} is malformed.") from error
        if key.name != self.origin:
            raise VerificationError(f"The key in {entry} is not named after the log's origin.")
        return key

    def _handover(self, size: int, new: VerifierKey) -> bytes:
        """What both keys sign. It binds the whole log so far, and cannot be read as a checkpoint."""
        return f"prospective-registry key rotation v1\n{new}\n{self.checkpoint(size).text}".encode()

    def rotation(self, old: SignerKey, new: SignerKey) -> Body:
        """The fields of an entry, to be added next, that hands the log to a new key."""
        statement = self._handover(self.size, new.verifier)
        signatures = [b64encode(key.sign(statement)).decode() for key in (old, new)]
        return {"key": str(new.verifier), "signatures": signatures}

    def key_history(self) -> list[tuple[int, VerifierKey]]:
        """Each key with the entry at which it took over. Raises unless both keys signed each rotation."""
        if self.of_kind("init") != self.entries[:1] or not self.entries:
            raise VerificationError("The log does not begin with its one init entry.")
        keys = [(0, self._key_in(self.entries[0]))]
        for entry in self.of_kind("rotate"):
            new = self._key_in(entry)
            try:
                for key, signature in zip((keys[-1][1], new), self.body(entry)["signatures"], strict=True):
                    key.verify(self._handover(entry.at, new), b64decode(signature, validate=True))
            except (ValueError, VerificationError) as error:
                raise VerificationError(f"Both keys must sign {entry}, and one did not.") from error
            keys.append((entry.at, new))
        return keys

    @property
    def key(self) -> VerifierKey:
        return self.key_history()[-1][1]

    def check_against(self, note: bytes) -> None:
        """Raises VerificationError unless the current key signed exactly these leaves."""
        signed = Checkpoint.parse(verify_note(note, self.key))
        if signed.size != self.size:
            raise VerificationError(
                f"The checkpoint signs {signed.size} entries, but the log has {self.size}."
            )
        if signed != self.checkpoint():
            raise VerificationError("The entries do not hash to the root that the checkpoint signs.")
