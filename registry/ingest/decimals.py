"""Settles the one decimal mark that serves a whole file."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from registry.errors import InputError
from registry.ingest.numbers import Stored, parse_number
from registry.ingest.options import Decimal, shown
from registry.ingest.values import Column

_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d\d")


def _marked(column: Column) -> Iterator[tuple[str, Decimal | None]]:
    """Cells whose value depends on the mark, with the mark that each needs. None where either would do."""
    for cell in column.plain:
        if "." in cell and not isinstance(cell, Stored):
            number = parse_number(cell) if cell[-4:-3] == "." else None
            either = bool(number and number.comma)
            yield cell, None if either else "point"
            if not either:
                break
    for cell, number in column.numbers.items():
        if number.point != number.comma:
            yield cell, "comma" if not number.point else None if number.comma else "point"


def _in_blocks(column: Column) -> Decimal | None:
    """The mark with which blocks were read, if it made a difference to this column."""
    mark = column.table.grid.decimal
    return mark if mark and any((np.modf(piece)[0] > 0).any() for piece in column.floats) else None


def _crosses_a_thousand(column: Column) -> bool:
    """Whether a column has the likes of both 998 and 1.002."""
    hundreds = any(cell.isdigit() and len(cell) == 3 for cell in column.plain)
    return hundreds and any(cell[1:2] == "." for cell in column.plain)


def evident_decimal(columns: Iterable[Column]) -> Decimal | None:
    """The mark that some cell needs. Raises InputError where another needs the other."""
    found: dict[Decimal, tuple[Column, str]] = {}
    for column in columns:
        for cell, mark in _marked(column):
            if mark:
                found.setdefault(mark, (column, cell))
    if len(found) > 1:
        column, cell = found["comma"]
        raise InputError(
            f"{column.locate(cell)} needs a decimal comma, but {shown(found['point'][1])} needs a point.",
            "One decimal mark must serve the whole file. Correct whichever is wrong.",
        )
    return next(iter(found), None)


def choose_decimal(
    read: Sequence[Column], others: Iterable[Column], remembered: Decimal | None, same_separator: bool
) -> Decimal | None:
    """The mark that the cells need, or else the remembered one. None where no cell depends on it."""
    if mark := evident_decimal(read) or next(filter(None, map(_in_blocks, read)), None):
        return mark
    doubtful = [(column, cell) for column in read for cell, _ in _marked(column)]
    if not doubtful:
        return None
    if mark := evident_decimal(others):
        return mark
    # A file with another separator was saved by another program, whose mark may differ too.
    if remembered and same_separator:
        return remembered
    column, cell = max(doubtful, key=lambda found: "," in found[1])
    table = column.table
    # A point is a decimal point unless the file shows the habits of a country that groups digits with it.
    dotted = table.grid.separator != "," and _DOTTED_DATE.match(table.cells[table.date][0])
    habits = dotted or table.grid.separator == ";" or any(map(_crosses_a_thousand, read))
    if "," not in cell and remembered != "comma" and not habits:
        return "point"
    raise InputError(
        f"{column.locate(cell)} is ambiguous: its {'comma' if ',' in cell else 'point'} could mark decimals "
        "or thousands.",
        "Pass --decimal point or --decimal comma.",
    )
