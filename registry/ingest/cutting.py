"""Cuts a grid into tables. A row with a date is data; every other row is a header or is listed as skipped."""

from collections.abc import Sequence
from dataclasses import replace

from registry.errors import InputError
from registry.ingest import words
from registry.ingest.dates import readings
from registry.ingest.grid import Grid, check_text_cells
from registry.ingest.headers import read_header
from registry.ingest.numbers import is_gap, is_number
from registry.ingest.strays import Position, check_undated, resembles_date
from registry.ingest.table import Table
from registry.ingest.text import SPACES

_SAMPLED_CELLS = 20_000
_MAX_TABLES = 1_000
_MAX_HEADER_ROWS = 100


def _sample(grid: Grid, rows: Sequence[int]) -> Sequence[int]:
    wanted = min(40, _SAMPLED_CELLS // len(grid.rows[rows[0]]) + 2)
    return rows[:: len(rows) // wanted + 1]


def _numeric_columns(grid: Grid, rows: Sequence[int], date: int) -> list[int]:
    """The columns that have a number in a sample of the rows, or else in any of them."""
    found = {date}
    for sample in (_sample(grid, rows), rows):
        for row in sample:
            found.update(at for at, cell in enumerate(grid.rows[row]) if at not in found and is_number(cell))
        if len(found) > 1:
            break
    return sorted(found - {date})


def _names_columns(grid: Grid, row: int, date: int, values: Sequence[int]) -> bool:
    if words.word(grid.cell(row, date)) in words.TIME:
        return any(grid.cell(row, at) for at in values)
    if grid.unit == "column" and not grid.cell(row, date):  # the flags beside a period's values
        return False
    labels = [cell for at in values if (cell := grid.cell(row, at)) and not is_gap(cell)]
    return 2 * len(labels) > len(values) and not any(map(is_number, labels)) and any(grid.rows[row][1:])


def _runs(grid: Grid, date: int) -> list[list[int]]:
    """The rows with a date, divided wherever a header comes between them."""
    dated = [row for row, cells in enumerate(grid.rows) if date < len(cells) and readings(cells[date])]
    if not dated:
        return []
    check_text_cells(grid.source, max(len(grid.rows[row]) for row in dated) * len(grid.rows))
    values = _numeric_columns(grid, dated, date)
    header = grid.rows[dated[0] - 1] if dated[0] and any(grid.rows[dated[0] - 1][1:]) else None
    runs = [[dated[0]]]
    for row in dated[1:]:
        for between in range(runs[-1][-1] + 1, row):
            if grid.rows[between] == header or _names_columns(grid, between, date, values):
                runs.append([])
                break
        runs[-1].append(row)
    if len(runs) > _MAX_TABLES:
        raise InputError(f"{grid.source} has over {_MAX_TABLES:,} tables, which is the limit.")
    return runs


def _lacks_first_cell(grid: Grid, header: Sequence[str], run: Sequence[int], date: int) -> bool:
    """R writes no header over its row names, which leaves every header one column to the left."""
    dated = [at for at, cell in enumerate(header) if words.word(cell) in words.TIME]
    titled = len(header) == 1 and " " in header[0]
    # With commas, the cell too many is likelier to be half of a number.
    unheaded_dates = not dated and date == 0 and bool(header[0]) and grid.separator != "," and not titled
    return (
        (dated == [date - 1] or unheaded_dates)
        and all(len(grid.rows[row]) == len(header) + 1 for row in run)
        and any(grid.rows[row][-1] for row in run)
    )


def _header_rows(grid: Grid, rows: range, run: Sequence[int], date: int) -> dict[int, list[str]]:
    """The rows above a run that could name its columns, each with its cells over the right ones."""
    top = [row for row in rows if any(grid.rows[row])][-_MAX_HEADER_ROWS:]
    above = {row: grid.rows[row] for row in top}
    # Spaces divide a sentence too, and only the count of its words tells it from a header.
    spaced = grid.separator == SPACES
    alone = top and (spaced or not any(any(above[row][1:]) for row in top[:-1]))
    if alone and _lacks_first_cell(grid, above[top[-1]], run, date):
        return {top[-1]: ["", *above[top[-1]]]}
    width = max(len(grid.rows[row]) for row in run) if spaced else None
    return {row: cells for row, cells in above.items() if width in (None, len(cells))}


def _is_header(table: Table, cells: Sequence[str]) -> bool:
    """Whether a row above the data gave the columns their labels or their series."""
    corner = cells[table.date] if table.date < len(cells) else ""
    filled = [(at, " ".join(cell.split())) for at, cell in enumerate(cells) if cell and at != table.date]
    if words.word(corner) not in words.TIME:
        fractional = any(is_number(cell) and not cell.isdigit() for _, cell in filled)
        if not filled or fractional or resembles_date(corner):
            return False
    rows = (table.header.labels, table.header.series or [])
    return any(all(at < len(row) and row[at] == cell for at, cell in filled) for row in rows)


def _account(table: Table, values: Sequence[int], rows: range, above: dict[int, list[str]]) -> None:
    """Lists the rows around a table's data. The first that looks like data becomes the table's fault."""
    grid, first, last, data = table.grid, table.data[0], table.data[-1], set(table.data)
    for row in rows:
        cells = grid.rows[row]
        if row in data:
            continue
        if not any(cells):
            table.skipped.append((grid.lines[row], "blank"))
        elif row < first and (table.across or _is_header(table, above.get(row, cells))):
            table.heading.append(grid.lines[row])
        else:
            why = "above the table" if row < first else "below the table" if row > last else "no date"
            table.skipped.append((grid.lines[row], why))
            table.text.append(" ".join(cells))
            position: Position = "above" if row == first - 1 else "apart"
            if first < row <= last + 1 or row == rows.start > 0:
                position = "among"
            try:
                check_undated(grid, row, table.date, values, position)
            except InputError as fault:
                table.fault = table.fault or fault


def _continues(before: Table, table: Table) -> bool:
    """Whether a header was only repeated, at a page break or where two downloads were joined."""
    same = (before.header.labels, before.header.series) == (table.header.labels, table.header.series)
    if not same or before.grains != table.grains or not set(table.text) <= set(before.text):
        return False
    adjoining = before.data[-1] + len(table.heading) + 1 == table.data[0]
    return adjoining or set(before.cells[before.date]).isdisjoint(table.cells[table.date])


def cut(grid: Grid, date: int, series: str | None, across: list[int] | None = None) -> list[Table]:
    """The tables of a grid whose dates are in one column. `series` is the header said to name series."""
    runs = [(run, values) for run in _runs(grid, date) if (values := _numeric_columns(grid, run, date))]
    tables: list[Table] = []
    start = 0
    for run, values in runs:
        above = _header_rows(grid, range(start, run[0]), run, date)
        lowest = next(reversed(above.values()), [])
        # A headed column that shows only gaps may be a series with few values.
        sample = _sample(grid, run)
        sparse = [
            at
            for at in range(date + 1, len(lowest))
            if lowest[at] and all(is_gap(grid.cell(row, at)) for row in sample)
        ]
        values = sorted({*values, *sparse})
        width = max(len(lowest), *(len(grid.rows[row]) for row in run))
        header = read_header(list(above.values()), width, date, values, series, across is not None)
        table = Table(grid, date, run, header, across)
        end = len(grid.rows) if run is runs[-1][0] else run[-1] + 1
        _account(table, values, range(start, end), above)
        if tables and _continues(before := tables[-1], table):
            again = [(line, "the header again") for line in table.heading]
            skipped = [*before.skipped, *again, *table.skipped]
            tables[-1] = replace(
                before, data=before.data + run, skipped=skipped, fault=before.fault or table.fault
            )
        else:
            tables.append(table)
        start = end
    return tables
