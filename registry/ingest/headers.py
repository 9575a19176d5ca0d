"""Makes sense of the rows above the data: which names the columns, and which names the series."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from registry.ingest import words
from registry.ingest.dates import is_bare_number, readings
from registry.ingest.layout import MAX_HEADER
from registry.ingest.options import MAX_COLUMN_NAME, RESERVED

_SPELLED_OUT = str.maketrans({"%": " pct ", "ø": "o", "æ": "ae", "ł": "l"})


@dataclass(frozen=True)
class Header:
    labels: list[str]  # one for each column; empty where it has none
    stack: list[list[str]]  # every row that could name a column, top to bottom
    series: list[str] | None = None  # each column's series, where a row of the header gives it
    series_label: str = ""

    def find(self, wanted: str) -> list[int]:
        """The columns that a header names: by their label if any has it, or else by any cell above them."""
        for rows in ([self.labels], self.stack):
            for same in (str.__eq__, same_header):
                found = {at for cells in rows for at, cell in enumerate(cells) if cell and same(cell, wanted)}
                if found:
                    return sorted(found)
        return []


def same_header(one: str, other: str) -> bool:
    """Headers are the same if they differ only in case, spaces, dots and underscores."""
    return re.sub(r"[\s._]", "", one).casefold() == re.sub(r"[\s._]", "", other).casefold()


def column_name(label: str) -> str:
    """The name by which rules know a column: `Adj Close` is `adj_close`. Empty where no letter is Latin."""
    name = "_".join(re.findall(r"[a-z0-9]+", words.fold(label).translate(_SPELLED_OUT)))
    name = (f"v_{name}" if name[:1].isdigit() else name)[: MAX_COLUMN_NAME - 8].rstrip("_")
    return f"{name}_value" if keyword.iskeyword(name) or name in RESERVED else name


def _spread(cells: list[str], values: Sequence[int]) -> list[str]:
    """A merged cell holds its text in the first of its columns."""
    spread, last = list(cells), ""
    for at in values:
        last = spread[at] = cells[at] or last
    return spread


def _unique(values: Sequence[int], *rows: list[str]) -> bool:
    return len({tuple(cells[at] for cells in rows) for at in values}) == len(values)


def _main_row(stack: Sequence[list[str]], date: int, values: Sequence[int]) -> list[str]:
    def merit(index: int) -> tuple[int, ...]:
        cells = stack[index]
        labels = [cells[at] for at in values if cells[at]]
        corner = words.word(cells[date])
        dates = any(readings(label) and not is_bare_number(label) for label in labels)
        unlabelled = not corner and _unique(values, cells)
        full = 2 * len(labels) > len(values)
        return (
            full,
            not dates,
            corner in words.TIME,
            corner in words.CODE,
            len(labels),
            unlabelled,
            (-index if unlabelled else index),
        )

    return stack[max(range(len(stack)), key=merit)]


def _series_row(
    stack: Sequence[list[str]], date: int, values: Sequence[int], asked: str | None, across: bool
) -> list[str] | None:
    full = [cells for cells in stack if all(_spread(cells, values)[at] for at in values)]
    if named := [cells for cells in full if asked and same_header(cells[date], asked)]:
        return named[0]
    for cells in reversed(full):
        corner, labels = words.word(cells[date]), {cells[at] for at in values} - {""}
        # "Ticker,AAPL" above a wider table is a line of metadata, not a merged cell.
        whole = len(labels) > 1 or all(cells[at] for at in values)
        if corner in words.TICKER and whole and (across or len(stack) > 1):
            return cells
        if across and corner in words.SERIES and (len(labels) > 1 or corner not in words.CODE):
            return cells
    if len(full) == 2:
        priced = [all(words.word(cells[at]) in words.PRICE for at in values if cells[at]) for cells in full]
        other = full[priced[0]]
        grid = _unique(values, *(_spread(cells, values) for cells in full))
        if sum(priced) == 1 and grid and not _unique(values, _spread(full[priced[1]], values)):
            return other
    return None


def read_header(
    above: Sequence[list[str]], width: int, date: int, values: Sequence[int], series: str | None, across: bool
) -> Header:
    """`values` are the columns that hold numbers, and `series` is the header that is said to name series."""
    padded = [[" ".join(cell.split())[:MAX_HEADER] for cell in cells[:width]] for cells in above]
    padded = [cells + [""] * (width - len(cells)) for cells in padded]
    # A title fills the first cell alone, which makes it no header even where that column holds numbers.
    stack = [cells for cells in padded if any(cells[at] for at in values) and (any(cells[1:]) or not date)]
    if not stack:
        return Header([""] * width, [])
    names = _series_row(stack, date, values, series, across)
    rest = [cells for cells in stack if cells is not names]
    if names is not None:
        names = _spread(names, values)
        if across and _unique(values, names):
            return Header([""] * width, stack, names, names[date])
    main = _main_row(rest, date, values) if rest else [""] * width
    labels = list(main) if names is None else _spread(main, values)
    told = [] if names is None else [names]
    if not _unique(values, labels, *told):
        position = next((index for index, cells in enumerate(rest) if cells is main), 0)
        for cells in [*reversed(rest[:position]), *rest[position + 1 :]]:
            parts = _spread(cells, values)
            pairs = (parts, labels) if any(cells is other for other in rest[:position]) else (labels, parts)
            if _unique(values, *pairs, *told) and any(cells[1:]):
                for at in values:
                    labels[at] = f"{pairs[0][at]} {pairs[1][at]}".strip()[:MAX_HEADER]
                break
    # pandas writes the names of an index on a row of their own, and a merged cell sits on the upper row.
    for at in range(width):
        lowest = next(
            (cells[at] for cells in padded[:-3:-1] if cells[at] and (at or not date or any(cells[1:]))), ""
        )
        if (not labels[at] and (names is None or at not in values)) or (
            at == date and words.word(lowest) in words.TIME
        ):
            labels[at] = lowest
    return Header(labels, stack, names, "" if names is None else names[date])
