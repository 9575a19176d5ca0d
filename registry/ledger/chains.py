"""Which trusted root, if any, stands behind a timestamp. Slow to import, so `tokens` loads it on demand.

Signatures, dates and purposes are all checked by rfc3161-client. This module only chooses what to show it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cryptography import x509
from rfc3161_client import TimeStampResponse, VerificationError, VerifierBuilder, decode_timestamp_response

from registry.ledger.der import Response

_MAX_NAME = 100


@dataclass(frozen=True)
class _Certificate:
    der: bytes
    parsed: x509.Certificate
    subject: x509.Name
    issuer: x509.Name


@lru_cache(maxsize=1024)
def _load(der: bytes) -> _Certificate:
    parsed = x509.load_der_x509_certificate(der)
    return _Certificate(der, parsed, parsed.subject, parsed.issuer)


def _readable(name: x509.Name) -> str:
    common = name.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    text = str(common[0].value) if common else name.rfc4514_string()
    return "".join(each if each.isprintable() else "?" for each in text[:_MAX_NAME])


@lru_cache(maxsize=64)
def _plan(
    issuer: x509.Name, serial: int, carried: Sequence[bytes], trusted: Sequence[bytes]
) -> tuple[str, list[bytes], list[_Certificate]]:
    """A signer's name, the certificates that may link it to a root, and the trusted roots worth trying.

    This goes by names alone, and is the same for all of an authority's tokens.
    """
    known = [_load(each) for each in dict.fromkeys((*carried, *trusted))]
    signers = [each for each in known if (each.issuer, each.parsed.serial_number) == (issuer, serial)]
    if not signers:
        return _readable(issuer), [], []
    # Only one certificate may bear the signer's serial number. Otherwise a decoy made out for timestamping
    # could be the one inspected, while another, issued for something else, is the one that signed.
    chain = signers[:1]
    links = [each for each in known if each.subject != each.issuer and each.parsed.serial_number != serial]
    for link in chain:
        chain.extend([each for each in links if each.subject == link.issuer and each not in chain])
    issuers = {link.issuer for link in chain}
    roots = [each for each in map(_load, trusted) if each.subject == each.issuer and each.subject in issuers]
    return _readable(chain[0].subject), [link.der for link in chain], roots


def find_root(
    opened: Response, bare: TimeStampResponse, trusted: tuple[bytes, ...]
) -> tuple[str, bytes | None]:
    """The name of a token's signer, and the first trusted root under which the token verifies."""
    (signer,) = bare.signed_data.signer_infos
    name, chain, roots = _plan(signer.issuer, signer.serial_number, opened.certificates, trusted)
    for root in roots:
        # Links travel inside the token: the library would trust any self-signed one that it was handed.
        response = decode_timestamp_response(opened.carrying(chain))
        try:
            VerifierBuilder(roots=[root.parsed]).build().verify(
                response, bare.tst_info.message_imprint.message
            )
        except VerificationError:
            continue
        return name, root.der
    return name, None
