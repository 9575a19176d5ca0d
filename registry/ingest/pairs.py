"""A file of one value for each series, as `call --file` takes it."""

import re
from collections.abc import Sequence

from registry.data.panel import MAX_SERIES
from registry.errors import InputError
from registry.ingest.numbers import is_gap, parse_number
from registry.ingest.options import Decimal, shown
from registry.ingest.sources import File, read_bytes
from registry.ingest.text import SPACES, split_line, to_utf8

_WORDS = ("up", "down")
_HEADER = re.compile(r"[^\W\d_][\w ()%/-]*")
_FIRST_HEADERS = ("", "series", "symbol", "ticker", "name", "asset", "id", "code", "security", "instrument")
_SECOND_HEADERS = (
    "0",
    "value",
    "call",
    "weight",
    "position",
    "score",
    "forecast",
    "probability",
    "direction",
)
_MAX_LINES = 2 * MAX_SERIES + 1


def _is_header(series: str, value: str) -> bool:
    """A first row whose value is merely mistyped must not be dropped as a header."""
    if parse_number(value) or value.lower() in _WORDS:
        return (series, value) == ("", "0")  # how pandas heads an unnamed Series
    return bool(_HEADER.fullmatch(value)) and (
        series.lower() in _FIRST_HEADERS or value.lower() in _SECOND_HEADERS
    )


def _rows(source: str, text: str) -> list[tuple[str, str, str]]:
    """Each row's place, series and value."""
    lines = {at: line for at, line in enumerate(text.split("\n", _MAX_LINES), 1) if line.strip(" \t\r,;")}
    if _MAX_LINES + 1 in lines:
        raise InputError(f"{source} has more rows than the {MAX_SERIES:,} series that a dataset can hold.")
    first = next(iter(lines.values()), "")
    separator = next((each for each in "\t;,|" if len(split_line(first, each)) > 1), SPACES)
    rows = []
    for at, line in lines.items():
        cells = split_line(line, separator)
        if len(cells) < 2 or any(cells[2:]):
            raise InputError(
                f"{source}, line {at}: {shown(line.strip())} is not a series and a value.",
                "Write two cells in each row, like SPY,0.6.",
            )
        rows.append((f"{source}, line {at}", cells[0], cells[1]))
    return rows[1:] if rows and _is_header(*rows[0][1:]) else rows


def _decimal_mark(source: str, cells: Sequence[str]) -> Decimal:
    """A point, unless some cell needs a comma."""
    numbers = {cell: number for cell in cells if (number := parse_number(cell))}
    if any(number.point is None for number in numbers.values()):
        return "comma"
    doubtful = [cell for cell in numbers if "," in cell]
    if doubtful and all(number.comma for number in numbers.values()):
        raise InputError(
            f"In {source}, the comma of {shown(doubtful[0])} could mark decimals or thousands.",
            "Write it with a decimal point and no other mark.",
        )
    return "point"


def read_pairs(path: File) -> dict[str, str]:
    """Each series' value: `up`, `down` or a number with a decimal point. Raises InputError.

    A header is optional, and a series whose value is a gap gets no call. A unit is refused, since `5%` could
    mean 5 or 0.05.
    """
    source, data = read_bytes(path)
    rows = _rows(source, to_utf8(source, data).decode())
    mark = _decimal_mark(source, [cell for _, _, cell in rows])
    values: dict[str, str | None] = {}
    for place, series, cell in rows:
        number = parse_number(cell)
        digits = number.digits(mark) if number and not (number.unit or number.suffix) else None
        if series in values:
            raise InputError(f"{place}: {shown(series)} comes twice.", "Give each series once.")
        if not (digits or cell.lower() in _WORDS or is_gap(cell)):
            raise InputError(
                f"{place}: {shown(cell)} is not up, down or a plain number.",
                "Write numbers like 0.05, with one decimal mark and no unit. A header may be series,value.",
            )
        values[series] = None if is_gap(cell) else digits or cell
    if not any(values.values()):
        raise InputError(f"{source} holds no call.", "Write a row for each series, like SPY,0.6.")
    return {series: value for series, value in values.items() if value}
