"""What stops an append. No message quotes a logged value, since an append is not a read."""

import re
from collections.abc import Collection, Mapping, Sequence

from registry.data.changes import Changes
from registry.data.guards import absent_series, extreme_moves
from registry.data.panel import MAX_CELLS, MAX_COLUMNS, MAX_SERIES, UNNAMED, Observations, Panel
from registry.data.periods import Calendar
from registry.errors import InputError
from registry.protocol.events import counted
from registry.protocol.study import Study

_TICKER = re.compile(r"[A-Z^][A-Z0-9.=^-]{0,9}")


def _cell(calendar: Calendar, period: int, series: str, column: str) -> str:
    return f"{column}{f' of {series}' if series else ''} in {calendar.label(period)}"


def check_form(current: Panel | None, incoming: Observations) -> None:
    if current is not None and current.named != (incoming.names != UNNAMED):
        if current.named:
            raise InputError(
                "The dataset is a panel, but these values name no series.", "Name it with --as SERIES."
            )
        raise InputError(
            "The dataset has one series, but these values are a panel.", "Append them under a new name."
        )


def check_columns(current: Panel | None, incoming: Observations, *, chosen: bool) -> None:
    """A dataset begun with typed values has no layout to miss a column from. `chosen` is by an option."""
    if current is not None and not chosen and current.columns.keys().isdisjoint(incoming.columns):
        old, new = next(iter(current.columns)), next(iter(incoming.columns))
        raise InputError(
            f"The dataset has the column {old}, but this has only {', '.join(list(incoming.columns)[:6])}.",
            f"Say which is which, like --column {old}=HEADER, or add a column with --column {new}=HEADER.",
        )


def check_tickers(tickers: Sequence[str]) -> None:
    if len(tickers) > 1:
        raise InputError(
            f"The rows of {tickers[-1][:40]!r} would join those of {tickers[0][:40]!r}, as one series.",
            "Check the file; a panel needs a new dataset and --series HEADER. If the ticker was renamed, "
            "add --reason TEXT.",
        )


def panel_notes(current: Panel | None, incoming: Observations, headers: Mapping[str, str]) -> list[str]:
    """Whether columns are fields or series is fixed by the first append, and only the user can know."""
    tickers = all(_TICKER.fullmatch(header) and header != "CLOSE" for header in headers.values())
    if current is not None or incoming.names != UNNAMED or len(headers) < 3 or not tickers:
        return []
    return [
        "The headers look like tickers, but each is read as a column of one series. To rank them or hold them "
        "in a portfolio, append the file with --wide close, to a dataset that does not exist yet."
    ]


def overlap_notes(current: Panel | None, changes: Changes, headers: Mapping[str, str]) -> list[str]:
    """Adjusted prices change all the way back, and only an overlap shows that."""
    adjusted = [header for header in headers.values() if "adj" in header.lower()]
    if current is None or not adjusted or changes.unchanged or changes.revised or changes.rescaled:
        return []
    return [
        f"{adjusted[0]!r} looks adjusted, and no row overlaps the log, so a split or dividend would leave a "
        "false jump. Append the whole history."
    ]


def check_size(periods: int, series: int, columns: int) -> None:
    if series > MAX_SERIES or columns > MAX_COLUMNS or periods * series * columns > MAX_CELLS:
        raise InputError(
            f"The dataset would have {periods:,} periods of {series:,} series and {columns:,} columns. The limits "
            f"are {MAX_SERIES:,} series, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.",
            "Choose fewer columns with --column, or split the dataset.",
        )


def check_changes(changes: Changes, calendar: Calendar, *, revise: bool, rescale: bool) -> None:
    if changes.revised and not revise:
        where = "; ".join(
            _cell(calendar, each.period, each.series, each.column) for each in changes.examples[:3]
        )
        raise InputError(
            f"{counted(changes.revised, 'value')} would change what is logged ({where}).",
            "If the source revised them, add --revise. The old values stay in the log, and no call changes.",
        )
    if changes.factors and not (revise or rescale):
        column, by_series = next(iter(changes.factors.items()))
        series = next(iter(by_series))
        raise InputError(
            f"Every overlapping value of {column}{f' of {series}' if series else ''} differs from the log by one "
            "factor, as after a split or a dividend.",
            "Add --rescale to bring the earlier values to the new scale.",
        )


def _used(studies: Sequence[Study]) -> dict[str, Collection[str] | None]:
    """The series of each column that running experiments need; None for all."""
    used: dict[str, set[str] | None] = {}
    for study in studies:
        terms, rule = study.terms, study.methodology.node
        named = None
        if terms.listed:
            nodes = [*terms.expressions.values(), *([rule] if rule else [])]
            picked = [name for node in nodes for column in node.find("column") for name in column.names[1:]]
            named = {*terms.listed, *picked, *filter(None, [terms.benchmark])}
        for column in study.methodology.columns:
            before = used.get(column, set())
            used[column] = None if named is None or before is None else before | named
    return dict(used)


def check_surprises(
    current: Panel | None, changes: Changes, calendar: Calendar, running: Sequence[Study]
) -> None:
    """What a reason can excuse."""
    if moves := extreme_moves(current, changes):
        move = moves[0]
        raise InputError(
            f"{_cell(calendar, move.period, move.series, move.column)} moves over three times as far as that "
            f"series ever has{', and it is not the only one' * (len(moves) > 1)}.",
            "Look for a slipped decimal point or other units. If it is right, add --reason TEXT.",
        )
    if current is not None and current.named and (absent := absent_series(current, changes, _used(running))):
        where = "; ".join(_cell(calendar, period, series, column) for period, column, series in absent[:3])
        raise InputError(
            f"{counted(len(absent), 'value')} that a frozen experiment uses would be missing ({where}).",
            "Give all of the period's files in one command. If a series has ended, add --reason TEXT.",
        )
