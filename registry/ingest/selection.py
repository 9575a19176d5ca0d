"""Decides which columns of a table are read, under which names, and to which series each value belongs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from registry.data.panel import MAX_COLUMNS, MAX_SERIES
from registry.errors import InputError
from registry.ingest import words
from registry.ingest.account import Account
from registry.ingest.dates import readings
from registry.ingest.grid import Coded
from registry.ingest.headers import column_name, same_header
from registry.ingest.layout import Layout
from registry.ingest.options import ReadOptions, shown
from registry.ingest.table import Table
from registry.ingest.values import Column

_LISTED = 12


@dataclass
class Selection:
    """A wide table has several of the file's columns under one name: one for each series."""

    columns: dict[str, list[int]] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    series: list[str] | None = None  # by column of the file
    keys: list[int] = field(default_factory=list)  # the columns that name each row's series
    absent: dict[str, str | int] = field(default_factory=dict)


def list_headers(table: Table) -> str:
    labels = list(dict.fromkeys(filter(None, table.header.labels)))
    if not labels:
        return f"It has no header, and {len(table.cells)} columns."
    return f"It has {', '.join(map(shown, labels[:_LISTED]))}{', ...' * (len(labels) > _LISTED)}."


def _find(table: Table, header: str) -> list[int]:
    """The columns with a header, or the one at a position."""
    found = table.header.find(header)
    if not found and header.isascii() and header.isdigit() and len(header) < 8:
        return [int(header) - 1] if 0 < int(header) <= len(table.cells) else []
    return found


def series_keys(table: Table, options: ReadOptions, old: Layout) -> list[int]:
    """The columns that name the series of a long panel."""
    header = options.series or (None if options.wide or options.name else old.series)
    if table.header.series and not (
        options.series and not same_header(table.header.series_label, options.series)
    ):
        return []
    if header:
        parts = (
            [_find(table, header)]
            if _find(table, header)
            else [_find(table, p.strip()) for p in header.split(",")]
        )
        if all(len(found) == 1 and found != [table.date] for found in parts):
            return [found[0] for found in parts]
        if options.series or not old.wide:
            raise InputError(
                f"{table.grid.source} has no single column {shown(header)} to name the series. {list_headers(table)}",
                "Pass --series HEADER, --wide NAME or --as SERIES.",
            )
    if options.wide or options.name or (old.wide and not old.columns):
        return []
    named = [
        at
        for at, label in enumerate(table.header.labels)
        if words.word(label) in words.SERIES and at != table.date
    ]
    named = [
        at
        for at in named
        if not any(
            "." in cell and cell[-1].isdigit() and cell[0] in "-0123456789" for cell in table.cells[at]
        )
    ]
    named = [
        at
        for at in named
        if words.word(table.header.labels[at]) in words.TICKER
        or not all(cell.isdigit() or not cell for cell in table.cells[at])
    ]
    varied = [at for at in named if len(set(table.coded(at).labels) - {""}) > 1]
    if len(varied) > 1 and len({len(table.coded(at).labels) for at in varied}) > 1:
        return []
    return (varied or (named if old.panel else []))[:1]


def row_series(table: Table, keys: Sequence[int]) -> Coded:
    """Each row's series. The cells of several columns are joined with commas."""
    series = table.coded(keys[0])
    for key in keys[1:]:
        more = table.coded(key)
        pairs, codes = np.unique(
            series.codes.astype(np.int64) * len(more.labels) + more.codes, return_inverse=True
        )
        firsts, seconds = np.divmod(pairs, len(more.labels))
        labels = [f"{series.labels[a]},{more.labels[b]}" for a, b in zip(firsts, seconds, strict=True)]
        series = Coded(labels, codes.astype(np.int32))
    return series


def _reason_to_skip(column: Column) -> str | None:
    """Why a column that nobody asked for is not data."""
    table = column.table
    label, cells = table.header.labels[column.at], table.cells[column.at]
    if not column.is_numeric:
        return "text" if column.text else "no values"
    if all(cell.isdigit() for cell in cells):
        unnamed = (
            not label or label.startswith("Unnamed: ") or words.word(label) in ("index", "no", "row", "")
        )
        if column.at < table.date and unnamed and len(set(cells)) == len(cells):
            return "row numbers"
        dated = not words.TIME.isdisjoint(words.tokens(label)) and all(map(readings, cells))
        if dated or (words.word(label) in words.TIME and len(table.cells) > 2):
            return "part of a date"
    return None


def _data_columns(
    table: Table, column: Callable[[int], Column], used: set[int], account: Account
) -> list[int]:
    kept = []
    for at in range(len(table.cells)):
        if at in used:
            continue
        if (why := _reason_to_skip(column(at))) is None:
            kept.append(at)
        elif table.across:
            account.skip(f"{table.grid.source}, line {table.across[at]}", why)
        elif table.header.labels[at] or why != "no values":
            account.skip(f"{table.grid.source}, column {column(at).describe()}", why)
    return kept


def _named(
    table: Table, wanted: Mapping[str, str | int], asked: bool, old: Layout, chosen: Selection
) -> None:
    """Finds the columns that were asked for or remembered. None ever stands in for another."""
    labels, series = table.header.labels, table.header.series
    for name, header in wanted.items():
        if isinstance(header, int):
            fits = old.width == len(table.cells) and header <= len(labels)
            unlabelled = fits and (not labels[header - 1] or labels.count(labels[header - 1]) > 1)
            found = [header - 1] if unlabelled else []
        else:
            found = _find(table, header) if asked else table.header.find(header)
        found = [at for at in found if at != table.date and at not in chosen.keys]
        if (
            len(found) > 1
            and not asked
            and labels.count(labels[found[0]]) > 1
            and set(wanted.values()) >= {at + 1 for at in found[1:]}
        ):
            found = found[:1]
        if len(found) > 1 and (series is None or len({series[at] for at in found}) < len(found)):
            raise InputError(
                f"{table.grid.source} has {len(found)} columns headed {shown(str(header))}.",
                f"Choose one by its position, as in --column {name}={found[0] + 1}.",
            )
        if not found:
            chosen.absent[name] = header
            continue
        chosen.columns[name] = found
        positional = isinstance(header, int) or not table.header.find(header)
        chosen.headers[name] = labels[found[0]] if positional else str(header)


