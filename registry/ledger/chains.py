"""Which trusted root, if any, stands behind a timestamp. Slow to import, so `tokens` loads it on demand.

rfc3161-client checks signatures, dates and purposes. A log holds thousands of tokens from the same signer,
so once it has accepted a chain, later tokens within that chain's dates need only their own signature checked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from rfc3161_client import VerificationError, VerifierBuilder, decode_timestamp_response

from registry.ledger import der

_MAX_NAME = 100
_MESSAGE_DIGEST = bytes.fromhex("06092a864886f70d010904")
_HASHES = {
    bytes.fromhex("0609608648016503040201"): hashes.SHA256(),
    bytes.fromhex("0609608648016503040202"): hashes.SHA384(),
    bytes.fromhex("0609608648016503040203"): hashes.SHA512(),
}


class _Certificate:
    def __init__(self, encoded: bytes) -> None:
        self.encoded = encoded
        self.parsed = parsed = x509.load_der_x509_certificate(encoded)
        self.subject, self.issuer, self.serial = parsed.subject, parsed.issuer, parsed.serial_number
        self.start, self.end = parsed.not_valid_before_utc.timestamp(), parsed.not_valid_after_utc.timestamp()
        self.is_root = self.subject == self.issuer


@dataclass(frozen=True)
class Chain:
    """A signer's name, its certificate followed by those that may link it to a root, and the likely roots."""

    name: str
    links: Sequence[_Certificate] = ()
    roots: Sequence[_Certificate] = ()
    _accepted: set[tuple[bytes, ...]] = field(default_factory=set)

    def root_behind(self, response: der.Response, time: float, digest: bytes) -> bytes | None:
        """The first root under which a token verifies. The answer does not depend on earlier calls."""
        for root in self.roots:
            precedent = (root.encoded, *response.frame)
            in_date = all(each.start <= time < each.end for each in (*self.links, root))
            if in_date and precedent in self._accepted and _is_signed(response, self.links[0].parsed):
                return root.encoded
            # Links travel inside the token: the library trusts any self-signed one that it is handed.
            whole = decode_timestamp_response(response.carrying(link.encoded for link in self.links))
            try:
                VerifierBuilder(roots=[root.parsed]).build().verify(whole, digest)
            except VerificationError:
                continue
            if in_date:
                self._accepted.add(precedent)
            return root.encoded
        return None


@lru_cache(maxsize=64)
def chain_of(issuer: x509.Name, serial: int, carried: tuple[bytes, ...], trusted: tuple[bytes, ...]) -> Chain:
    """Arranges certificates by their names alone, from the signer's up. Nothing is verified yet."""
    known = {encoded: _Certificate(encoded) for encoded in (*carried, *trusted)}
    links = [each for each in known.values() if (each.issuer, each.serial) == (issuer, serial)][:1]
    if not links:
        return Chain(_readable(issuer))
    # No other link may pass for the signer. Otherwise a decoy made out for timestamping could be the
    # certificate inspected, while one issued for something else is the one that signed.
    others = [each for each in known.values() if not each.is_root and each.serial != serial]
    for link in links:
        links.extend([each for each in others if each.subject == link.issuer and each not in links])
    issuers = {link.issuer for link in links}
    roots = [known[each] for each in trusted if known[each].is_root and known[each].subject in issuers]
    return Chain(_readable(links[0].subject), links, roots)


def _readable(name: x509.Name) -> str:
    common = name.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    text = str(common[0].value) if common else name.rfc4514_string()
    return "".join(each if each.isprintable() else "?" for each in text[:_MAX_NAME])


def _is_signed(response: der.Response, signer: x509.Certificate) -> bool:
    """RFC 5652 section 5.6: the key signed the attributes, and they hold the hash of the statement."""
    key, algorithm = signer.public_key(), _HASHES.get(der.children(response.hash)[0])
    if algorithm is None:
        return False
    try:
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(response.signature, response.attributes, padding.PKCS1v15(), algorithm)
        elif isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(response.signature, response.attributes, ec.ECDSA(algorithm))
        else:
            return False
    except InvalidSignature:
        return False
    digest = hashes.Hash(algorithm)
    digest.update(response.statement)
    value = der.encode(der.SET, der.encode(der.OCTET_STRING, digest.finalize()))
    return der.encode(der.SEQUENCE, _MESSAGE_DIGEST, value) in der.children(response.attributes)
