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
LAST_TIME = 32_503_679_999  # the end of 2999; a later time is nonsense, and could overflow a calendar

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
    if len(response) > MAX_TOKEN:
        raise VerificationError(f"The timestamp is longer than {MAX_TOKEN} bytes.")
    try:
        return _check(der.Response(response), message, tuple(roots), nonce)
    except (VerificationError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library's Rust is not an Exception
        raise VerificationError("That is not a granted RFC 3161 timestamp.") from error


def _check(response: der.Response, message: bytes, roots: tuple[bytes, ...], nonce: int | None) -> Token:
    from rfc3161_client import PKIStatus, decode_timestamp_response

    from registry.ledger.chains import chain_of

    parsed = decode_timestamp_response(response.carrying([]))
    if parsed.status != PKIStatus.GRANTED:
        raise VerificationError("The authority did not grant the timestamp.")
    if len(response.certificates) > MAX_CERTIFICATES:
        raise VerificationError(f"The timestamp carries more than {MAX_CERTIFICATES} certificates.")
    statement = parsed.tst_info
    imprint, stated = statement.message_imprint, statement.accuracy
    if imprint.message != _HASHES[imprint.hash_algorithm.dotted_string](message).digest():
        raise VerificationError("The timestamp is over another message.")
    if nonce is not None and statement.nonce != nonce:
        raise VerificationError("The timestamp answers another request.")
    accuracy = 0.0
    if stated is not None:
        accuracy = (stated.seconds or 0) + (stated.millis or 0) / 1e3 + (stated.micros or 0) / 1e6
    if accuracy > MAX_ACCURACY:
        raise VerificationError("The timestamp is not accurate to within a day.")
    # The library drops fractions of a second, which would date a token early.
    time = statement.gen_time.replace(microsecond=0).timestamp() + response.fraction
    if not 0 < time <= LAST_TIME - accuracy:
        raise VerificationError("The timestamp is not dated between 1970 and 2999.")
    (signer,) = parsed.signed_data.signer_infos
    chain = chain_of(signer.issuer, signer.serial_number, response.certificates, roots)
    root = chain.root_behind(response, time, imprint.message)
    return Token(time, accuracy, chain.name, None if root is None else fingerprint(root))
