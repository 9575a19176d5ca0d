"""Refuses lines that look like data and cannot be read: those with no date, or with cells out of place."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from registry.errors import InputError
from registry.ingest import words
from registry.ingest.grid import Grid
from registry.ingest.numbers import is_gap, is_number
from registry.ingest.options import shown
from registry.ingest.table import Table
from registry.ingest.text import SPACES, looks_like_data

# Among the data rows or directly below them; directly above them; or with other lines between.
Position = Literal["among", "above", "apart"]

_SPLIT = re.compile(r",-?\d{1,3},\d{3}(?:\.\d+)?(?:,|$)")
_DECIMALS = re.compile(r"-?\d{1,3}\.\d+|[\d,]+\.\d+ - [\d,]+\.\d+")  # a value, or a band of prices


def resembles_date(cell: str) -> bool:
    """Whether a cell is mostly digits, or is short and has digits and a month's name."""
    if _DECIMALS.fullmatch(cell):
        return False
    digits = sum(map(str.isdigit, cell))
    if 2 * digits >= len(cell) > 0:
        return True
    names = re.findall(r"[^\W\d]+", words.fold(cell)) if digits > 1 and len(cell) <= 20 else []
    return any(name in words.MONTHS for name in names)


def _is_summary(label: str, cells: Sequence[str]) -> bool:
    text = label or next(cell for cell in cells if cell)
    return text.endswith(":") or not words.SUMMARY.isdisjoint(words.tokens(text[:100]))


def check_undated(grid: Grid, row: int, date: int, values: Sequence[int], position: Position) -> None:
    """Raises InputError unless a row without a date is plainly something other than data."""
    label, cells = grid.cell(row, date), grid.rows[row]
    if cells[0].startswith("#") and cells[0].strip("#") and not is_gap(cells[0]):
        return
    # `values` come from a sample, and among the data a number in any column is one too many.
    columns = range(len(cells)) if position == "among" else values
    numbers = [cell for at in columns if at != date and is_number(cell := grid.cell(row, at))]
    if not numbers and looks_like_data(" ".join(cells)):
        raise InputError(
            f"{grid.where(row)} looks like data, but is not divided into cells as the other lines are.",
            "Correct or remove it.",
        )
    # Whole numbers above the data may be headers, or the settings of a series.
    fractional = not all(number.isdigit() for number in numbers)
    suspect = position == "among" or (fractional and (position == "above" or not label))
    if grid.unit == "column":  # a heading beside the periods, such as that of a rank or a change
        suspect = not label
    if numbers and (resembles_date(label) or (suspect and not _is_summary(label, cells))):
        problem = f"{shown(label)} is not a date" if label else "the date is missing"
        raise InputError(f"{grid.where(row)} has values, but {problem}.", "Correct or remove it.")


def _headed_width(table: Table) -> int | None:
    """How many columns the header names. None where there is no header."""
    header, last = table.header, 0
    named = [at for at, label in enumerate(header.labels) if label and at != table.date]
    if not named:
        return None
    for cells in (header.labels, *header.stack):
        if cells is header.labels or (len(header.stack) > 1 and all(cells[at] for at in named)):
            last = max(last, *(at for at, cell in enumerate(cells) if cell))
    return max(last, table.date) + 1


def _could_be_split(table: Table, width: int) -> bool:
    """Whether each full row could be a short one with a number such as 1,234.5 cut in two."""
    rows = (table.grid.rows[row] for row in table.data)
    return table.grid.separator == "," and all(_SPLIT.search(",".join(c)) for c in rows if len(c) >= width)


def check_widths(table: Table, read: Sequence[int]) -> int:
    """Refuses rows whose cells may have slipped sideways. Returns how many short rows were let through."""
    grid = table.grid
    if grid.separator is None or table.across:
        return 0
    lengths = [len(grid.rows[row]) for row in table.data]
    usual = Counter(lengths).most_common(1)[0][0]
    headed = _headed_width(table)
    width = headed or usual
    needed = width if grid.separator == SPACES else max(read, default=0) + 1
    spare = 2 * table.cells[width - 1].count("") > len(lengths)  # a slipped cell could hide there
    short = []
    for index, (row, length) in enumerate(zip(table.data, lengths, strict=True)):
        cells = grid.rows[row]
        # Text after a date and its one value is a remark: nothing can have slipped.
        beyond = any(map(is_number if (table.date, width) == (0, 2) else bool, cells[width:]))
        if length > width and (beyond or (length > usual and spare and cells[width - 1])):
            raise InputError(
                f"{table.where(index)} has {length} cells, but the table has {width} columns.",
                "Put quotation marks around any value that holds the separator, or add the missing header.",
            )
        if length < needed and any(cell for at, cell in enumerate(cells) if at != table.date):
            short.append(index)
    # A writer that leaves out empty cells at the end does so more than once, and not on every row.
    trimmed = headed and 1 < len(short) < len(lengths) and grid.separator != SPACES
    if short and (not trimmed or _could_be_split(table, width)):
        raise InputError(
            f"{table.where(short[0])} has {lengths[short[0]]} cells, but the table has {width} columns.",
            "Complete the line, with an empty cell for each missing value.",
        )
    return len(short)
