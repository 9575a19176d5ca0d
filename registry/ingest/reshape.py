"""Rewrites other arrangements of dates as one date in each row, so that a single reader serves them all."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from registry.data.periods import first_day
from registry.ingest import words
from registry.ingest.datecolumn import Candidate, are_spaced
from registry.ingest.dates import CERTAIN, grain_of, is_bare_number, readings
from registry.ingest.grid import Grid, check_text_cells
from registry.ingest.headers import same_header
from registry.ingest.numbers import is_gap, is_number

_TOP = 60  # rows in which a header is looked for
_LABELS = 20  # leading columns in which the parts of a date are looked for
_COUNT = re.compile(r"(\d\d?)(?:\.0+)?")
_PART_LETTERS = ((words.MONTH, "M"), (words.QUARTER, "Q"), (words.WEEK, "W"))


class _Parts(NamedTuple):
    top: int  # the last row above the dates
    year: int
    within: int
    letter: str  # what a bare number in the column `within` counts
    day: int | None


def _is_year(cell: str) -> bool:
    return any(when.grain == "yearly" for when in readings(cell).values())


def _within_year(cell: str) -> bool:
    """Whether a cell names a month or a quarter, with no year."""
    if not cell or is_number(cell) or readings(cell):
        return False
    when = readings(f"2000 {cell}").get(CERTAIN)
    return when is not None and when.grain in ("monthly", "quarterly")


def _period(year: str, part: str, letter: str, day: str) -> str:
    if not part or part == "M13":  # the thirteenth month is the year as a whole
        return year
    if count := _COUNT.fullmatch(part):
        part = letter + count[1]
    return f"{year[:4]} {part} {day.partition('.')[0]}".strip()


def _headed_parts(grid: Grid) -> _Parts | None:
    for top, header in enumerate(grid.rows[:_TOP]):
        labels = [words.word(cell) for cell in header[:_TOP]]
        year = next((at for at, label in enumerate(labels) if label in words.YEAR), None)
        for names, letter in _PART_LETTERS if year is not None else ():
            for at in (at for at, label in enumerate(labels) if label in names):
                cells = [grid.cell(row, at) for row in range(top + 1, len(grid.rows))[:_TOP]]
                # "Period 3" could be a month or a quarter.
                counted = labels[at] not in words.DATE and any(map(_COUNT.fullmatch, cells))
                if year is not None and (counted or any(map(_within_year, cells))):
                    days = (at for at, label in enumerate(labels) if label in words.DAY and letter == "M")
                    return _Parts(top, year, at, letter, next(days, None))
    return None


def _evident_parts(grid: Grid, expected: bool) -> _Parts | None:
    """A column of years with the names of months or quarters to its right, whatever their headers."""
    head = [cells[:_LABELS] for cells in grid.rows[: 2 * _TOP]]
    years = ((row, at) for row, cells in enumerate(head) for at, cell in enumerate(cells) if _is_year(cell))
    for first, year in islice(years, _LABELS):
        for at in range(year + 1, len(head[first])):
            beside = [cell for row in range(first, len(head)) if (cell := grid.cell(row, at))]
            named = list(filter(_within_year, beside)) if _within_year(head[first][at]) else []
            if len(set(named)) > (0 if expected else 1) and 3 * len(named) > 2 * len(beside):
                return _Parts(first - 1, year, at, "M", None)
    return None


def join_date_parts(grid: Grid, expected: bool) -> Grid | None:
    """Joins a column of years to one of months, quarters or weeks, and to one of days.

    Where periods within a year are `expected`, a single month's name is evidence enough.
    """
    if (parts := _headed_parts(grid) or _evident_parts(grid, expected)) is None:
        return None
    rows, year = [list(cells) for cells in grid.rows], ""
    used = parts.within, parts.day
    if parts.top >= 0:
        rows[parts.top] = ["" if at in used else cell for at, cell in enumerate(rows[parts.top])]
    for row in range(parts.top + 1, len(rows)):
        cell, within = grid.cell(row, parts.year), grid.cell(row, parts.within)
        year = cell or year  # it is often written once, on its first row
        if _is_year(year) and (cell or within) and parts.year < len(rows[row]):
            day = "" if parts.day is None else grid.cell(row, parts.day)
            rows[row] = ["" if at in used else kept for at, kept in enumerate(rows[row])]
            rows[row][parts.year] = _period(year, within, parts.letter, day)
    return replace(grid, rows=rows)


def unfold_years(grid: Grid, asked: Sequence[str]) -> Grid | None:
    """Turns a row for each year, with a column for each month or quarter, into a row for each period.

    Where one of the table's own columns is `asked` for, such as the annual mean, it stays a yearly table.
    """
    for top, header in enumerate(grid.rows[:_TOP]):
        parts = {at: cell for at, cell in enumerate(header[:_TOP]) if _within_year(cell)}
        months = [at for at, cell in parts.items() if grain_of(f"2000 {cell}") == "monthly"]
        chosen = months or list(parts)
        starts = [first_day(readings(f"2000 {parts[at]}")[CERTAIN].day, "daily").month for at in chosen]
        so_far = len(starts) > 1 and starts == list(range(1, 13, 1 if months else 3))[: len(starts)]
        if not so_far and len(chosen) != (12 if months else 4):
            continue
        if any(same_header(cell, wanted) for cell in header[chosen[0] :] for wanted in asked):
            return None
        later = range(top + 1, len(grid.rows))
        year = next((at for at in range(chosen[0]) if any(_is_year(grid.cell(r, at)) for r in later)), None)
        if year is None:
            continue
        labels = [at for at in range(chosen[0]) if at != year]
        rows, lines = [cells[:1] for cells in grid.rows[:top]], list(grid.lines[: top + 1])
        rows.append(["date", "value", *(header[at] for at in labels)])
        for row in later:
            cells = grid.rows[row]
            if cells == header:
                unfolded = [rows[top]]
            elif _is_year(start := grid.cell(row, year)):
                rest = [grid.cell(row, at) for at in labels]
                unfolded = [[f"{start[:4]} {parts[at]}", grid.cell(row, at), *rest] for at in chosen]
            else:
                unfolded = [[start, grid.cell(row, chosen[0])]]
            rows += unfolded
            lines += [grid.lines[row]] * len(unfolded)
        return replace(grid, rows=rows, lines=lines)
    return None


def _periods_across(grid: Grid, row: int) -> list[str]:
    """A row's cells as periods, with a year from the row above joined to bare months or quarters."""
    cells, year = list(grid.rows[row]), ""
    if row and any(map(_is_year, grid.rows[row - 1])) and any(map(_within_year, cells)):
        for at, cell in enumerate(cells):
            year = grid.cell(row - 1, at) or year
            if _is_year(year) and _within_year(cell):
                cells[at] = f"{year[:4]} {cell}"
    return cells


