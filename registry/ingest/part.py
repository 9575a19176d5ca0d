"""Reads one source into dated rows of values. What a date means for the dataset is decided later."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from registry.data.panel import MAX_CELLS, Codes, Floats
from registry.errors import InputError
from registry.ingest.account import Account
from registry.ingest.bulk import Plan
from registry.ingest.cutting import check_widths
from registry.ingest.dates import When
from registry.ingest.finding import choose_table, find_tables
from registry.ingest.grid import Coded, Grid, encode
from registry.ingest.layout import Layout
from registry.ingest.options import Decimal, ReadOptions, check_series_name, shown
from registry.ingest.selection import Selection, row_series, select, series_keys
from registry.ingest.sources import Source, open_grids
from registry.ingest.styles import localise, read_dates
from registry.ingest.table import Table
from registry.ingest.values import Column, blank_gaps, declared_gaps, settle_decimal


@dataclass(frozen=True)
class Part:
    """One source's rows that have a value. Row i is dated `dates[codes[i]]`; a date and series may repeat."""

    table: Table
    selection: Selection
    dates: list[When]
    codes: Codes
    series: Coded
    columns: dict[str, Floats]
    origins: Codes | None = None  # where rows were dropped, the number that each had before

    def row(self, index: int) -> int:
        """The table's row behind a row. A wide table's rows come once for each series."""
        return (index if self.origins is None else int(self.origins[index])) % self.table.size

    def keep(self, wanted: np.ndarray[tuple[int, ...], np.dtype[np.bool_]]) -> "Part":
        if wanted.all():
            return self
        return replace(
            self,
            codes=self.codes[wanted],
            series=Coded(self.series.labels, self.series.codes[wanted]),
            columns={name: values[wanted] for name, values in self.columns.items()},
            origins=np.flatnonzero(wanted).astype(np.int32) if self.origins is None else self.origins[wanted],
        )


def _plan(options: ReadOptions, old: Layout, head: Grid) -> Plan | None:
    """Says how the rest of a large source may be read in bulk. Any doubt leaves it to be read cell by cell."""
    try:
        tables = find_tables(head, options, old, Account())
        if not tables or tables[-1].grid is not head:
            return None
        table = tables[-1]
        width, missing = len(head.rows[table.data[-1]]), frozenset((*options.missing, *old.missing))
        keys = {table.date, *series_keys(table, options, old)}
        columns = [Column(table, at, missing) for at in range(width) if at not in keys]
        mark = options.decimal or settle_decimal([column for column in columns if column.is_numeric], None)
    except InputError:
        return None
    if mark is None and head.separator != ";" and old.decimal != "comma":
        mark = "point"
    numeric = [
        column.at
        for column in columns
        if mark and not column.text and (column.has_numbers or len(columns) > 20)
        if all(mark == "comma" and cell.lstrip("-").replace(",", "", 1).isdigit() for cell in column.numbers)
        if mark == "point" or (head.separator != "," and not any("." in cell for cell in column.plain))
    ]
    return Plan(width, table.date, frozenset(numeric), mark if numeric else None)


def _read_dates(table: Table, options: ReadOptions, old: Layout, new: Layout) -> tuple[list[When], Codes]:
    cells = table.coded(table.date)

    def where(label: int) -> str:
        return table.where(int(np.argmax(cells.codes == label)))

    aggregated = options.aggregate or old.aggregate
    frequency = old.aggregated_from if aggregated else options.frequency or old.frequency
    dates, style = read_dates(cells.labels, where, options.date_order, old.date_style, frequency)
    dates, new.timezone = localise(cells.labels, where, dates, options.timezone or new.timezone)
    new.date_style = options.date_order or new.date_style or style
    return dates, cells.codes


def _read_values(
    table: Table,
    chosen: Selection,
    column: Callable[[int], Column],
    options: ReadOptions,
    old: Layout,
    new: Layout,
    account: Account,
) -> dict[int, Floats]:
    read = sorted({at for found in chosen.columns.values() for at in found})
    mark: Decimal | None = options.decimal or table.grid.decimal
    if mark is None:
        try:
            mark = settle_decimal(map(column, read), None)
            certain = any(column(at).witnesses().keys() & {"point", "comma"} for at in read)
        except InputError:
            certain = False
        if not certain:
            # The columns that are not read may still show the file's mark.
            others = [at for at in range(len(table.cells)) if at != table.date and at not in chosen.keys]
            mark = settle_decimal(
                [column(at) for at in others if at in read or column(at).is_numeric], old.decimal
            )
    new.decimal = options.decimal or new.decimal or mark
    marks = list(dict.fromkeys([*old.missing, *options.missing, *declared_gaps(table)]))
    values, found = {}, []
    for at in read:
        values[at] = column(at).read(mark or "point")
        found += blank_gaps(column(at), values[at], marks, account)
    new.missing = list(dict.fromkeys([*new.missing, *marks, *found]))
    return values


