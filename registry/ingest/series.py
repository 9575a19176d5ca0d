"""Which series each row belongs to, in a long panel and in a wide one."""

from collections.abc import Mapping, Sequence

import numpy as np

from registry.data.panel import MAX_CELLS, Floats
from registry.errors import InputError
from registry.ingest import words
from registry.ingest.grid import Coded, encode
from registry.ingest.headers import same_header
from registry.ingest.layout import MAX_HEADER, Layout
from registry.ingest.numbers import is_number
from registry.ingest.options import ReadOptions, shown
from registry.ingest.table import Table


def _evident_key(table: Table, at: int, panel: bool) -> bool:
    """Whether a column names the series without anyone saying so."""
    label = words.word(table.header.labels[at])
    if at == table.date or label not in words.SERIES:
        return False
    cells = set(table.coded(at).labels) - {""}
    numbers = [cell for cell in cells if is_number(cell)]
    if not all(number.isdigit() for number in numbers):
        return False
    if label in words.TICKER or (label == "series" and not numbers):
        return len(cells) > 1 or (panel and bool(cells))
    return len(cells) > 1 and len(table.coded(table.date).labels) < table.size


def series_keys(table: Table, options: ReadOptions, old: Layout) -> list[int]:
    """The columns that name the series of a long panel. Empty for any other table."""
    row = table.header.series
    if row and (not options.series or same_header(row[table.date], options.series)):
        return []
    if not options.series and (options.wide or options.name):
        return []
    if header := options.series or old.series:
        whole = table.find(header)
        parts = [whole] if whole else [table.find(part.strip()) for part in header.split(",")]
        if all(len(found) == 1 and found != [table.date] for found in parts):
            return [found[0] for found in parts]
        if options.series or not old.wide:
            raise InputError(
                f"{table.grid.source} has no single column {shown(header)} to name the series. "
                f"{table.list_headers()}",
                "Pass --series HEADER, --wide NAME or --as SERIES.",
            )
    if old.wide:
        return []
    return next(([at] for at in range(len(table.cells)) if _evident_key(table, at, bool(old.panel))), [])


def sole_ticker(table: Table) -> str | None:
    """The ticker, where every row repeats the same one."""
    for at, label in enumerate(table.header.labels[: len(table.cells)]):
        if words.word(label) in words.TICKER and len(cells := set(table.coded(at).labels) - {""}) == 1:
            return cells.pop()[:MAX_HEADER]
    return None


def row_series(table: Table, keys: Sequence[int]) -> Coded:
    """Each row's series. The cells of several columns are joined with commas."""
    series = table.coded(keys[0])
    for key in keys[1:]:
        more = table.coded(key)
        combined = series.codes.astype(np.int64) * len(more.labels) + more.codes
        pairs, codes = np.unique(combined, return_inverse=True)
        firsts, seconds = np.divmod(pairs, len(more.labels))
        labels = [f"{series.labels[a]},{more.labels[b]}" for a, b in zip(firsts, seconds, strict=True)]
        series = Coded(labels, codes.astype(np.int32))
    return series


def stack_series(
    table: Table, names: Sequence[str], columns: Mapping[str, list[int]], values: Mapping[int, Floats]
) -> tuple[Coded, dict[str, Floats]]:
    """Puts the series of a wide table one below the other. `names` gives each column's series."""
    slots: dict[tuple[str, int], int] = {}
    placed: dict[str, dict[int, int]] = {name: {} for name in columns}
    for name, found in columns.items():
        # A repeated series gets rows of its own, to be compared like any other repeat.
        seen: dict[str, int] = {}
        for at in found:
            seen[names[at]] = seen.get(names[at], 0) + 1
            placed[name][at] = slots.setdefault((names[at], seen[names[at]]), len(slots))
    if len(slots) * table.size * len(placed) > MAX_CELLS:
        raise InputError(f"{table.grid.source} has over {MAX_CELLS:,} cells, which is the limit.")
    stacked = {}
    for name, places in placed.items():
        rows = np.full((len(slots), table.size), np.nan)
        for at, slot in places.items():
            rows[slot] = values[at]
        stacked[name] = rows.ravel()
    series = encode([name for name, _ in slots])
    return Coded(series.labels, np.repeat(series.codes, table.size)), stacked
