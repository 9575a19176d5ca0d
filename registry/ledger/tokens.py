"""RFC 3161 timestamps: the request for one, and the check of the answer.

Trust comes only from the roots that the caller passes. The certificates in a token are never more than
links in a chain, and every link must have been valid at the token's own time. Revocation is not checked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256, sha384, sha512

from registry.errors import InputError, VerificationError
from registry.ledger import der

MAX_TOKEN = 64 * 1024
MAX_CERTIFICATES = 16
MAX_ACCURACY = 86_400

_SHA256_IDENTIFIER = bytes.fromhex("300d06096086480165030402010500")
_HASHES = {
    "2.16.840.1.101.3.4.2.1": sha256,
    "2.16.840.1.101.3.4.2.2": sha384,
    "2.16.840.1.101.3.4.2.3": sha512,
}


@dataclass(frozen=True)
class Token:
    """An authority's word that a message existed by `time + accuracy`.

    `root` is the fingerprint of the trusted root behind it. Where that is None, the rest is hearsay.
    """

    time: float
    accuracy: float
    authority: str
    root: str | None


def fingerprint(der: bytes) -> str:
    return sha256(der).hexdigest()


def request(message: bytes, nonce: int | None = None) -> bytes:
    """A request that shows the authority only the SHA-256 of `message`, and asks for its certificate."""
    digest = der.encode(der.OCTET_STRING, sha256(message).digest())
    return der.encode(
        der.SEQUENCE,
        der.integer(1),
        der.encode(der.SEQUENCE, _SHA256_IDENTIFIER, digest),
        b"" if nonce is None else der.integer(nonce),
        der.encode(der.BOOLEAN, b"\xff"),
    )


def roots_from_pem(pem: bytes) -> list[bytes]:
    """The certificates in a PEM file, as DER. Raises InputError unless a root is among them."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        certificates = x509.load_pem_x509_certificates(pem)
        has_root = any(each.subject == each.issuer for each in certificates)
    except (ValueError, TypeError, x509.InvalidVersion):
        raise InputError(
            "That is not a file of PEM certificates.", "It should hold -----BEGIN CERTIFICATE-----."
        ) from None
    if not has_root:
        raise InputError(
            "None of those certificates is a root.",
            "Give the self-signed one that ends the authority's chain.",
        )
    return [each.public_bytes(Encoding.DER) for each in certificates]


def check_token(response: bytes, message: bytes, roots: Sequence[bytes], nonce: int | None = None) -> Token:
    """Reads an authority's response, and finds the first of `roots` (DER) that vouches for it.

    Certificates among `roots` that are not self-signed only fill gaps in a chain, such as the signer's own
    where a token leaves it out. Raises VerificationError if the response is no granted token, or is over
    another message or, where one is given, another nonce.
    """
    from rfc3161_client import PKIStatus, decode_timestamp_response

    from registry.ledger.chains import find_root

    if len(response) > MAX_TOKEN:
        raise VerificationError(f"The timestamp is longer than {MAX_TOKEN} bytes.")
    try:
        opened = der.Response(response)
        bare = decode_timestamp_response(opened.carrying([]))
        statement, stated = bare.tst_info, bare.tst_info.accuracy
        accuracy = (
            (stated.seconds or 0) + (stated.millis or 0) / 1e3 + (stated.micros or 0) / 1e6 if stated else 0.0
        )
        if bare.status != PKIStatus.GRANTED:
            raise VerificationError("The authority did not grant the timestamp.")
        if accuracy > MAX_ACCURACY or len(opened.certificates) > MAX_CERTIFICATES:
            raise VerificationError(
                f"The timestamp is vaguer than a day, or has over {MAX_CERTIFICATES} certificates."
            )
        imprint = statement.message_imprint
        if imprint.message != _HASHES[imprint.hash_algorithm.dotted_string](message).digest():
            raise VerificationError("The timestamp is over another message.")
        if nonce is not None and statement.nonce != nonce:
            raise VerificationError("The timestamp answers another request.")
        authority, root = find_root(opened, bare, tuple(roots))
        return Token(statement.gen_time.timestamp(), accuracy, authority, fingerprint(root) if root else None)
    except (VerificationError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library's Rust is not an Exception
        raise VerificationError("That is not a granted RFC 3161 timestamp.") from error
