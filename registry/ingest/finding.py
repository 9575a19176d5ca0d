"""Finds the tables in a file, however they are arranged, and picks the one that is meant."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from registry.errors import InputError
from registry.ingest import datecolumn, reshape
from registry.ingest.account import Account
from registry.ingest.cutting import cut
from registry.ingest.grid import Grid
from registry.ingest.layout import Layout
from registry.ingest.options import ReadOptions, shown
from registry.ingest.spacing import is_finer
from registry.ingest.table import Table
from registry.ingest.text import split_lone_column

_LISTED = 6


def _asked(options: ReadOptions, old: Layout) -> list[str]:
    return [header for header in options.asked or old.columns.values() if isinstance(header, str)]


def find_tables(grid: Grid, options: ReadOptions, old: Layout, account: Account) -> list[Table]:
    series, wanted = options.series or old.series, options.date or old.date
    found = datecolumn.candidates(grid, wanted)
    if not grid.blocks and not options.date:
        dated = found and found[0].spelled and found[0].sure and found[0].grain != "yearly"
        finer, asked = old.frequency in ("monthly", "quarterly"), _asked(options, old)
        if not dated and (
            joined := reshape.join_date_parts(grid, finer) or reshape.unfold_years(grid, asked)
        ):
            grid, found = joined, datecolumn.candidates(joined, None)
        elif (
            top := reshape.find_periods_across(grid, next(iter(found), None), bool(old.across))
        ) is not None:
            turned, skipped, lines = reshape.transpose(grid, top)
            account.skip_lines(grid, skipped)
            unfolded = reshape.unfold_years(turned, asked)
            return cut(unfolded, 0, series) if unfolded else cut(turned, 0, series, lines)
    if not found:
        return []
    chosen = bool(options.date and options.asked) or bool(old.date and old.columns and not old.table)
    if starts := datecolumn.side_by_side(grid, found, chosen):
        if grid.blocks:
            raise InputError(
                f"{grid.source} has tables side by side, and is too large for that.", "Split it."
            )
        sides = [
            replace(
                grid,
                rows=[cells[first:end] for cells in grid.rows],
                source=f"{grid.source}, from column {first + 1}",
            )
            for first, end in zip(starts, [*starts[1:], None], strict=True)
        ]
        return [table for side in sides for table in find_tables(side, options, old, account)]
    date = datecolumn.choose(grid, found, options.date, old.date)
    return [] if date is None else cut(grid, date, series)


def _no_table(source: str, grids: Sequence[Grid], options: ReadOptions) -> InputError:
    if options.date:
        return InputError(f"{source} has no column of dates named {shown(options.date)}.", "Check --date.")
    lines = [(grid, row) for grid in grids for row, cells in enumerate(grid.rows[:200]) if any(cells)]
    if len(lines) < 2:
        return InputError(f"{source} has no rows of data.", "It needs a date and a number on each row.")
    grid, row = lines[len(lines) // 2]
    return InputError(
        f"{source} has no rows with both a date and a number. For example, {grid.unit} {grid.lines[row]} "
        f"reads {shown((grid.separator or ', ').join(grid.rows[row]), 60)}.",
        "Write dates like 2024-03-15, 2024-W11, 2024-03, 2024-Q1 or 2024, or name their column with --date.",
    )


def _named_sheet(source: str, grids: Sequence[Grid], sheet: str) -> list[Grid]:
    names = [grid.sheet for grid in grids if grid.sheet is not None]
    for matches in (
        [grid for grid in grids if grid.sheet == sheet],
        [grid for grid in grids if grid.sheet and grid.sheet.strip().casefold() == sheet.strip().casefold()],
        [grid for number, grid in enumerate(grids, 1) if names and str(number) == sheet],
    ):
        if matches:
            return matches
    others = f"Its sheets are {', '.join(map(shown, names[:20]))}." if names else "Leave out --sheet."
    raise InputError(f"{source} has no sheet {shown(sheet)}.", others)


def _narrowed(tables: list[Table], keep: Callable[[Table], bool]) -> list[Table]:
    return [table for table in tables if keep(table)] or tables


def _pick(source: str, tables: list[Table], options: ReadOptions, old: Layout) -> Table:
    if options.table:
        if options.table > len(tables):
            raise InputError(
                f"{source} has no table {options.table}; it has {len(tables)}.", "Check --table."
            )
        return tables[options.table - 1]
    left = tables
    if frequency := options.frequency or old.frequency:
        if not (options.aggregate or old.aggregate):
            left = _narrowed(left, lambda table: frequency in table.grains)
        left = _narrowed(left, lambda table: any(not is_finer(frequency, grain) for grain in table.grains))
    left = _narrowed(left, lambda table: all(map(table.header.find, _asked(options, old))))
    if old.table and old.table[0] <= old.table[1] == len(tables):
        left = _narrowed(left, lambda table: table is tables[old.table[0] - 1])
    if len(left) == 1:
        return left[0]
    listed = "; ".join(
        f"{number}: {table.span().removeprefix(source).lstrip(', ')}"
        for number, table in enumerate(tables[:_LISTED], 1)
    )
    ways = ["--table N"]
    ways += ["--sheet NAME"] * (len({table.grid.sheet for table in left}) > 1)
    ways += ["--frequency"] * (len({frozenset(table.grains) for table in left}) > 1)
    raise InputError(
        f"{source} has {len(tables)} tables ({listed}{'; ...' * (len(tables) > _LISTED)}).",
        f"Choose one with {' or '.join(ways)}.",
    )


def choose_table(
    source: str, grids: list[Grid], options: ReadOptions, old: Layout, new: Layout, account: Account
) -> Table:
    """The one table that the options, the remembered layout or the file itself leave. Raises InputError."""
    searched = grids
    if options.sheet is not None:
        searched = _named_sheet(source, grids, options.sheet)
    elif old.sheet and not options.table:
        searched = [grid for grid in grids if grid.sheet == old.sheet] or grids
    tables = [
        table for grid in searched for table in find_tables(split_lone_column(grid), options, old, account)
    ]
    if not tables:
        raise _no_table(source, searched, options)
    table = _pick(source, tables, options, old)
    for grid in grids:
        if grid.sheet != table.grid.sheet:
            account.skip(grid.source, "not the sheet that was read")
    neighbours = [other for other in tables if other.grid.sheet == table.grid.sheet]
    for other in neighbours:
        if other.fault and other.grid is table.grid:
            raise other.fault
    lines = [skip for other in neighbours if other.grid is table.grid for skip in other.skipped]
    account.skip_lines(table.grid, lines)
    for other in neighbours:
        if other is not table:
            account.skip(other.span(), "another table")
            if other.grains == table.grains and not options.table and not old.table:
                account.note(f"{other.span()} is a table with other headers, and was not read.")
    if len(grids) > 1:
        new.sheet = table.grid.sheet
    if len(neighbours) > 1:
        new.table = [next(n for n, other in enumerate(neighbours, 1) if other is table), len(neighbours)]
    if table.across:
        new.across = True
    elif label := table.header.labels[table.date]:
        new.date = label
    return table
