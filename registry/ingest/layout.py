"""What a dataset remembers of how its files were read. It holds headers and conventions, never a value."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from registry.data.panel import MAX_COLUMNS
from registry.data.periods import FREQUENCIES, Frequency
from registry.errors import InputError
from registry.ingest.dates import STYLES
from registry.ingest.options import AGGREGATES, DECIMALS, Aggregate, Decimal, check_column_name, shown

MAX_HEADER = 1_000


@dataclass
class Layout:
    frequency: Frequency | None = None
    aggregate: Aggregate | None = None
    aggregated_from: Frequency | None = None
    weekends: bool | None = None  # whether daily rows fall on weekends too
    columns: dict[str, str | int] = field(default_factory=dict)  # a header, or a position from 1
    width: int | None = None  # of the table that those positions belong to
    every_column: bool | None = None  # nobody chose the columns, so a new one is welcome
    wide: list[str] = field(default_factory=list)
    series: str | None = None
    panel: bool | None = None
    ticker: str | None = None  # that the rows of a dataset of one series carried
    date: str | None = None
    date_style: str | None = None
    date_mark: str | None = None  # what divided day from month in the file that settled their order
    timezone: str | None = None
    decimal: Decimal | None = None
    separator: str | None = None  # of the file that settled the decimal mark
    missing: list[str] = field(default_factory=list)
    across: bool | None = None
    sheet: str | None = None
    table: list[int] = field(default_factory=list)  # which, and of how many

    def encode(self) -> dict[str, Any]:
        found = {key: value for key, value in asdict(self).items() if value not in (None, [], {})}
        return {"aggregate": None, **found}


def _text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_HEADER


def _count(value: object) -> bool:
    return type(value) is int and value > 0


def _flag(value: object) -> bool:
    return isinstance(value, bool)


def _texts(value: object) -> bool:
    return isinstance(value, list) and len(value) <= MAX_COLUMNS and all(map(_text, value))


def _columns(value: object) -> bool:
    if not isinstance(value, dict) or not _texts(list(value)):
        return False
    return all(_text(header) or _count(header) for header in value.values())


_VALID: dict[str, Callable[[Any], bool]] = {
    "frequency": FREQUENCIES.__contains__,
    "aggregate": AGGREGATES.__contains__,
    "aggregated_from": FREQUENCIES.__contains__,
    "weekends": _flag,
    "columns": _columns,
    "width": _count,
    "every_column": _flag,
    "wide": _texts,
    "series": _text,
    "panel": _flag,
    "ticker": _text,
    "date": _text,
    "date_style": STYLES.__contains__,
    "date_mark": _text,
    "timezone": _text,
    "decimal": DECIMALS.__contains__,
    "separator": _text,
    "missing": _texts,
    "across": _flag,
    "sheet": _text,
    "table": lambda value: isinstance(value, list) and len(value) == 2 and all(map(_count, value)),
}


def decode_layout(remembered: Mapping[str, Any] | None) -> Layout:
    """Checks every field, since a stranger's record may be the source. Unknown keys are ignored."""
    if remembered is None:
        return Layout()
    if not isinstance(remembered, Mapping):
        raise InputError("The dataset's remembered layout is not a table of settings.")
    found = {key: remembered[key] for key in _VALID if remembered.get(key) not in (None, [], {})}
    for key, value in found.items():
        if not _VALID[key](value):
            raise InputError(f"The dataset's remembered layout has an invalid {shown(key)}.")
    layout = Layout(**found)
    for name in (*layout.columns, *layout.wide):
        check_column_name(name)
    return layout