def find_periods_across(grid: Grid, down: Candidate | None, expected: bool) -> int | None:
    """The row that holds the periods, if they run across the top. `down` is the best column of dates."""
    if down and down.own:
        leading = down.column == 0
        if (down.sure and leading) or (down.varies and (down.spelled or down.named == 2 or leading)):
            return None
    for row in range(min(_TOP, len(grid.rows) - 1, down.first + 1 if down else _TOP)):
        cells = _periods_across(grid, row)
        dates = [cell for cell in cells if readings(cell)]
        lone = expected and dates and not words.OTHER_DATE.search(words.word(cells[0]))
        if len(dates) < (1 if lone else 2):
            continue
        others = [cell for cell in cells[cells.index(dates[0]) :] if is_number(cell) and not readings(cell)]
        spelled = not any(map(is_bare_number, dates))
        if len(others) > len(dates) // 4 or not (spelled or len(dates) == 1 or are_spaced(dates)):
            continue
        if down and row == down.first and cells.index(dates[0]) == down.column and len(set(dates)) < 3:
            continue
        columns = [at for at, cell in enumerate(cells) if readings(cell)]
        if _periods_across(grid, row + 1) != grid.rows[row + 1]:
            return row + 1
        for below in range(row + 1, len(grid.rows)):
            cells = [cell for at in columns if not is_gap(cell := grid.cell(below, at))]
            if words.word(grid.cell(below, 0)) in words.TIME and any(map(readings, cells)):
                break  # the periods themselves: that date was metadata
            if any(map(is_number, cells)):
                return row
            if grid.cell(below, 0) and not all(map(readings, cells)):
                break  # a header of its own: those dates were metadata
    return None


def transpose(grid: Grid, top: int) -> tuple[Grid, list[tuple[int, str]], list[int]]:
    """The grid with its periods running down, the lines left out, and the line behind each new column."""
    header = _periods_across(grid, top)
    first = next(at for at, cell in enumerate(header) if readings(cell))
    kept, skipped = [top], [(grid.lines[row], "above the table") for row in range(top)]
    for row in range(top + 1, len(grid.rows)):
        cells = grid.rows[row]
        if any(is_number(cell) for cell in cells[first:]):
            kept.append(row)
        else:
            blank = all(map(is_gap, cells))
            skipped.append((grid.lines[row], "blank" if blank else "no values"))
    width = max(len(grid.rows[row]) for row in kept)
    check_text_cells(grid.source, width * len(kept))
    padded = [
        cells + [""] * (width - len(cells)) for cells in (header, *(grid.rows[row] for row in kept[1:]))
    ]
    rows = [list(cells) for cells in zip(*padded, strict=True)]
    turned = replace(grid, rows=rows, lines=range(1, width + 1), unit="column")
    return turned, skipped, [grid.lines[row] for row in kept]
