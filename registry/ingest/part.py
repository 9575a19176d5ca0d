"""Reads one source into dated rows of values. What a date means for the dataset is decided later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from registry.data.panel import Bools, Codes, Floats
from registry.errors import InputError
from registry.ingest import words
from registry.ingest.account import Account
from registry.ingest.bulk import Plan
from registry.ingest.dates import When
from registry.ingest.decimals import choose_decimal, evident_decimal
from registry.ingest.finding import choose_table, find_tables
from registry.ingest.grid import Coded, Grid
from registry.ingest.layout import Layout
from registry.ingest.options import ReadOptions, check_series_name, shown
from registry.ingest.selection import Selection, select
from registry.ingest.sentinels import blank_gaps, declared_gaps
from registry.ingest.series import row_series, series_keys, stack_series
from registry.ingest.sources import Source, open_grids
from registry.ingest.strays import check_widths
from registry.ingest.styles import localise, order_mark, read_dates
from registry.ingest.table import Table
from registry.ingest.values import Column

_LISTED_ROWS = 10_000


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

    def keep(self, wanted: Bools) -> "Part":
        if wanted.all():
            return self
        return replace(
            self,
            codes=self.codes[wanted],
            series=Coded(self.series.labels, self.series.codes[wanted]),
            columns={name: values[wanted] for name, values in self.columns.items()},
            origins=np.flatnonzero(wanted).astype(np.int32) if self.origins is None else self.origins[wanted],
        )

    def _dates_of(self, codes: Codes) -> list[When]:
        used = np.zeros(len(self.dates), np.bool_)
        used[codes] = True
        return [self.dates[code] for code in np.flatnonzero(used).tolist()]

    @cached_property
    def valued_dates(self) -> list[When]:
        return self._dates_of(self.codes)

    @cached_property
    def series_sizes(self) -> list[int]:
        return list(np.bincount(self.series.codes, minlength=len(self.series.labels)).tolist())

    @cached_property
    def typical_dates(self) -> list[When]:
        """Those of the fullest series. Markets end a month on different days, which makes no daily data."""
        if len(self.series_sizes) < 2 or max(self.series_sizes) < 2:
            return self.valued_dates
        return self._dates_of(self.codes[self.series.codes == np.argmax(self.series_sizes)])


def _columns(table: Table, options: ReadOptions, old: Layout) -> list[Column]:
    missing = frozenset((*options.missing, *old.missing))
    return [Column(table, at, missing) for at in range(len(table.cells))]


def _plan(options: ReadOptions, old: Layout, head: Grid) -> Plan | None:
    """Says how the rest of a large source may be read in bulk. Any doubt leaves it to be read as text."""
    try:
        tables = find_tables(head, options, old, Account())
        if not tables or (table := tables[-1]).grid is not head:
            return None
        width = len(head.rows[table.data[-1]])
        keys = {table.date, *series_keys(table, options, old)}
        keys |= {at for at, label in enumerate(table.header.labels) if words.word(label) in words.SERIES}
        columns = [column for column in _columns(table, options, old)[:width] if column.at not in keys]
        mark = options.decimal or evident_decimal(column for column in columns if column.is_numeric)
    except InputError:
        return None
    if mark is None and head.separator == "," and old.decimal != "comma":
        mark = "point"
    # An empty column among many is a series that starts late; among few, it is likelier one of remarks.
    numeric = {
        column.at
        for column in columns
        if mark and column.is_plain(mark) and (column.has_numbers or len(columns) > 20)
    }
    longest = {at: max(map(len, table.cells[at])) for at in range(width) if at not in numeric}
    sizes = {at: length // 8 * 8 + 8 for at, length in longest.items()}
    return Plan(width, table.date, sizes, mark, (*options.missing, *old.missing))


def _read_dates(table: Table, options: ReadOptions, old: Layout, new: Layout) -> tuple[list[When], Codes]:
    cells = table.coded(table.date)

    def where(label: int) -> str:
        return table.where(int(np.argmax(cells.codes == label)))

    aggregated = options.aggregate or old.aggregate
    frequency = old.aggregated_from if aggregated else options.frequency or old.frequency
    label = set(words.tokens(table.header.labels[table.date]))
    mark = order_mark(cells.labels)
    # Dates with other punctuation were written by another program, whose order may differ too.
    remembered = old.date_style if not mark or old.date_mark in (None, mark) else None
    expected = remembered or ("year.quarter" if words.QUARTER & label else None)
    dates, style = read_dates(cells.labels, where, options.date_order, expected, frequency)
    if words.WEEK & label and any(when.grain == "monthly" for when in dates):
        raise InputError(
            f"{where(0)}: {shown(cells.labels[0])} could be a month.", "Write weeks like 2024-W11."
        )
    if {"utc", "gmt"} & label:
        dates = [when._replace(zone=when.zone or "utc") if when.second else when for when in dates]
    dates, zone = localise(cells.labels, where, dates, options.timezone or old.timezone)
    if options.date_order or (style and not new.date_style):
        new.date_style, new.date_mark = options.date_order or style, mark
    new.timezone = zone or new.timezone
    return dates, cells.codes


def _read_values(
    columns: Sequence[Column],
    chosen: Selection,
    options: ReadOptions,
    old: Layout,
    new: Layout,
    account: Account,
) -> dict[int, Floats]:
    table, read = columns[0].table, [columns[at] for at in chosen.read]
    used = {table.date, *chosen.keys, *chosen.read}
    others = (column for column in columns if column.at not in used and column.is_numeric)
    separator = table.grid.separator or ""
    mark = options.decimal or choose_decimal(read, others, old.decimal, old.separator in (None, separator))
    if mark and (options.decimal or not new.decimal):
        new.decimal, new.separator = mark, separator
    marks = list(dict.fromkeys([*old.missing, *options.missing, *declared_gaps(table)]))
    values, found = {}, []
    for column in read:
        values[column.at] = column.read(table.grid.decimal or mark or "point")
        found += blank_gaps(column, values[column.at], marks, account)
    new.missing = list(dict.fromkeys([*new.missing, *marks, *found]))
    return values


def _name_series(source: str, series: Coded, named: bool, options: ReadOptions, new: Layout) -> Coded:
    """Applies `--as`, and keeps a dataset either a panel of named series or one unnamed series."""
    labels = [" ".join(label.split()) for label in series.labels]
    if options.name or (new.panel is False and not options.series and not options.wide):
        if len(labels) > 1:
            raise InputError(
                f"{source} holds several series, such as {shown(labels[0])} and {shown(labels[1])}, "
                f"but {'--as names' if options.name else 'the dataset has'} one."
            )
        labels, named = [options.name or ""], bool(options.name)
    if new.panel and not named:
        raise InputError(f"{source} does not say which series it holds.", "Pass --as, --series or --wide.")
    if new.panel is False and named:
        raise InputError("The dataset is one series without a name.", "Start a new dataset for a panel.")
    new.panel = named
    return Coded(labels, series.codes)


def _check_names(part: Part) -> None:
    for code, name in enumerate(part.series.labels):
        try:
            if part.series_sizes[code]:
                check_series_name(name)
        except InputError as error:
            row = part.row(int(np.argmax(part.series.codes == code)))
            where = part.table.where(row) if part.selection.keys else part.table.grid.source
            problem = error.message if name else "some values belong to no named series."
            raise InputError(f"{where}: {problem}", error.next_step) from None


def _drop_empty_rows(part: Part, account: Account) -> Part:
    table, valued = part.table, np.zeros(len(part.codes), np.bool_)
    for values in part.columns.values():
        valued |= ~np.isnan(values)
    empty = np.flatnonzero(~valued.reshape(-1, table.size).any(axis=0))
    account.skip_lines(table.grid, [(table.line(row), "no values") for row in empty[:_LISTED_ROWS].tolist()])
    if len(empty) > _LISTED_ROWS:
        account.skip(f"{table.grid.source}, {len(empty) - _LISTED_ROWS:,} more rows", "no values")
    return part.keep(valued)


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
    cells = _columns(table, options, old)
    chosen = select(table, cells, options, old, new, account)
    if short := check_widths(table, chosen.read):
        account.note(f"{name}: {short:,} lines end early, and their last columns were read as gaps.")
    dates, codes = _read_dates(table, options, old, new)
    values = _read_values(cells, chosen, options, old, new, account)
    if chosen.series and chosen.columns:
        series, columns = stack_series(table, chosen.series, chosen.columns, values)
        codes = np.tile(codes, len(series.codes) // table.size)
    else:
        columns = {name: values[found[0]] for name, found in chosen.columns.items()}
        series = row_series(table, chosen.keys) if chosen.keys else Coded([""], np.zeros_like(codes))
    if columns:
        series = _name_series(name, series, bool(chosen.series or chosen.keys), options, new)
    part = _drop_empty_rows(Part(table, chosen, dates, codes, series, columns), account)
    if new.panel:
        _check_names(part)
    return part
