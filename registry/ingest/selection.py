"""Decides which columns of a table are read, and under which names. None ever stands in for another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from registry.data.panel import MAX_COLUMNS, MAX_SERIES
from registry.errors import InputError
from registry.ingest import words
from registry.ingest.account import Account
from registry.ingest.dates import readings
from registry.ingest.headers import column_name
from registry.ingest.layout import Layout
from registry.ingest.options import ReadOptions, shown
from registry.ingest.series import series_keys
from registry.ingest.table import Table
from registry.ingest.values import Column


@dataclass
class Selection:
    """A wide table has several of the file's columns under one name: one for each series."""

    keys: list[int]  # the columns that name each row's series
    series: list[str] | None  # or each column's series
    columns: dict[str, list[int]] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    absent: dict[str, str | int] = field(default_factory=dict)

    @property
    def read(self) -> list[int]:
        return sorted({at for found in self.columns.values() for at in found})


def _reason_to_skip(column: Column) -> str | None:
    """Why a column that nobody asked for is not data."""
    table = column.table
    label, cells = words.word(table.header.labels[column.at]), table.cells[column.at]
    if not column.is_numeric:
        return "text" if column.text else "no values"
    if not all(cell.isdigit() for cell in cells):
        return None
    if column.at < table.date and label in words.ROW_NUMBER and len(set(cells)) == len(cells):
        return "row numbers"
    timed = not words.TIME.isdisjoint(words.tokens(table.header.labels[column.at]))
    if (timed and all(map(readings, cells))) or (label in words.TIME and len(table.cells) > 2):
        return "part of a date"
    return None


def _other_data(table: Table, columns: Sequence[Column], chosen: Selection, account: Account) -> list[int]:
    """The columns of numbers that have no use yet. The rest are listed as skipped."""
    used, kept = {table.date, *chosen.keys, *chosen.read}, []
    for column in columns:
        if column.at in used:
            continue
        if (why := _reason_to_skip(column)) is None:
            kept.append(column.at)
        elif table.across:
            account.skip(f"{table.grid.source}, line {table.across[column.at]}", why)
        elif table.header.labels[column.at] or why != "no values":
            account.skip(f"{table.grid.source}, column {column.describe()}", why)
    return kept


def _at_position(table: Table, position: int, old: Layout) -> list[int]:
    """A position holds only in a table of the same width, and where no header could say more."""
    labels = table.header.labels
    if not position <= len(labels) == old.width:
        return []
    return [position - 1] if not labels[position - 1] or labels.count(labels[position - 1]) > 1 else []


def _with_names(table: Table, options: ReadOptions, old: Layout) -> ReadOptions:
    """Names each column that was chosen without a name: as the dataset knows it, or else after its header."""
    columns = dict(options.columns)
    for header in options.headers:
        found = table.find(header)
        label = table.header.labels[found[0]] if found and not table.header.find(header) else header
        known = [
            name
            for name, at in old.columns.items()
            if found and (table.header.find(at) if isinstance(at, str) else [at - 1]) == found
        ]
        name = known[0] if known else column_name(label) or f"column_{found[0] + 1 if found else 0}"
        if name in columns or len(known) > 1 or (found and not known and name in old.columns):
            raise InputError(
                f"--column {shown(header)} would be named {name}, as another column is.",
                "Say which name it takes with --column NAME=HEADER.",
            )
        columns[name] = header
    return replace(options, columns=columns, headers=())


def _add_wanted(table: Table, options: ReadOptions, old: Layout, chosen: Selection) -> None:
    for name, header in (options.columns or old.columns).items():
        if isinstance(header, int):
            found, label = _at_position(table, header, old), ""
        elif found := table.header.find(header):
            label = header
        else:
            found, label = table.find(header) if options.columns else [], ""
        found = [at for at in found if at != table.date and at not in chosen.keys]
        if len(found) > 1 and len({chosen.series[at] for at in found} if chosen.series else ()) < len(found):
            raise InputError(
                f"{table.grid.source} has {len(found)} columns headed {shown(label)}.",
                f"Choose one by its position, as in --column {name}={found[0] + 1}.",
            )
        if found:
            chosen.columns[name], chosen.headers[name] = found, label or table.header.labels[found[0]]
        else:
            chosen.absent[name] = header


