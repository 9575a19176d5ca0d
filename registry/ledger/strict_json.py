"""JSON from a stranger: bounded before it is parsed, and with one reading only."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from registry.errors import VerificationError

MAX_DEPTH = 32
# Parsed JSON takes tens of times the memory of its text, so items are limited as well as bytes.
MAX_ITEMS, BYTES_PER_ITEM = 5_000_000, 16

_ESCAPES = re.compile(rb"\\.", re.DOTALL)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) != len(pairs):
        raise ValueError("a key is repeated")
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_finite, parse_float=_finite)


def count_items(data: bytes) -> int:
    """An upper bound, since it counts brackets and commas inside strings too."""
    return data.count(b"{") + data.count(b"[") + data.count(b",")


def _check_shape(data: bytes, most: int) -> None:
    if len(data) > most and count_items(data) > most:
        raise ValueError(f"it has more than {most:,} items")
    if data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        outside_strings = b"".join(_ESCAPES.sub(b"", data).translate(None, _NOT_STRUCTURE).split(b'"')[::2])
        if max(accumulate(map(_STEP.__getitem__, outside_strings)), default=0) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")


def decode_object(data: bytes, what: str, limit: int) -> dict[str, Any]:
    """Parses one JSON object of at most `limit` bytes. Raises VerificationError, naming `what`."""
    try:
        if len(data) > limit:
            raise ValueError(f"it is larger than {limit:,} bytes")
        _check_shape(data, min(MAX_ITEMS, limit // BYTES_PER_ITEM))
        value = _DECODER.decode(data.decode())
        if not isinstance(value, dict):
            raise ValueError("it is not an object")
        if _SURROGATE.search(data):  # half of a pair is no text, and could not be printed
            json.dumps(value, ensure_ascii=False).encode()
    except ValueError as error:
        raise VerificationError(f"{what} is not acceptable JSON: {error}.") from error
    return value
