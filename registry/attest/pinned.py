"""The timestamp authorities that are asked by default, and the certificates that every verifier trusts.

Records must verify for ever, so a certificate is only ever added. Each file in `roots` credits its source.
"""

from binascii import a2b_base64
from functools import cache
from pathlib import Path

# DigiCert's is plain HTTP, which does no harm: the request is a hash, and the answer is signed.
DEFAULT_AUTHORITIES: tuple[str, ...] = (
    "https://timestamp.sigstore.dev/api/v1/timestamp",
    "http://timestamp.digicert.com",
)
_FILES = ("sigstore.pem", "digicert.pem", "sigstore-signer.pem")


@cache
def pinned_roots() -> tuple[bytes, ...]:
    """As DER: Sigstore's root, DigiCert's root, and Sigstore's signer, which its tokens may leave out."""
    folder = Path(__file__).with_name("roots")
    return tuple(a2b_base64((folder / name).read_bytes().split(b"-----")[2]) for name in _FILES)
