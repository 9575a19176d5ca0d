"""What a user can say about a file, and the checks on names and typed numbers. Imports nothing heavy."""

import keyword
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal, get_args

from registry.data.periods import FREQUENCIES, Frequency
from registry.errors import InputError

Aggregate = Literal["last", "mean", "sum"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal["point", "comma"]
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
DECIMALS: tuple[Decimal, ...] = get_args(Decimal)

RESERVED = ("period", "series")
MAX_COLUMN_NAME = 64
MAX_SERIES_NAME = 100

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TYPED = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class ReadOptions:
    """Each field is an option of `append`; `name` is `--as`. Raises InputError for an impossible value.

    `headers` are more columns to read, each under the name that it would get unasked.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    frequency: Frequency | None = None
    series: str | None = None
    wide: str | None = None
    aggregate: Aggregate | None = None
    date: str | None = None
    date_order: DateOrder | None = None
    decimal: Decimal | None = None
    sheet: str | None = None
    table: int | None = None
    timezone: str | None = None
    missing: tuple[str, ...] = ()
    name: str | None = None
    headers: tuple[str, ...] = ()

    @property
    def asked(self) -> tuple[str, ...]:
        """The headers and positions of all columns that were chosen."""
        return (*self.columns.values(), *self.headers)

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", {name: str(at) for name, at in (self.columns or {}).items()})
        headers = (self.headers,) if isinstance(self.headers, str) else self.headers or ()
        object.__setattr__(self, "headers", tuple(map(str, headers)))
        missing = (self.missing,) if isinstance(self.missing, str) else self.missing or ()
        object.__setattr__(self, "missing", tuple(str(mark).strip() for mark in missing))
        for option, value, choices in (
            ("--frequency", self.frequency, FREQUENCIES),
            ("--aggregate", self.aggregate, AGGREGATES),
            ("--date-order", self.date_order, DATE_ORDERS),
            ("--decimal", self.decimal, DECIMALS),
        ):
            if value is not None and value not in choices:
                raise InputError(f"{option} cannot be {value!r}.", f"Choose from {', '.join(choices)}.")
        if len(self.missing) > 100 or any(len(mark) > 100 for mark in self.missing):
            raise InputError("--missing takes up to 100 marks of up to 100 characters.")
        for name in self.columns:
            check_column_name(name)
        if self.wide is not None:
            check_column_name(self.wide)
        if self.name is not None:
            check_series_name(self.name)
        if self.timezone is not None:
            parse_zone(self.timezone)
        if self.table is not None and (not isinstance(self.table, int) or self.table < 1):
            raise InputError(f"--table cannot be {self.table!r}.", "Tables are numbered from 1.")
        if self.name is not None and (self.series or self.wide):
            raise InputError("--as names one series, so it cannot go with --series or --wide.")
        if self.wide and self.asked:
            raise InputError("--wide reads every column as a series, so it cannot go with --column.")


def shown(text: str, limit: int = 40) -> str:
    """A user's text, quoted, shortened and with its control characters escaped, for a message."""
    return repr(str(text) if len(text) <= limit else text[: limit - 3] + "...")


def check_column_name(name: str) -> None:
    """Raises InputError unless a rule could use this name."""
    if not _NAME.fullmatch(name) or len(name) > MAX_COLUMN_NAME:
        raise InputError(
            f"{shown(name)} cannot name a column.",
            f"Use up to {MAX_COLUMN_NAME} letters, digits and underscores, and start with no digit.",
        )
    if keyword.iskeyword(name) or name.lower() in RESERVED:
        raise InputError(f"{name!r} is a reserved word, so it cannot name a column.", f"Try {name}_value.")


def check_series_name(name: str) -> None:
    """Raises InputError unless this is printable text of a permitted length."""
    if not name or name != name.strip() or not name.isprintable() or len(name) > MAX_SERIES_NAME:
        raise InputError(
            f"{shown(name)} cannot name a series.",
            f"Use 1 to {MAX_SERIES_NAME} printable characters, with no space at either end.",
        )


def parse_typed_number(text: str) -> float:
    """Reads a finite number that has a decimal point and no other mark. Raises InputError."""
    plain = text.strip().replace("\N{MINUS SIGN}", "-")
    if not _TYPED.fullmatch(plain) or not math.isfinite(value := float(plain)):
        raise InputError(
            f"{shown(text)} is not a finite number.", "Write it like 1234.5, with no comma and no unit."
        )
    return value


def parse_zone(name: str) -> tzinfo:
    """Raises InputError unless this names a time zone."""
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"{shown(name)} is not a time zone.", "Write --timezone like Europe/Berlin or UTC."
        ) from None
