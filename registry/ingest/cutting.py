"""Cuts a grid into tables. A row with a date is data; any other must be plainly something else."""

import re
from collections import Counter
from collections.abc import Sequence

from registry.errors import InputError
from registry.ingest import words
from registry.ingest.dates import readings
from registry.ingest.grid import Grid
from registry.ingest.headers import read_header
from registry.ingest.numbers import is_gap, is_number
from registry.ingest.options import shown
from registry.ingest.table import Table
from registry.ingest.text import SPACES, looks_like_data

_SAMPLE = 40
_MAX_TABLES = 1_000
_MAX_HEADER_ROWS = 100


def _numeric_columns(grid: Grid, rows: Sequence[int], date: int) -> list[int]:
    """The columns that have a number in a sample of the rows, or else in any of them."""
    for sample in (rows[:: len(rows) // _SAMPLE + 1], rows):
        found: set[int] = set()
        for row in sample:
            cells = enumerate(grid.rows[row])
            found.update(
                at for at, cell in cells if at not in found and at != date and cell and is_number(cell)
            )
        if found:
            return sorted(found)
    return []


def _resembles_date(cell: str) -> bool:
    """Whether a cell is mostly digits, or is short and holds a year."""
    digits = sum(map(str.isdigit, cell))
    monthly = any(token in words.MONTHS for token in re.findall(r"[^\W\d]+", words.fold(cell)))
    return 2 * digits >= len(cell) > 0 or (digits > 1 and monthly and len(cell) <= 20)


def _refuse_if_data(grid: Grid, row: int, date: int, values: Sequence[int], position: str) -> None:
    """`position` is inside the data, directly above or below it, or apart from it."""
    label, cells = grid.cell(row, date), grid.rows[row]
    numbers = [cell for at in values if is_number(cell := grid.cell(row, at))]
    said = {token for cell in cells[:_SAMPLE] if len(cell) < 40 for token in words.tokens(cell)}
    if cells[0].startswith("#") and not is_gap(cells[0]) and not set(cells[0]) <= {"#"}:
        return
    if looks_like_data(" ".join(cells)) and not numbers:
        raise InputError(
            f"{grid.where(row)} looks like data, but is not divided into cells as the other lines are.",
            "Correct or remove it.",
        )
    if not numbers or not words.SUMMARY.isdisjoint(said) or label.endswith(":"):
        return
    # Whole numbers above the data may be headers, or the settings of a series.
    fractional = not all(number.isdigit() for number in numbers)
    suspect = {"inside": True, "below": True, "above": fractional, "apart": fractional and not label}[
        position
    ]
    if suspect or _resembles_date(label):
        problem = f"{shown(label)} is not a date" if label else "the date is missing"
        raise InputError(f"{grid.where(row)} has values, but {problem}.", "Correct or remove it.")


def _names_columns(grid: Grid, row: int, date: int, values: Sequence[int]) -> bool:
    labels = [cell for at in values if (cell := grid.cell(row, at)) and not is_gap(cell)]
    if words.word(grid.cell(row, date)) in words.TIME:
        return bool(labels)
    return 2 * len(labels) > len(values) and not any(map(is_number, labels)) and any(grid.rows[row][1:])


def _runs(grid: Grid, date: int) -> list[list[int]]:
    """The rows with a date, divided wherever a header comes between them."""
    dated = [row for row, cells in enumerate(grid.rows) if date < len(cells) and readings(cells[date])]
    values = _numeric_columns(grid, dated, date)
    runs: list[list[int]] = []
    for row in dated:
        between = range(runs[-1][-1] + 1, row) if runs else ()
        if not runs or (between and any(_names_columns(grid, other, date, values) for other in between)):
            runs.append([])
        runs[-1].append(row)
    if len(runs) > _MAX_TABLES:
        raise InputError(f"{grid.source} has over {_MAX_TABLES:,} tables, which is the limit.")
    return runs


def _aligned(grid: Grid, above: list[list[str]], run: Sequence[int], date: int) -> list[list[str]]:
    """R writes no header over its row names, which leaves every header one column to the left."""
    if not above or grid.separator is None or not (header := above[-1]):
        return above
    dated = [at for at, cell in enumerate(header) if words.word(cell) in words.TIME]
    if dated == [date - 1] or (not dated and date == 0 and header[0] and len(above) == 1):
        if all(len(grid.rows[row]) == len(header) + 1 for row in run) and any(grid.rows[r][-1] for r in run):
            if date or grid.separator != "," or not all(grid.rows[r][-1].isdigit() for r in run):
                return [*above[:-1], ["", *header]]
    return above


def cut(grid: Grid, date: int, series: str | None, across: list[int] | None = None) -> list[Table]:
    """The tables of a grid whose dates are in one column. Each lists the lines around it as skipped."""
    runs = [(run, values) for run in _runs(grid, date) if (values := _numeric_columns(grid, run, date))]
    tables: list[Table] = []
    start = 0
    for number, (run, values) in enumerate(runs, 1):
        data, skipped, text = set(run), [], []
        top = [row for row in range(start, run[0]) if any(grid.rows[row])]
        above = _aligned(grid, [grid.rows[row] for row in top[-_MAX_HEADER_ROWS:]], run, date)
        width = max(len(grid.rows[row]) for row in run)
        width = max(width, len(above[-1])) if above else width
        if above and across is None:
            values = sorted({*values, *_empty_columns(grid, run, above[-1], date)})
        header = read_header(above, width, date, values, series, across is not None)
        end = len(grid.rows) if number == len(runs) else run[-1] + 1
        for row in range(start, end):
            cells = grid.rows[row]
            if row in data:
                continue
            if not any(cells):
                skipped.append((grid.lines[row], "blank"))
                continue
            position = "inside" if run[0] < row < run[-1] else "apart"
            if row == run[0] - 1 and len(top) > 1:
                position = "above"
            elif row == run[-1] + 1 or (number > 1 and row == start):
                position = "below"
            named = row < run[0] and _is_header(cells, header.labels, date)
            if not named and not (across and row < run[0]):
                _refuse_if_data(grid, row, date, values, position)
                why = "above the table" if row < run[0] else "below the table" if row > run[-1] else "no date"
                skipped.append((grid.lines[row], why))
                text.append(" ".join(cells))
        table = Table(grid, date, run, header, skipped, text, across)
        if tables and _continues(tables[-1], table, len(top)):
            before = tables.pop()
            skipped = [*before.skipped, *skipped, (grid.lines[top[-1]], "the header again")]
            table = Table(grid, date, before.data + run, before.header, skipped, before.text + text, across)
        tables.append(table)
        start = end
    return tables


def _empty_columns(grid: Grid, run: Sequence[int], labels: Sequence[str], date: int) -> list[int]:
    """Columns that the sample shows only gaps in. They may be series that have few values."""
    sample = run[:: len(run) // _SAMPLE + 1]
    headed = [at for at, label in enumerate(labels) if label and at > date]
    return [at for at in headed if all(is_gap(grid.cell(row, at)) for row in sample)]


def _is_header(cells: Sequence[str], labels: Sequence[str], date: int) -> bool:
    if _resembles_date(cells[date] if date < len(cells) else ""):
        return False
    named = [
        cell == label
        for at, (cell, label) in enumerate(zip(cells, labels, strict=False))
        if at != date and cell
    ]
    if not named:
        return date < len(cells) and words.word(cells[date]) in words.TIME
    numeric = any(is_number(cell) and not cell.isdigit() for cell in cells)
    return all(named) and (not numeric or words.word(cells[date] if date < len(cells) else "") in words.TIME)


def _continues(before: Table, table: Table, rows_above: int) -> bool:
    """Whether a header was only repeated, at a page break or where two downloads were joined."""
    same = (before.header.labels, before.header.series) == (table.header.labels, table.header.series)
    if not same or before.grains != table.grains:
        return False
    untitled = rows_above == 1 and before.data[-1] + 2 == table.data[0]
    return untitled or (
        set(before.cells[before.date]).isdisjoint(table.cells[table.date])
        and set(table.text) <= set(before.text)
    )


def check_widths(table: Table, numeric: Sequence[int]) -> int:
    """Refuses rows whose cells may have slipped sideways. Returns how many short rows were let through."""
    grid = table.grid
    if grid.separator is None or table.across:
        return 0
    lengths = [len(grid.rows[row]) for row in table.data]
    usual = Counter(lengths).most_common(1)[0][0]
    labelled = max((at + 1 for at, label in enumerate(table.header.labels) if label), default=0)
    headed = labelled > table.date + 1 or any(table.header.labels[: table.date])
    width = max(labelled, table.date + 1) if headed else usual
    needed = width if grid.separator == SPACES else max(numeric, default=0) + 1
    last_empty = 2 * table.cells[width - 1].count("") > len(lengths)
    short = []
    for index, (row, length) in enumerate(zip(table.data, lengths, strict=True)):
        cells = grid.rows[row]
        if length > width and (any(cells[width:]) or (length > usual and last_empty and cells[width - 1])):
            raise InputError(
                f"{table.where(index)} has {length} cells, but the table has {width} columns.",
                "Put quotation marks around any value that holds the separator, or add the missing header.",
            )
        if length < needed and any(cell for at, cell in enumerate(cells) if at != table.date):
            short.append(index)
    # A writer that leaves out empty cells at the end does so more than once, and not on every row.
    if short and (len(short) in (1, len(lengths)) or grid.separator == SPACES):
        raise InputError(
            f"{table.where(short[0])} has {lengths[short[0]]} cells, but the table has {width} columns.",
            "Complete the line, with an empty cell for each missing value.",
        )
    return len(short)
