"""A witness, as c2sp.org/tlog-witness defines one: it cosigns a checkpoint only if it extends the last.

The decisions are here. `witness_state` remembers them, and `witness_http` carries them.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from registry.attest.witness_http import Reply, WitnessServer
from registry.attest.witness_state import transaction
from registry.errors import InputError, UnavailableError, VerificationError
from registry.ledger.checkpoint import Checkpoint, parse_hash, parse_size
from registry.ledger.cosignature import cosign
from registry.ledger.merkle import verify_consistency
from registry.ledger.note import ED25519, VerifierKey, split_note, verify_note

MAX_PROOF = 63

_log = logging.getLogger(__name__)


def witness_key(home: Path) -> str:
    """The public key of the witness that lives in `home`, made on first use. Raises UnavailableError."""
    with transaction(home, create=True) as state:
        return str(state.key().verifier)


def witness_server(home: Path, allowed: Sequence[str], port: int, host: str = "127.0.0.1") -> WitnessServer:
    """A bound server for the logs with these public keys. Port 0 takes any free port.

    A key's name is its log's origin, so keys of one name share one history: that is how a key is rotated.
    Raises InputError or UnavailableError.
    """
    keys = [VerifierKey.parse(text) for text in allowed]
    if not keys or any(key.kind != ED25519 for key in keys):
        raise InputError(
            "A witness needs the public key of each log that it serves, and no witness's key.",
            "A log's owner gets it from `registry key show`.",
        )
    if not 0 <= port <= 65_535:
        raise InputError(f"{port} is not a port.", "Choose a number up to 65535.")
    witness_key(home)
    try:
        return WitnessServer(host, port, partial(add_checkpoint, home, keys))
    except (OSError, TypeError, ValueError) as error:  # the last two: a host that cannot be encoded
        raise UnavailableError(
            f"The witness cannot listen on {host[:80]!r}, port {port}: {error}.",
            "Choose another port or host.",
        ) from error


def add_checkpoint(home: Path, keys: Sequence[VerifierKey], body: bytes) -> Reply:
    """Answers one request, with the specification's checks in its order."""
    try:
        old, proof, note = _parse_request(body)
        text, lines = split_note(note)
        new = Checkpoint.parse(text)
        known = [key for key in keys if key.name == new.origin]
        named = {key for key in known for line in lines if key.signature_in(line) is not None}
    except VerificationError as error:
        return Reply(400, f"{error}\n")
    if not known:
        return Reply(404, "This witness does not know that log.\n")
    if not named or not _signed_by_all(note, named):
        return Reply(403, "The checkpoint is not signed by a key that this witness allows.\n")
    if old > new.size:
        return Reply(400, "The old size is greater than the checkpoint's.\n")
    try:
        # The reply leaves this block only once the new checkpoint is on disk.
        with transaction(home) as state:
            last = state.latest(new.origin)
            conflict = Reply(409, f"{last.size}\n", "text/x.tlog.size")
            if old != last.size:
                return conflict
            try:
                verify_consistency(last.size, new.size, last.root, new.root, proof)
            except VerificationError as error:
                _log.warning("Refused a checkpoint of %s. %s", new.origin, error)
                return conflict if old == new.size and new.root != last.root else Reply(422, f"{error}\n")
            if new != last:
                state.advance(new)
            return Reply(200, cosign(state.key(), text, int(time.time())))
    except (InputError, UnavailableError) as error:
        _log.error("%s", error)
        return Reply(500, "The witness cannot use its state.\n")


def _parse_request(body: bytes) -> tuple[int, list[bytes], bytes]:
    """The old size, the consistency proof and the note. Raises VerificationError."""
    head, blank, note = body.partition(b"\n\n")
    first, *proof = head.decode(errors="replace").split("\n")
    if not blank or not first.startswith("old ") or len(proof) > MAX_PROOF:
        raise VerificationError("The request is not an old size, a proof, a blank line and a checkpoint.")
    return parse_size(first.removeprefix("old ")), [parse_hash(line) for line in proof], note


def _signed_by_all(note: bytes, keys: set[VerifierKey]) -> bool:
    with suppress(VerificationError):
        for key in keys:
            verify_note(note, key)
        return True
    return False
