"""A witness's timed signature on a checkpoint: the Ed25519 form of c2sp.org/tlog-cosignature."""

from registry.errors import VerificationError
from registry.ledger.note import COSIGNATURE, SignerKey, VerifierKey
from registry.ledger.tokens import LAST_TIME


def _message(checkpoint_text: str, time: int) -> bytes:
    return f"cosignature/v1\ntime {time}\n{checkpoint_text}".encode()


def cosign(key: SignerKey, checkpoint_text: str, time: int) -> str:
    """One signature line, with its newline, saying that this was the log's latest checkpoint at `time`."""
    return key.verifier.line(time.to_bytes(8, "big") + key.sign(_message(checkpoint_text, time)))


def check_cosignature(line: str, checkpoint_text: str, key: VerifierKey) -> int | None:
    """The time at which `key` cosigned the checkpoint, or None if the line is another key's.

    Raises VerificationError if the line is no signature line, or is this key's and false.
    """
    signature = key.signature_in(line)
    if signature is None:
        return None
    time = int.from_bytes(signature[:8], "big")
    # A time of zero makes no statement about when, and must not be read as "before everything".
    if key.kind != COSIGNATURE or not 0 < time <= LAST_TIME:
        raise VerificationError(f"The signature by {key} is not a cosignature with a time.")
    key.verify(_message(checkpoint_text, time), signature[8:])
    return time
