"""Turns columns of cells into numbers, under one decimal mark for the whole file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from registry.data.panel import Floats
from registry.errors import InputError
from registry.ingest.account import Account
from registry.ingest.grid import Coded
from registry.ingest.numbers import DOUBTFUL_SCALES, SCALES, Number, Stored, is_gap, parse_number
from registry.ingest.options import Decimal, shown
from registry.ingest.table import Table

SENTINELS = ("-99.9", "-99.99", "-999", "-999.9", "-999.99", "-9999", "-9999.9", "-99999", "-999999")

_PLAIN = re.compile(r"-?\d{1,30}(?:\.\d+)?(?:[eE][+-]?\d\d?)?", re.ASCII)
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d\d")


@dataclass
class Column:
    """One column's distinct cells, sorted into plain numbers, other numbers, gaps and text."""

    table: Table
    at: int
    missing: frozenset[str]

    def __post_init__(self) -> None:
        self.pieces = [block.columns[self.at] for block in self.table.blocks.values()]
        cells = dict.fromkeys(self.table.cells[self.at])
        for piece in self.pieces:
            if isinstance(piece, Coded):
                cells.update(dict.fromkeys(piece.labels))
        self.plain: list[str] = []
        self.numbers: dict[str, Number] = {}
        self.text: list[str] = []
        for cell in cells:
            if cell in self.missing:
                continue
            if _PLAIN.fullmatch(cell):
                self.plain.append(cell)
            elif number := parse_number(cell):
                self.numbers[cell] = number
            elif not is_gap(cell):
                self.text.append(cell)

    @cached_property
    def has_numbers(self) -> bool:
        bulk = (not np.isnan(piece).all() for piece in self.pieces if not isinstance(piece, Coded))
        return bool(self.plain or self.numbers) or any(bulk)

    @property
    def is_numeric(self) -> bool:
        """Whether numbers are the rule here, so that any text among them is a fault."""
        if not self.text or not self.has_numbers:
            return self.has_numbers
        return len(self.plain) + len(self.numbers) >= len(self.text) or any(
            not isinstance(piece, Coded) for piece in self.pieces
        )

    def describe(self) -> str:
        label = self.table.header.labels[self.at]
        return shown(label) if label else str(self.at + 1)

    def locate(self, cell: str) -> str:
        coded = self.table.coded(self.at)
        where = self.table.where(int(np.argmax(coded.codes == coded.labels.index(cell))), self.at)
        return f"{where}: {shown(cell)}" + ("" if self.table.across else f" in column {self.describe()}")

    def witnesses(self) -> dict[str, str]:
        """A cell that needs a decimal point, one that needs a comma, and one that either would change."""
        found: dict[str, str] = {}
        for cell in self.plain:
            if "." in cell and not isinstance(cell, Stored):
                number = parse_number(cell)
                found.setdefault("either" if number and number.comma else "point", cell)
                if "point" in found:
                    break
        for cell, number in self.numbers.items():
            if number.point != number.comma:
                found.setdefault("comma" if not number.point else "either" if number.comma else "point", cell)
                if "," in cell and number.point and number.comma:
                    found.setdefault("either comma", cell)
        return found

    def _scales(self) -> Mapping[str, int]:
        """`1.2 B` is billions beside `870 M`, or where all values have it. Elsewhere it may be a status flag."""
        suffixes = {number.suffix for number in self.numbers.values()}
        doubtful = suffixes & DOUBTFUL_SCALES.keys()
        if suffixes & SCALES.keys() or (not self.plain and suffixes == doubtful and suffixes != {" b"}):
            return SCALES | DOUBTFUL_SCALES
        for cell, number in self.numbers.items():
            if number.suffix in doubtful - {" b"}:
                raise InputError(
                    f"{self.locate(cell)} ends in a letter that could be a scale or a status flag.",
                    "Write the number in full.",
                )
        return SCALES

    def _check_units(self) -> None:
        units = {number.unit: cell for cell, number in self.numbers.items() if number.unit}
        if len(units) > 1:
            one, other, *_ = units.values()
            raise InputError(f"{self.locate(other)} is not in the unit of {shown(one)}.", "Use one unit.")
        fractions = [cell for cell in self.plain if float(cell)] if "%" in units else []
        if fractions and all(abs(float(cell)) < 1 for cell in fractions):
            raise InputError(
                f"{self.locate(fractions[0])} could be a fraction, and {shown(units['%'])} is in per cent.",
                "Write the whole column one way.",
            )

    def read(self, mark: Decimal) -> Floats:
        """Every row's value. Raises InputError for a cell that is neither a finite number nor a gap."""
        if self.text:
            raise InputError(
                f"{self.locate(self.text[0])} is not a number.",
                "Correct it, name it with --missing if it marks a gap, or choose other columns with --column.",
            )
        self._check_units()
        scales, numbers = self._scales(), self.numbers
        values = dict(zip(self.plain, map(float, self.plain), strict=True))
        if mark == "comma":
            pointed = {cell: parse_number(cell) for cell in self.plain if "." in cell}
            numbers = numbers | {cell: number or Number(None, None) for cell, number in pointed.items()}
        for cell, number in numbers.items():
            if (digits := number.digits(mark)) is None:
                raise InputError(
                    f"{self.locate(cell)} is not a number with a decimal {mark}.",
                    "Correct it, or check --decimal.",
                )
            values[cell] = float(f"{digits}e{scales[number.suffix]}" if number.suffix in scales else digits)

        def looked_up(cells: Sequence[str]) -> Floats:
            return np.array([values.get(cell, np.nan) for cell in cells], np.float64)

        parts = [looked_up(p.labels)[p.codes] if isinstance(p, Coded) else p for p in self.pieces]
        column = np.concatenate([looked_up(self.table.cells[self.at]), *parts])
        if (infinite := np.isinf(column)).any():
            where = self.table.where(int(infinite.argmax()), self.at)
            raise InputError(f"{where}: the value in column {self.describe()} is not finite.", "Correct it.")
        return column


