"""Turns a column of cells into numbers."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from registry.data.panel import Floats
from registry.errors import InputError
from registry.ingest.grid import Coded
from registry.ingest.numbers import DOUBTFUL_SCALES, SCALES, Number, is_gap, parse_number
from registry.ingest.options import Decimal, shown
from registry.ingest.table import Table

PLAIN = re.compile(r"-?\d{1,30}(?:\.\d+)?(?:[eE][+-]?\d\d?)?", re.ASCII)


class Column:
    """One column's distinct cells, sorted into plain numbers, other numbers and text. The rest are gaps."""

    def __init__(self, table: Table, at: int, missing: frozenset[str]) -> None:
        self.table, self.at = table, at
        self.pieces = table.pieces(at)
        self.floats = [piece for piece in self.pieces if not isinstance(piece, Coded)]
        self.plain: list[str] = []
        self.numbers: dict[str, Number] = {}
        self.text: list[str] = []
        cells = dict.fromkeys(table.cells[at] if at != table.date else ())
        for piece in self.pieces:
            if isinstance(piece, Coded) and at != table.date:
                cells.update(dict.fromkeys(piece.labels))
        for cell in cells:
            if cell in missing:
                continue
            if PLAIN.fullmatch(cell):
                self.plain.append(cell)
            elif number := parse_number(cell):
                self.numbers[cell] = number
            elif not is_gap(cell):
                self.text.append(cell)

    @property
    def has_numbers(self) -> bool:
        return bool(self.plain or self.numbers) or any(not np.isnan(piece).all() for piece in self.floats)

    @property
    def is_numeric(self) -> bool:
        """Whether numbers are the rule here, so that any text among them is a fault."""
        if not self.text or not self.has_numbers:
            return self.has_numbers
        cells, numbers = self.table.cells[self.at], {*self.plain, *self.numbers}
        usual = 2 * sum(cell in numbers for cell in cells) >= len(cells)
        return usual or len(numbers) >= len(self.text) or bool(self.floats)

    def is_plain(self, mark: Decimal) -> bool:
        """Whether every number is written with nothing but digits, a sign and this mark."""
        if mark == "point":
            return not self.text and not self.numbers
        commas = all(PLAIN.fullmatch(cell.replace(",", ".")) for cell in self.numbers)
        dotted = any("." in cell for cell in (*self.plain, *self.numbers))
        return commas and not dotted and not self.text and self.table.grid.separator != ","

    def describe(self) -> str:
        label = self.table.header.labels[self.at]
        return shown(label) if label else str(self.at + 1)

    def locate(self, cell: str) -> str:
        coded = self.table.coded(self.at)
        where = self.table.where(int(np.argmax(coded.codes == coded.labels.index(cell))), self.at)
        return f"{where}: {shown(cell)}" + ("" if self.table.across else f" in column {self.describe()}")

    def _scales(self) -> Mapping[str, int]:
        """`1.2 B` is billions beside `870 M`, or where every value has it. Elsewhere it may be a flag."""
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
                "Correct it, name it with --missing if it marks a gap, or choose columns with --column.",
            )
        self._check_units()
        scales, numbers = self._scales(), self.numbers
        values = dict(zip(self.plain, map(float, self.plain), strict=True))
        if mark == "comma":
            dotted = {cell: parse_number(cell) or Number(None, None) for cell in self.plain if "." in cell}
            numbers = numbers | dotted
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
