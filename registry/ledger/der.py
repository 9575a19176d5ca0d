"""Just enough DER to write a timestamp request, and to take a response apart."""

from collections.abc import Iterable

BOOLEAN, INTEGER, OCTET_STRING, SEQUENCE, SET, CONTEXT_0 = 0x01, 0x02, 0x04, 0x30, 0x31, 0xA0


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


def content(element: bytes) -> bytes:
    start, end = _span(element, 0)
    return element[start:end]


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
    """The parts of an RFC 3161 response, none of them verified. Raises ValueError if it has no token."""

    def __init__(self, data: bytes) -> None:
        self._status, token = children(data)
        self._content_type, wrapped = children(token)
        (signed_data,) = children(wrapped)
        version, digests, encapsulated, *optional, self._signers = children(signed_data)
        self._head = version + digests + encapsulated
        carried = [each for part in optional if part[0] == CONTEXT_0 for each in children(part)]
        self.certificates = tuple(each for each in carried if each[0] == SEQUENCE)

        statement_type, wrapped = children(encapsulated)
        self.statement = content(content(wrapped))  # the TSTInfo
        _, _, _, _, time, *_ = children(self.statement)
        self.fraction = float(b"0" + content(time)[14:-1])  # of a second, in YYYYMMDDhhmmss[.f]Z

        (signer,) = children(self._signers)
        signer_version, name, self.hash, attributes, scheme, signature, *unsigned = children(signer)
        self.attributes = encode(SET, content(attributes))  # as they are signed: RFC 5652 section 5.4
        self.signature = content(signature)
        # All that stays the same from one of an authority's tokens to the next.
        self.frame = (version, digests, statement_type, signer_version, name, self.hash, scheme, *unsigned)

    def carrying(self, certificates: Iterable[bytes]) -> bytes:
        """The response with these certificates, which no signature covers, sorted as DER demands."""
        carried = encode(CONTEXT_0, *sorted(certificates))
        wrapped = encode(CONTEXT_0, encode(SEQUENCE, self._head, carried, self._signers))
        return encode(SEQUENCE, self._status, encode(SEQUENCE, self._content_type, wrapped))
