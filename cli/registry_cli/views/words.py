"""Figures, calls and stamps in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import registry
from registry_cli.screen import Cell

Document = Mapping[str, Any]

SEGMENTS = {
    "in_sample": "In sample",
    "holdout": "Historical out-of-sample",
    "interim": "Historical, arrived after the freeze",
    "self_dated": "Forward, by the owner's clock only",
    "prospective": "Prospective",
}
BRIEFLY = {
    "in_sample": "In sample",
    "holdout": "Holdout",
    "interim": "Interim",
    "self_dated": "Self-dated",
    "prospective": "Prospective",
}
LISTED = 12


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{number(count)} {noun if count == 1 else plural or noun + 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: object) -> str:
    """To four digits. An owner-reported figure may be anything at all."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)[:40]
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def exact(value: object) -> str:
    """A setting or a call, as it would be typed."""
    return (
        str(value).lower()
        if isinstance(value, bool)
        else f"{value:.10g}"
        if isinstance(value, float)
        else str(value)
    )


def headline(report: Document, value: object) -> str:
    return registry.figure(report, value) if isinstance(value, int | float) else number(value)


def listed(words: Sequence[str], total: int | None = None, most: int = LISTED) -> str:
    rest = (len(words) if total is None else total) - len(words[:most])
    return ", ".join(words[:most]) + f" and {rest:,} more" * bool(rest)


def span(first: str | None, last: str | None) -> str:
    return f"{first} to {last}" if first != last else first or "-"


def setting(parameters: Document) -> str:
    return ", ".join(f"{name} = {exact(value)}" for name, value in parameters.items())


def calendar(dataset: Document) -> str:
    """What the first append fixed."""
    aggregate = dataset["aggregate"] and f", the {dataset['aggregate']} of finer rows"
    return f"{dataset['frequency']}{aggregate or ''}, closing at {dataset['close'] or '24:00 UTC'}"


def call(kind: str, made: Document, most: int = LISTED) -> str:
    def word(value: float) -> str:
        return ("up" if value > 0 else "down") if kind == "direction" else exact(float(f"{value:.7g}"))

    value, window = made["value"], span(made["first"], made["last"])
    if not isinstance(value, Mapping):
        return f"{word(value)} for {window}"
    if kind == "ranking":
        return f"for {window}, from the top: {listed(list(value), most=most)}"
    parts = [f"{series}={word(each)}" for series, each in value.items() if each or kind != "position"]
    return f"for {window}: {listed(parts, most=most) or 'hold nothing'}"


def stamp(found: Document | None) -> Cell | None:
    if found is None:
        return None
    if found["offline"]:
        return "none, since this registry is offline"
    if found["owed"]:
        return "owed; time counts only from `registry stamp`", "caution"
    vouchers = [*found["by"], *(f"the witness {name}" for name in found["witnesses"])]
    return f"{found['time']}, by {' and '.join(vouchers)}" if vouchers else str(found["time"])
