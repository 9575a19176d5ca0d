"""One cell as a number or a gap. Choosing the decimal mark takes the whole file."""

import re
from functools import lru_cache
from typing import NamedTuple

from registry.ingest.options import Decimal


class Stored(str):
    """A number that its source holds as a number. It is spelled with a point whatever the file's mark is."""

    __slots__ = ()


def stored(number: float) -> Stored:
    return Stored(int(number) if abs(number) < 1e19 and number == int(number) else repr(number))


class Number(NamedTuple):
    point: str | None  # as `float` reads it, if the decimal mark is a point; None where it cannot be one
    comma: str | None
    unit: str = ""  # a currency or per cent sign
    suffix: str = ""  # a scale or a status flag, after a space if it had one

    def digits(self, mark: Decimal) -> str | None:
        return self.point if mark == "point" else self.comma


_GAP_MARKS = (
    "|na|n/a|n.a.|n.a|nan|-nan|nat|<na>|null|none|nil|missing|nd|n/d|n.d.|nc|n/e|k.a.|s/d|\\n|.|..|...|-|--|:|?"
    "|x|(x)|(na)|(d)|(s)|[x]|[z]|[c]|[u]|no data|not available|bank holiday|holiday|closed|undefined"
    "|#n/a|#n/a n/a|#na|#nv|#n/d|#n/b|#div/0!|#value!|#wert!|#valeur!|#ref!|#num!|#name?|#null!"
)
GAPS = frozenset(_GAP_MARKS.split("|"))
_GAP = re.compile(r"[$€£]? ?[-\u2010-\u2015\u2212.\u2026*/·_]+ ?(?:[%€]|\(\w\))?|: ?@?[a-z]{1,3}|#n/a .*")

# What a suffix multiplies by, as a power of ten. A doubtful one is also a status flag or a unit.
SCALES = {
    space + suffix: power
    for power, suffixes in {3: "k K Tsd", 6: "M MM mn Mn Mio mln", 9: "bn Bn Mrd Md", 12: "tn Tn"}.items()
    for suffix in suffixes.split()
    for space in ("", " ")
} | {"m": 6, "B": 9, "T": 12}
DOUBTFUL_SCALES = {" m": 6, "b": 9, " b": 9, " B": 9, " T": 12}
_FLAG = re.compile(r" [bcdefinprsuvz]{1,3}| ?[eprfEPRF]| [ADU]")

_CODES = (
    "USD|EUR|GBP|GBp|GBX|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|CNY|HKD|SGD|INR|BRL|MXN|ZAR|KRW|TRY|RUB"
)
_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥₹₩₽₺₪฿¢円元]|{_CODES}|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.)"
_NUMBER = re.compile(
    rf"(?P<open>\()? ?(?P<sign>[+-])? ?(?P<before>{_CURRENCY}|%)? ?(?P<inner>[+(-])? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?P<power>[eE][+-]?\d{1,3})?(?P<minus>-)?"
    rf"(?P<suffix> ?(?!{_CURRENCY}\)?$)[A-Za-z]{{1,3}}\.?)?"
    rf" ?(?P<after>{_CURRENCY}|%)? ?(?P<close>\))?"
    r"(?: ?(?:[*†‡]+|\((?:[A-Za-z]{1,4}|\d)\)|\[\w[\w ]{0,9}\])| [epr])?",
    re.ASCII,
)
_PLAINER: dict[int, int] = str.maketrans("\u2212\u2013\u2010\u2011\u00a0\u202f\u2009\u2019", "----   '")
_PLAINER |= {wide: wide - 0xFEE0 for wide in range(0xFF04, 0xFF1A)}  # full-width digits and signs
_BOOLEANS = {"true": Number("1", "1"), "false": Number("0", "0")}


def _grouped(thousands: str, mark: str) -> re.Pattern[str]:
    """Digits in groups of three, or in the Indian way, then the decimals."""
    western = rf"[1-9]\d{{0,2}}([{thousands}' ])\d{{3}}(?:\2\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(rf"(\d*|{western}|{indian})(?:[{mark}](\d*))?")


_WITH_POINT, _WITH_COMMA = _grouped(",", "."), _grouped(".", ",")


def is_gap(cell: str) -> bool:
    return (text := cell.lower()) in GAPS or _GAP.fullmatch(text) is not None


def _plain(pattern: re.Pattern[str], digits: str, sign: str, power: str) -> str | None:
    match = pattern.fullmatch(digits)
    if match is None:
        return None
    whole = match[1] if match[1].isdigit() else "".join(filter(str.isdigit, match[1]))
    return f"{sign}{whole or 0}.{match[3] or 0}{power}"


@lru_cache(maxsize=1 << 14, typed=True)
def parse_number(cell: str) -> Number | None:
    """Reads a number under both decimal marks. None where it is a number under neither."""
    if isinstance(cell, Stored):
        return Number(cell, cell)
    if len(cell) > 80:
        return None
    text = cell if cell.isascii() else cell.translate(_PLAINER)
    match = _NUMBER.fullmatch(text.removeprefix("'").replace(")%", "%)"))
    if match is None:
        return _BOOLEANS.get(text.lower())
    signs = [part for part in match.group("open", "sign", "inner", "minus") if part]
    if len(signs) > 1 or (signs == ["("]) != bool(match["close"]):
        return None
    suffix = (match["suffix"] or "").rstrip(".")
    scaled = suffix in SCALES or suffix in DOUBTFUL_SCALES
    if (suffix and not scaled and not _FLAG.fullmatch(suffix)) or (scaled and match["power"]):
        return None
    parts = match["digits"], "-" if signs and signs != ["+"] else "", match["power"] or ""
    point, comma = _plain(_WITH_POINT, *parts), _plain(_WITH_COMMA, *parts)
    if point is None and comma is None:
        return None
    return Number(point, comma, match["before"] or match["after"] or "", suffix)


def is_number(cell: str) -> bool:
    return parse_number(cell) is not None
