"""Just enough DER to write a timestamp request, and to reach the certificates that a response carries."""

from collections.abc import Iterable

BOOLEAN, INTEGER, OCTET_STRING, SEQUENCE, CONTEXT_0 = 0x01, 0x02, 0x04, 0x30, 0xA0


def encode(tag: int, *parts: bytes) -> bytes:
    size = sum(map(len, parts))
    width = (size.bit_length() + 7) // 8
    length = bytes([size]) if size < 0x80 else bytes([0x80 + width]) + size.to_bytes(width, "big")
    return b"".join((bytes([tag]), length, *parts))


def integer(value: int) -> bytes:
    """Encodes a number that is not negative."""
    return encode(INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def _span(data: bytes, at: int) -> tuple[int, int]:
    """Where the content of the element at `at` starts and ends."""
    if at + 2 > len(data):
        raise ValueError("truncated DER")
    start, size = at + 2, data[at + 1]
    if size >= 0x80:
        start += size - 0x80
        size = int.from_bytes(data[at + 2 : start], "big")
    if start + size > len(data):
        raise ValueError("truncated DER")
    return start, start + size


def children(element: bytes) -> list[bytes]:
    """The elements inside a constructed one, each with its header. Raises ValueError."""
    at, _ = _span(element, 0)
    found = []
    while at < len(element):
        _, end = _span(element, at)
        found.append(element[at:end])
        at = end
    if encode(element[0], *found) != element:
        raise ValueError("not DER")
    return found


class Response:
    """An RFC 3161 response, opened as far as its set of certificates, which no signature covers.

    Raises ValueError for anything else, a refusal included.
    """

    def __init__(self, data: bytes) -> None:
        self._status, token = children(data)
        self._content_type, content = children(token)
        (signed_data,) = children(content)
        version, digests, statement, *rest, self._signers = children(signed_data)
        self._before = version + digests + statement
        self.certificates = tuple(each for part in rest if part[0] == CONTEXT_0 for each in children(part))

    def carrying(self, certificates: Iterable[bytes]) -> bytes:
        """The same response with these certificates, sorted as DER demands and as few authorities do."""
        carried = encode(CONTEXT_0, *sorted(certificates))
        content = encode(CONTEXT_0, encode(SEQUENCE, self._before, carried, self._signers))
        return encode(SEQUENCE, self._status, encode(SEQUENCE, self._content_type, content))
