"""Joins the rows of several sources. Repeats that agree collapse, and any that differ are refused."""

from collections.abc import Callable, Sequence

import numpy as np

from registry.data.panel import MAX_CELLS, MAX_COLUMNS, MAX_SERIES, Bools, Codes, Observations
from registry.errors import InputError
from registry.ingest import words
from registry.ingest.grid import join
from registry.ingest.options import shown
from registry.ingest.part import Part


def keep_rows(rows: Observations, wanted: Bools) -> Observations:
    columns = {name: values[wanted] for name, values in rows.columns.items()}
    return Observations(rows.periods[wanted], rows.series[wanted], rows.names, columns)


def without_unused_names(rows: Observations) -> Observations:
    used = np.zeros(len(rows.names), np.bool_)
    used[rows.series] = True
    if used.all() or not used.any():
        return rows
    names = tuple(name for name, kept in zip(rows.names, used.tolist(), strict=True) if kept)
    return Observations(rows.periods, (np.cumsum(used, dtype=np.int32) - 1)[rows.series], names, rows.columns)


def _advice(parts: Sequence[Part], one: tuple[Part, int], other: tuple[Part, int]) -> str:
    (part, first), (other_part, second) = one, other
    table = part.table
    if part is not other_part:
        return "Append files that disagree one at a time. If each is a series of its own, name it with --as."
    rows = part.row(first), part.row(second)
    if rows[0] == rows[1]:
        return "Give each series a header of its own."
    if part.dates[part.codes[first]] != part.dates[part.codes[second]]:
        return (
            "To combine a period's rows, start a dataset with --frequency and --aggregate last, mean or sum."
        )
    read = {table.date, *(at for found in part.selection.columns.values() for at in found)}
    for at, label in enumerate(table.header.labels):
        known = words.word(label) in words.SERIES | words.CODE
        if (at not in read or known) and label and len(set(table.coded(at).codes[list(rows)])) > 1:
            if words.OTHER_DATE.search(words.word(label)):
                return f"They differ in {shown(label)}: append one vintage at a time."
            keys = ",".join([*(table.header.labels[key] for key in part.selection.keys), label])
            return f"If {shown(label)} tells series apart, pass --series {shown(keys, 200)}."
    return "Remove the wrong one. If a column tells series apart, name it with --series."


def merge(
    parts: Sequence[Part], slots: Sequence[Codes], label: Callable[[int], str], dropped: int | None
) -> Observations:
    """One row for each slot and series. `slots` places each part's dates; the slot `dropped` is left out."""
    if dropped is not None:
        parts = [part.keep(slot[part.codes] != dropped) for part, slot in zip(parts, slots, strict=True)]
    names = list(dict.fromkeys(name for part in parts for name in part.columns))
    series = join([part.series for part in parts])
    if len(series.labels) > MAX_SERIES or len(names) > MAX_COLUMNS:
        raise InputError(f"The limits are {MAX_SERIES:,} series and {MAX_COLUMNS:,} columns in a dataset.")
    places = np.unique(np.concatenate(slots))
    if len(places) * len(series.labels) * len(names) > MAX_CELLS:
        raise InputError(
            f"{len(places):,} dates by {len(series.labels):,} series by {len(names):,} columns is more than "
            f"the limit of {MAX_CELLS:,} cells.",
            "Choose fewer columns with --column, or split the series among datasets.",
        )
    ranks = [
        np.searchsorted(places, slot).astype(np.int32)[part.codes]
        for part, slot in zip(parts, slots, strict=True)
    ]
    keys = np.concatenate(ranks) if len(parts) > 1 else ranks[0]
    periods = places[keys]
    keys *= len(series.labels)
    keys += series.codes
    columns = dict(parts[0].columns)
    if len(parts) > 1:
        for name in names:
            pieces = [p.columns[name] if name in p.columns else np.full(len(p.codes), np.nan) for p in parts]
            columns[name] = np.concatenate(pieces)
    seen = np.zeros(len(places) * len(series.labels), np.bool_)
    seen[keys] = True
    if np.count_nonzero(seen) == len(keys):
        return Observations(periods, series.codes, tuple(series.labels), columns)

    def origin(index: int) -> tuple[Part, int]:
        for part in parts:
            if index < len(part.codes):
                return part, index
            index -= len(part.codes)
        raise IndexError(index)

    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    merged = {}
    for name, values in columns.items():
        ordered = values[order]
        low, merged[name] = np.fmin.reduceat(ordered, starts), np.fmax.reduceat(ordered, starts)
        if (differ := low < merged[name]).any():
            group = np.flatnonzero(keys == keys[order[starts[differ.argmax()]]])
            first, *rest = group[~np.isnan(values[group])].tolist()
            second = next(index for index in rest if values[index] != values[first])
            pair = origin(first), origin(second)
            one, other = (part.table.where(part.row(index)) for part, index in pair)
            of = f" of {shown(whose)}" if (whose := series.labels[series.codes[first]]) else ""
            raise InputError(
                f"The date {label(int(periods[first]))} is repeated with different values{of} for {name}: "
                f"{float(values[first])!r} ({one}) and {float(values[second])!r} ({other}).",
                _advice(parts, *pair),
            )
    firsts = order[starts]
    return Observations(periods[firsts], series.codes[firsts], tuple(series.labels), merged)
