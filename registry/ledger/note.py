"""Signed notes and their Ed25519 keys, as c2sp.org/signed-note and Go's sumdb/note write them.

No error quotes a key that failed to parse, since a private key may have been pasted by mistake.
"""

import re
from binascii import a2b_base64, b2a_base64
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from registry.errors import InputError, VerificationError

ED25519, COSIGNATURE = 0x01, 0x04  # the kinds of key: a log's, and a witness's
MAX_NAME = 200
MAX_NOTE = 128 * 1024  # room for the sixteen post-quantum signatures that a verifier must tolerate
MAX_SIGNATURES = 100

_PRIVATE = "PRIVATE+KEY+"
# Spaces, plus, control characters, lone surrogates, and the marks that hide or reorder text on a screen.
_NOT_IN_NAME = re.compile(r"[\s+\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_IN_NOTE = re.compile(r"[\x00-\x09\x0b-\x1f]")
_KEY = re.compile(r"([^+]+)\+([0-9a-fA-F]{8})\+([A-Za-z0-9+/]{44})")
_SIGNATURE_LINE = re.compile(r"— ([^\s+]+) (\S+)\n?")


def encode_base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def decode_base64(text: str) -> bytes:
    """Raises VerificationError unless `text` is the one standard encoding of some bytes."""
    try:
        if encode_base64(data := a2b_base64(text)) == text:
            return data
    except ValueError:
        pass
    raise VerificationError(f"{text[:60]!r} is not base64.")


def check_name(name: str) -> None:
    """Raises InputError unless `name` can name a key, and so a log."""
    if not 0 < len(name) <= MAX_NAME or _NOT_IN_NAME.search(name):
        raise InputError(
            f"{name[:60]!r} cannot name a key.",
            f"Use 1 to {MAX_NAME} characters, with no space, plus sign or control character, "
            "like alice.example/research.",
        )


def _parse_key(text: str) -> tuple[str, bytes, int, bytes] | None:
    """The name, ID, kind and 32 bytes of a written key."""
    if not (match := _KEY.fullmatch(text)) or len(match[1]) > MAX_NAME or _NOT_IN_NAME.search(match[1]):
        return None
    data = decode_base64(match[3])
    return (
        (match[1], bytes.fromhex(match[2]), data[0], data[1:]) if data[0] in (ED25519, COSIGNATURE) else None
    )


@dataclass(frozen=True)
class VerifierKey:
    """A public key. `str(key)` is its written form, the vkey."""

    name: str
    kind: int
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        """Raises InputError."""
        text = text.strip()
        if parts := _parse_key(text):
            name, key_id, kind, public = parts
            if (key := cls(name, kind, public)).id == key_id:
                return key
        if _PRIVATE in text:
            raise InputError("That is a private key.", "Keep it secret, and give the public key instead.")
        raise InputError(
            "That is not a public key, or it was not copied whole.",
            "A key is a name, eight hex digits and 44 characters, joined by plus signs.",
        )

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encode_base64(bytes([self.kind]) + self.public)}"

    @cached_property
    def id(self) -> bytes:
        return sha256(self.name.encode() + bytes([0x0A, self.kind]) + self.public).digest()[:4]

    def verify(self, message: bytes, signature: bytes) -> None:
        """Raises VerificationError unless this key made the raw `signature` over `message`."""
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            raise VerificationError(f"The signature by {self} is false.") from None

    def line(self, signature: bytes) -> str:
        """The line of a note that carries a signature by this key."""
        return f"— {self.name} {encode_base64(self.id + signature)}\n"

    def signature_in(self, line: str) -> bytes | None:
        """What a line carries for this key, unchecked; None if it is another's. Raises VerificationError."""
        if not (match := _SIGNATURE_LINE.fullmatch(line)) or len(data := decode_base64(match[2])) <= 4:
            raise VerificationError(f"{line[:60]!r} is not a signature line.")
        return data[4:] if (match[1], data[:4]) == (self.name, self.id) else None


@dataclass(frozen=True)
class SignerKey:
    """A private key. Only `encode` reveals it."""

    name: str
    kind: int
    _seed: bytes = field(repr=False)

    @classmethod
    def generate(cls, name: str, kind: int = ED25519) -> "SignerKey":
        """Raises InputError for a bad name."""
        check_name(name)
        return cls(name, kind, Ed25519PrivateKey.generate().private_bytes_raw())

    @classmethod
    def parse(cls, text: str) -> "SignerKey":
        """Raises InputError."""
        text = text.strip()
        if text.startswith(_PRIVATE) and (parts := _parse_key(text.removeprefix(_PRIVATE))):
            name, key_id, kind, seed = parts
            if (key := cls(name, kind, seed)).verifier.id == key_id:
                return key
        raise InputError(
            "That is not a private key, or it was not copied whole.",
            f"A private key is one line that starts with {_PRIVATE}.",
        )

    def encode(self) -> str:
        material = encode_base64(bytes([self.kind]) + self._seed)
        return f"{_PRIVATE}{self.name}+{self.verifier.id.hex()}+{material}"

    @cached_property
    def verifier(self) -> VerifierKey:
        public = Ed25519PrivateKey.from_private_bytes(self._seed).public_key()
        return VerifierKey(self.name, self.kind, public.public_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return Ed25519PrivateKey.from_private_bytes(self._seed).sign(message)

    def secret(self, purpose: bytes) -> bytes:
        """32 bytes that only this key's holder can compute, and that reveal nothing of the key."""
        import hmac

        return hmac.digest(self._seed, purpose, "sha256")


def sign_note(text: str, *keys: SignerKey) -> bytes:
    """The note of `text`, signed by each key. Raises InputError for a text that no note can hold."""
    if not keys or not text.endswith("\n") or _NOT_IN_NOTE.search(text):
        raise InputError("A note needs a key, and a text without control characters that ends in a newline.")
    return (text + "\n" + "".join(key.verifier.line(key.sign(text.encode())) for key in keys)).encode()


def split_note(note: bytes) -> tuple[str, list[str]]:
    """A note's text and signature lines, neither of them verified. Raises VerificationError."""
    if len(note) > MAX_NOTE:
        raise VerificationError(f"The signed note is longer than {MAX_NOTE} bytes.")
    try:
        whole = note.decode()
    except UnicodeDecodeError:
        raise VerificationError("The signed note is not UTF-8.") from None
    text, blank, signatures = whole.rpartition("\n\n")
    *lines, rest = signatures.split("\n")
    if not blank or rest or not 0 < len(lines) <= MAX_SIGNATURES or _NOT_IN_NOTE.search(whole):
        raise VerificationError("The signed note is not a text, a blank line and lines of signatures.")
    return text + "\n", [line + "\n" for line in lines]


def verify_note(note: bytes, key: VerifierKey) -> str:
    """The text of a note that `key` signed. Others' signatures are ignored. Raises VerificationError."""
    text, lines = split_note(note)
    signatures = [found for found in map(key.signature_in, lines) if found is not None]
    if not signatures or key.kind != ED25519:
        raise VerificationError(f"The note is not signed by {key}.")
    for signature in signatures:
        key.verify(text.encode(), signature)
    return text