def settle_decimal(columns: Iterable[Column], remembered: Decimal | None) -> Decimal | None:
    """The mark that the cells demand, or else the remembered one. None where no cell depends on it."""
    found: dict[str, tuple[Column, str]] = {}
    for column in columns:
        for kind, cell in column.witnesses().items():
            found.setdefault(kind, (column, cell))
    if "point" in found and "comma" in found:
        column, cell = found["comma"]
        raise InputError(
            f"{column.locate(cell)} needs a decimal comma, but {shown(found['point'][1])} needs a decimal point.",
            "One decimal mark must serve the whole file. Correct whichever is wrong.",
        )
    if "point" in found or "comma" in found:
        return "point" if "point" in found else "comma"
    if "either" not in found:
        return None
    if remembered:
        return remembered
    column, cell = found.get("either comma") or found["either"]
    table = column.table
    # A point is a decimal point unless the file shows the habits of a country that groups digits with it.
    habits = table.grid.separator == ";" or _DOTTED_DATE.match(table.cells[table.date][0])
    if "either comma" not in found and (table.grid.separator == "," or not habits):
        return "point"
    raise InputError(
        f"{column.locate(cell)} is ambiguous: its {'comma' if ',' in cell else 'point'} could mark decimals "
        "or thousands.",
        "Pass --decimal point or --decimal comma.",
    )


def declared_gaps(table: Table) -> list[str]:
    """The customary stand-ins for a gap, such as -99.99, that the text around a table mentions."""
    mentioned = {found for line in table.text for found in re.findall(r"-9+(?:\.9+)?(?![.,]?\d)", line)}
    return [mark for mark in SENTINELS if mark in mentioned]


def blank_gaps(column: Column, values: Floats, marks: Iterable[str], account: Account) -> list[str]:
    """Blanks the numbers that stand for a gap. Returns those that were known only by lying far from the rest."""
    for mark in marks:
        if _PLAIN.fullmatch(mark) and (gaps := values == float(mark)).any():
            values[gaps] = np.nan
            account.note(f"{column.table.grid.source}: {mark} was read as a gap.")
    low = values[values <= float(SENTINELS[0])]
    present = [mark for mark in SENTINELS if (low == float(mark)).any()] if len(low) else []
    if not present:
        return []
    others = values[~np.isin(values, [float(mark) for mark in present]) & ~np.isnan(values)]
    far = [mark for mark in present if not len(others) or others.min() > float(mark) / 2]
    # Among large values of either sign, -999 is as good a value as any.
    far = [mark for mark in far if not len(others) or others.min() >= 0 or others.max() < -float(mark)]
    for mark in present:
        where = f"{column.table.grid.source}: {mark} in column {column.describe()}"
        if mark in far:
            values[values == float(mark)] = np.nan
            account.note(f"{where} was read as a gap, since it lies far from every other value.")
        else:
            account.note(f"{where} was read as a value. If it marks a gap, pass --missing={mark}.")
    return far
