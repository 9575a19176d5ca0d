"""Makes sense of the rows above the data: which names the columns, and which names the series."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from registry.ingest import words
from registry.ingest.dates import is_bare_number, readings
from registry.ingest.layout import MAX_HEADER
from registry.ingest.numbers import is_number
from registry.ingest.options import MAX_COLUMN_NAME, RESERVED

Row = list[str]

_SPELLED_OUT = str.maketrans({"%": " pct ", "ø": "o", "æ": "ae", "ł": "l"})


@dataclass(frozen=True)
class Header:
    labels: Row  # one for each column; empty where it has none
    stack: list[Row]  # every row that could name a column, top to bottom
    series: Row | None = None  # each column's series, where a row of the header gives it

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


def _spread(cells: Row, values: Sequence[int]) -> Row:
    """A merged cell holds its text in the first of its columns."""
    spread, last = list(cells), ""
    for at in values:
        last = spread[at] = cells[at] or last
    return spread


def _unique(values: Sequence[int], *rows: Row) -> bool:
    return len({tuple(cells[at] for cells in rows) for at in values}) == len(values)


def _main_row(stack: Sequence[Row], date: int, values: Sequence[int]) -> int:
    """Which row names the columns, among titles, units, codes and other metadata."""

    def merit(index: int) -> tuple[int, ...]:
        cells = stack[index]
        labels, corner = [cells[at] for at in values if cells[at]], words.word(cells[date])
        cornerless = not corner and _unique(values, cells)
        return (
            2 * len(labels) > len(values),
            not readings(labels[0]) or is_bare_number(labels[0]),
            corner in words.TIME,
            corner in words.CODE,
            not is_number(labels[0]),
            not words.NAMING.isdisjoint(words.tokens(cells[date])),
            len(labels),
            cornerless,
            -index if cornerless else index,
        )

    return max(range(len(stack)), key=merit)


def _series_row(
    stack: Sequence[Row], date: int, values: Sequence[int], asked: str | None, across: bool
) -> Row | None:
    """The row that gives each column's series: one that is headed so, or one that crosses price fields."""
    full = [cells for cells in stack if cells[values[0]]]
    for cells in full:
        if asked and same_header(cells[date], asked):
            return cells
    for cells in reversed(full):
        corner, varied = words.word(cells[date]), len({cells[at] for at in values} - {""}) > 1
        # "Ticker,AAPL" above a wider table is a line of metadata, not a merged cell.
        if corner in words.TICKER and len(stack) > 1 and (varied or all(cells[at] for at in values)):
            return cells
        if across and corner in words.SERIES and (varied or corner not in words.CODE):
            return cells
    if len(full) != 2 or not _unique(values, *(_spread(cells, values) for cells in full)):
        return None
    for fields, other in (full, full[::-1]):
        priced = all(words.word(fields[at]) in words.PRICE for at in values if fields[at])
        if priced and not _unique(values, _spread(fields, values)):
            return other
    return None


def _told_apart(stack: Sequence[Row], main: int, values: Sequence[int], series: Row | None) -> Row:
    """The main row, joined to the nearest row that tells its repeated labels apart."""
    known = [series] if series else []
    labels = _spread(stack[main], values) if series else list(stack[main])
    if _unique(values, labels, *known):
        return labels
    for index in [*reversed(range(main)), *range(main + 1, len(stack))]:
        other = _spread(stack[index], values)
        upper, lower = (other, labels) if index < main else (labels, other)
        if _unique(values, upper, lower, *known):
            for at in values:
                labels[at] = f"{upper[at]} {lower[at]}".strip()[:MAX_HEADER]
            break
    return labels


def read_header(
    above: Sequence[Row], width: int, date: int, values: Sequence[int], asked: str | None, across: bool
) -> Header:
    """`values` are the columns that hold numbers, and `asked` is the header that is said to name series."""
    rows = [[" ".join(cell.split())[:MAX_HEADER] for cell in cells[:width]] for cells in above]
    # A title fills the first cell alone, which makes it no header even where that column holds numbers.
    rows = [cells + [""] * (width - len(cells)) for cells in rows if any(cells[1:]) or not date]
    stack = [cells for cells in rows if any(cells[at] for at in values)]
    series = _series_row(stack, date, values, asked, across)
    rest = [cells for cells in stack if cells is not series]
    series = series and _spread(series, values)
    if not rest or (across and series and _unique(values, series)):
        return Header([""] * width, stack, series)
    main = _main_row(rest, date, values)
    labels = _told_apart(rest, main, values, series)
    # pandas writes the names of an index on a row of their own, and a tall merged cell sits on the upper row.
    for cells in rows[:-3:-1]:
        for at, cell in enumerate(cells):
            if (at == date and words.word(cell) in words.TIME) or (
                at != date and not labels[at] and not series
            ):
                labels[at] = cell
    return Header(labels, stack, series)