def _add_others(table: Table, others: Sequence[int], chosen: Selection) -> None:
    """Names the columns that nobody chose after their headers."""
    labels = table.header.labels
    groups: dict[str | int, list[int]] = {}
    for at in others:
        groups.setdefault(labels[at] if chosen.series else at, []).append(at)
    if len(groups) > MAX_COLUMNS:
        raise InputError(
            f"{table.grid.source} has {len(groups):,} columns of numbers, and the limit is {MAX_COLUMNS:,}.",
            "Pass --wide NAME if each is a series, or choose some with --column.",
        )
    for found in groups.values():
        label, position = labels[found[0]], found[0] + 1
        stem = "" if label == "0" else column_name(label)  # pandas heads an unnamed Series with 0
        name = stem or ("value" if len(groups) == 1 else f"column_{position}")
        while name in chosen.columns:
            name, position = f"{stem or 'column'}_{position}", position + 1
        chosen.columns[name], chosen.headers[name] = found, label


def _remember(table: Table, names: Sequence[str], chosen: Selection, new: Layout) -> None:
    """A column is known by its header, and by its position only where no header singles it out."""
    for name in names:
        found, label = chosen.columns[name], chosen.headers[name]
        if label and (chosen.series or table.header.find(label) == found):
            new.columns[name] = label
        else:
            new.columns[name], new.width = found[0] + 1, len(table.cells)


def _wide_name(table: Table, options: ReadOptions, old: Layout, chosen: Selection) -> str | None:
    """The name of the one column, if each of the table's columns is a series of it."""
    if options.wide and chosen.keys:
        raise InputError("--wide cannot go with a column that names the series.", "Use --column instead.")
    if options.wide or options.columns or options.name or chosen.keys:
        return options.wide
    fields = any(label for at, label in enumerate(table.header.labels) if at != table.date)
    if chosen.series and fields and (old.columns or not old.wide):
        return None
    if old.wide and len(names := dict.fromkeys([*old.wide, *old.columns])) > 1:
        raise InputError(
            f"{table.grid.source} could hold any of the columns {', '.join(names)}.",
            "Say which with --wide NAME.",
        )
    return old.wide[0] if old.wide else "value" if chosen.series and not old.columns else None


def _select_wide(table: Table, name: str, others: list[int], chosen: Selection, new: Layout) -> None:
    if chosen.series and len({table.header.labels[at] for at in others}) > 1:
        raise InputError(
            f"{table.grid.source} has several columns for each series. {table.list_headers()}",
            "Choose among them with --column instead of --wide.",
        )
    chosen.series = chosen.series or table.header.labels
    if len({chosen.series[at] for at in others}) > MAX_SERIES:
        raise InputError(f"{table.grid.source} has over {MAX_SERIES:,} series, which is the limit.")
    chosen.columns[name], chosen.headers[name] = others, "one column for each series"
    new.wide = list(dict.fromkeys([*new.wide, name]))


def select(
    table: Table, columns: Sequence[Column], options: ReadOptions, old: Layout, new: Layout, account: Account
) -> Selection:
    """Chooses the columns, and writes into `new` what a later file must match."""
    header, source = table.header, table.grid.source
    options = _with_names(table, options, old)
    keys = series_keys(table, options, old)
    chosen = Selection(keys, None if keys else header.series)
    if keys:
        new.series = ",".join(header.labels[at] or str(at + 1) for at in keys)
    elif header.series and (table.across or options.series):
        new.series = header.series[table.date]
    if wide := _wide_name(table, options, old, chosen):
        _select_wide(table, wide, _other_data(table, columns, chosen, account), chosen, new)
    elif options.columns:
        _add_wanted(table, options, old, chosen)
        _remember(table, list(chosen.columns), chosen, new)
        if unread := [name for name in old.columns if name not in options.columns]:
            account.note(f"Only what --column names was read, and so not {', '.join(unread[:12])}.")
    else:
        if len(set(old.columns.values())) < len(old.columns):
            raise InputError(
                f"Several of this dataset's columns came from one header, so {source} could be any of them.",
                "Say which with --column NAME=HEADER.",
            )
        _add_wanted(table, options, old, chosen)
        if (old.every_column or not old.columns) and not chosen.absent:
            _add_others(table, _other_data(table, columns, chosen, account), chosen)
            added = [name for name in chosen.columns if name not in old.columns]
            _remember(table, added, chosen, new)
            new.every_column = True
            if old.columns and added:
                account.note(f"{source} adds to the dataset's columns: {', '.join(added[:12])}.")
    if not chosen.read and not chosen.absent:
        raise InputError(f"{source} has no column of numbers. {table.list_headers()}", "Use --column.")
    for name, found in chosen.columns.items():
        chosen.headers[name] = chosen.headers[name] or f"column {found[0] + 1}"
    return chosen