def _stack(table: Table, chosen: Selection, values: dict[int, Floats]) -> tuple[Coded, dict[str, Floats]]:
    """Puts the series of a wide table one below the other."""
    assert chosen.series is not None
    slots: dict[
        tuple[str, int], int
    ] = {}  # a repeated name gets rows of its own, to be compared like any repeat
    placed: dict[str, dict[int, int]] = {}
    for name, found in chosen.columns.items():
        seen: dict[str, int] = {}
        for at in found:
            series = chosen.series[at]
            seen[series] = seen.get(series, 0) + 1
            placed.setdefault(name, {})[at] = slots.setdefault((series, seen[series]), len(slots))
    if len(slots) * table.size * len(placed) > MAX_CELLS:
        raise InputError(f"{table.grid.source} has over {MAX_CELLS:,} cells, which is the limit.")
    columns = {}
    for name, places in placed.items():
        stacked = np.full((len(slots), table.size), np.nan)
        for at, slot in places.items():
            stacked[slot] = values[at]
        columns[name] = stacked.ravel()
    names = encode([series for series, _ in slots])
    return Coded(names.labels, np.repeat(names.codes, table.size)), columns


def _check_names(part: Part) -> None:
    used = np.bincount(part.series.codes, minlength=len(part.series.labels))
    for code in np.flatnonzero(used).tolist():
        try:
            check_series_name(part.series.labels[code])
        except InputError as error:
            keyed = part.selection.keys
            where = part.table.where(part.row(int(np.argmax(part.series.codes == code))))
            problem = error.message if part.series.labels[code] else "values have no series name."
            raise InputError(
                f"{where if keyed else part.table.grid.source}: {problem}", error.next_step
            ) from None


def read_part(
    source: Source,
    options: ReadOptions,
    old: Layout,
    new: Layout,
    account: Account,
    progress: Callable[[float], None],
) -> Part:
    """`old` is what the dataset remembered. What this source settles is written into `new`."""
    name, grids = open_grids(source, options.sheet or old.sheet, partial(_plan, options, old), progress)
    table = choose_table(name, grids, options, old, new, account)
    missing = frozenset((*options.missing, *old.missing))
    column = cache(lambda at: Column(table, at, missing))
    chosen = select(table, column, options, old, new, account)
    if short := check_widths(table, [at for found in chosen.columns.values() for at in found]):
        account.note(f"{name}: {short:,} lines end early, and their last columns were read as gaps.")
    dates, codes = _read_dates(table, options, old, new)
    values = _read_values(table, chosen, column, options, old, new, account)
    if chosen.series is not None and chosen.columns:
        series, columns = _stack(table, chosen, values)
        codes = np.tile(codes, len(series.codes) // table.size)
    else:
        columns = {name: values[found[0]] for name, found in chosen.columns.items()}
        series = (
            row_series(table, chosen.keys) if chosen.keys else Coded([""], np.zeros(table.size, np.int32))
        )
    series = Coded([" ".join(label.split()) for label in series.labels], series.codes)
    named = chosen.series is not None or bool(chosen.keys)
    if options.name or (old.panel is False and not options.series and not options.wide):
        if len(series.labels) > 1:
            raise InputError(
                f"{name} holds several series, such as {shown(series.labels[0])} and {shown(series.labels[1])}, "
                f"but {'--as names' if options.name else 'the dataset has'} one."
            )
        series, named = Coded([options.name or ""], series.codes), bool(options.name)
    if new.panel is not None and named != new.panel and not chosen.absent:
        if new.panel:
            raise InputError(
                f"{name} does not say which series it holds.", "Pass --as SERIES, --series or --wide."
            )
        raise InputError(
            f"{name} names its series, but the dataset has one that is unnamed.", "Start a new dataset."
        )
    new.panel = named
    valued = np.zeros(len(codes), np.bool_)
    for numbers in columns.values():
        valued |= ~np.isnan(numbers)
    part = Part(table, chosen, dates, codes, series, columns).keep(valued)
    empty = np.flatnonzero(~valued.reshape(-1, table.size).any(axis=0))
    account.skip_lines(table.grid, [(table.line(index), "no values") for index in empty[:10_000].tolist()])
    if len(empty) > 10_000:
        account.skip(f"{name}, {len(empty) - 10_000:,} more rows", "no values")
    if named:
        _check_names(part)
    return part
