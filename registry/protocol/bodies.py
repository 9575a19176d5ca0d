"""The kinds of entry, and the shape that each one's leaf and body must have.

A body is checked against this table once, so the rest of the protocol can index it without looking.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from registry.data.periods import FREQUENCIES
from registry.errors import VerificationError
from registry.ledger.entries import Body, Entry

Shape = Callable[[Any], bool]

FEATURES: frozenset[str] = frozenset()  # what a leaf may name in `needs`
SCORING = 1  # the version of the scoring rules that a freeze names
MAX_TEXT = 10_000
LAST_MOMENT = 32_503_680_000  # the year 3000

ATTEMPTS = ("fit", "freeze", "evaluate", "grid", "export")
VIEWS = ("report", "compare", "publish")
PARTS = ("in_sample", "holdout", "later")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def is_name(value: Any) -> bool:
    return type(value) is str and bool(_NAME.fullmatch(value))


def is_text(value: Any) -> bool:
    return type(value) is str and len(value) <= MAX_TEXT and (value.isascii() or _is_unicode(value))


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value <= 2**53


def is_moment(value: Any) -> bool:
    return type(value) is int and 0 <= value < LAST_MOMENT


def is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 1e22)


def is_flag(value: Any) -> bool:
    return type(value) is bool


def is_object(value: Any) -> bool:
    return type(value) is dict


def optional(shape: Shape) -> Shape:
    return lambda value: value is None or shape(value)


def one_of(*choices: str) -> Shape:
    return lambda value: value in choices


def list_of(shape: Shape) -> Shape:
    return lambda value: type(value) is list and all(map(shape, value))


def table_of(shape: Shape) -> Shape:
    return lambda value: type(value) is dict and all(map(shape, value.values()))


def misfit(value: Mapping[str, Any], shapes: Mapping[str, Shape]) -> str | None:
    """The first field that is absent or has the wrong shape."""
    for field, shape in shapes.items():
        if field not in value or not shape(value[field]):
            return field
    return None


def fields(**shapes: Shape) -> Shape:
    return lambda value: type(value) is dict and misfit(value, shapes) is None


class Kind(NamedTuple):
    experiment: bool | None  # whether the leaf names one; None if it may
    datasets: int
    shapes: Mapping[str, Shape]


def _kind(experiment: bool | None, datasets: int, /, **shapes: Shape) -> Kind:
    return Kind(experiment, datasets, {"time": is_moment, "blobs": table_of(is_text), **shapes})


_maybe_text = optional(is_text)
_FITTED = _kind(
    True,
    1,
    draft=is_count,
    scoring=is_count,
    first=is_text,
    cut=is_text,
    last=is_text,
    anchor=is_text,
    lead=is_count,
    periods_per_year=is_number,
    scales=table_of(optional(is_number)),
)
KINDS: Mapping[str, Kind] = {
    "init": _kind(False, 0, origin=is_text, key=is_text),
    "settings": _kind(False, 0),
    "rotate": _kind(False, 0, key=is_text, signatures=list_of(is_text)),
    "restore": _kind(False, 0, reason=is_text, size=is_count, root=is_text),
    "stamp": _kind(
        False,
        0,
        size=is_count,
        tokens=list_of(fields(time=is_moment, by=is_moment, authority=is_text, root=_maybe_text)),
        cosignatures=list_of(is_text),
    ),
    "dataset": _kind(
        False, 1, name=is_name, frequency=one_of(*FREQUENCIES), close=_maybe_text, aggregate=_maybe_text
    ),
    "layout": _kind(False, 1, layout=is_object),
    "append": _kind(
        False,
        1,
        new_series=list_of(is_text),
        columns=list_of(is_text),
        first=is_text,
        last=is_text,
        weekends=is_flag,
        added=is_count,
        revised=is_count,
        source=_maybe_text,
        reason=_maybe_text,
    ),
    "link": _kind(False, 2),
    "read": _kind(
        None,
        1,
        purpose=one_of(*ATTEMPTS, *VIEWS),
        first=is_text,
        last=is_text,
        later=is_flag,
        refused=_maybe_text,
        reason=_maybe_text,
        trials=is_count,
        dataset_trials=is_count,
    ),
    "draft": _kind(True, 1, terms=is_object, cut=_maybe_text),
    "fit": _FITTED,
    "freeze": _FITTED,
    "calls": _kind(True, 0, fit=is_count, part=one_of(*PARTS), through=is_count, width=is_count),
    "call": _kind(True, 0, period=is_text),
    "grid": _kind(True, 0),
    "refusal": _kind(True, 0, request=one_of("edit", "call", "publish"), detail=is_text),
    "note": _kind(True, 0, text=is_text),
    "withdraw": _kind(True, 0, reason=is_text),
}


def is_understood(entry: Entry) -> bool:
    return entry.kind in KINDS and FEATURES.issuperset(entry.needs)


def check_leaf(entry: Entry) -> None:
    """Raises unless a leaf names what its kind must. A read that named no dataset would never be opened."""
    kind = KINDS[entry.kind]
    if (
        not len(entry.datasets) == len(set(entry.datasets)) == kind.datasets
        or kind.experiment == (entry.experiment is None)
        or (entry.supersedes is not None and entry.kind not in ("draft", "fit", "freeze"))
    ):
        raise VerificationError(
            f"The leaf of {entry} does not name the experiment and datasets that it must."
        )


def check_body(entry: Entry, body: Body) -> None:
    if field := misfit(body, KINDS[entry.kind].shapes):
        raise VerificationError(f"The field {field!r} of {entry} is missing or malformed.")