def _unnamed(table: Table, columns: Sequence[int], taken: set[str], chosen: Selection) -> None:
    """Names the columns that nobody chose after their headers."""
    labels, series = table.header.labels, table.header.series
    groups: dict[str | int, list[int]] = {}
    for at in columns:
        groups.setdefault(labels[at] if series else at, []).append(at)
    if len(groups) > MAX_COLUMNS:
        raise InputError(
            f"{table.grid.source} has {len(groups):,} columns of numbers, and the limit is {MAX_COLUMNS:,}.",
            "Pass --wide NAME if each is a series, or choose some with --column.",
        )
    for found in groups.values():
        label = labels[found[0]]
        name = "" if label == "0" else column_name(label)
        name = name or ("value" if len(groups) == 1 else f"column_{found[0] + 1}")
        while name in taken:
            name = f"{name[:50]}_{found[0] + 1}" if len(name) < 50 else f"column_{found[0] + 1}_{len(taken)}"
        taken.add(name)
        chosen.columns[name], chosen.headers[name] = found, label


def _wide_name(table: Table, options: ReadOptions, old: Layout, chosen: Selection) -> str | None:
    header = table.header
    if options.wide or options.columns or options.name or chosen.keys:
        return options.wide
    labelled = header.series and any(
        header.labels[at] for at in range(len(header.labels)) if at != table.date
    )
    if labelled and (old.columns or not old.wide):
        return None
    if len(old.wide) > 1 or (old.wide and old.columns.keys() - set(old.wide)):
        raise InputError(
            f"{table.grid.source} could hold any of the columns {', '.join({**dict.fromkeys(old.wide), **old.columns})}.",
            "Say which with --wide NAME.",
        )
    return old.wide[0] if old.wide else "value" if header.series else None


def select(
    table: Table,
    column: Callable[[int], Column],
    options: ReadOptions,
    old: Layout,
    new: Layout,
    account: Account,
) -> Selection:
    """Chooses the columns, and writes into `new` what a later file must match."""
    header, source = table.header, table.grid.source
    chosen = Selection(series=header.series, keys=series_keys(table, options, old))
    used = {table.date, *chosen.keys}
    if chosen.keys:
        chosen.series = None
        new.series = ",".join(header.labels[at] or str(at + 1) for at in chosen.keys)
    elif header.series and table.across:
        new.series = header.series_label
    if wide := _wide_name(table, options, old, chosen):
        if chosen.keys:
            raise InputError(
                f"{source} names its series in a column, so --wide does not apply.", "Use --column."
            )
        chosen.series = header.series or header.labels
        chosen.columns[wide] = _data_columns(table, column, used, account)
        if header.series and len({header.labels[at] for at in chosen.columns[wide]}) > 1:
            raise InputError(
                f"{source} has several columns for each series. {list_headers(table)}", "Use --column."
            )
        chosen.headers[wide] = "one column for each series"
        new.wide = list(dict.fromkeys([*new.wide, wide]))
    else:
        _choose_by_header(table, column, options, old, new, chosen, account)
    if len(table.cells) > MAX_SERIES + MAX_COLUMNS and chosen.series:
        if len(set(chosen.series)) > MAX_SERIES:
            raise InputError(f"{source} has over {MAX_SERIES:,} series, which is the limit.")
    if not any(chosen.columns.values()) and not chosen.absent:
        raise InputError(
            f"{source} has no column of numbers. {list_headers(table)}", "Name one with --column."
        )
    return chosen


def _choose_by_header(
    table: Table,
    column: Callable[[int], Column],
    options: ReadOptions,
    old: Layout,
    new: Layout,
    chosen: Selection,
    account: Account,
) -> None:
    header, source = table.header, table.grid.source
    if not options.columns and len(set(old.columns.values())) < len(old.columns):
        raise InputError(
            f"Several of this dataset's columns were read from one header, so {source} could be any of them.",
            "Say which with --column NAME=HEADER.",
        )
    _named(table, options.columns or old.columns, bool(options.columns), old, chosen)
    used = {table.date, *chosen.keys, *(at for found in chosen.columns.values() for at in found)}
    if not options.columns and (old.every_column or not old.columns) and not chosen.absent:
        rest = _data_columns(table, column, used, account)
        _unnamed(table, rest, set(old.columns), chosen)
        if old.columns and rest:
            added = [name for name in chosen.columns if name not in old.columns]
            account.note(f"{source} adds to the dataset's columns: {', '.join(added[:_LISTED])}.")
        new.every_column = True
    if unread := [name for name in old.columns if options.columns and name not in options.columns]:
        account.note(f"Only what --column names was read, and so not {', '.join(unread[:_LISTED])}.")
    for name, found in chosen.columns.items():
        if name in old.columns and not options.columns:
            continue
        label = chosen.headers[name]
        if label and header.find(label) == found or (label and header.series):
            new.columns[name] = label
        else:
            new.columns[name], new.width = found[0] + 1, len(table.cells)
    for name, found in chosen.columns.items():
        chosen.headers[name] = chosen.headers[name] or f"column {found[0] + 1}"
