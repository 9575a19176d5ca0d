"""Typed access to a table that a user or a stranger wrote. Every error names the key."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Any, TypeGuard

from registry.errors import InputError

MAX_INTEGER = 2**53 - 1  # the largest that canonical JSON holds
MAX_TEXT = 10_000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A next step for a misspelt name: the nearest known one, or else some of them."""
    names = sorted(known)
    folded = {name.lower(): name for name in names}
    if close := difflib.get_close_matches(word[:64].lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Known: {', '.join(map(repr, names[:40])) or 'none'}{', ...' if len(names) > 40 else ''}."


def is_number(value: object) -> TypeGuard[int | float]:
    """Whether it is a finite number that survives being written as JSON."""
    if isinstance(value, float):
        return abs(value) < float("inf")
    return type(value) is int and abs(value) <= MAX_INTEGER


def is_text(value: object, longest: int = MAX_TEXT) -> TypeGuard[str]:
    return isinstance(value, str) and len(value) <= longest and not _SURROGATE.search(value)


class Fields:
    """The readers return None for a key that is absent or null."""

    def __init__(self, table: object, known: Collection[str], name: str = "") -> None:
        if not isinstance(table, Mapping):
            raise InputError(f"`{name or 'methodology'}` must be a table of keys and values.")
        self._prefix = f"{name}." if name else ""
        self._values: dict[str, Any] = {key: value for key, value in table.items() if value is not None}
        for key in self._values:
            if key not in known:
                raise InputError(
                    f"The key {self._prefix + str(key)[:64]!r} is unknown.",
                    suggestion(str(key), known)
                    + (" Keys of the whole methodology go above the first [table]." if name else ""),
                )

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def wrong(self, key: str, wanted: str) -> InputError:
        value = self.get(key)
        if value is None:
            return InputError(f"`{self._prefix}{key}` is missing.", f"Give {wanted}.")
        plain = is_number(value) or isinstance(value, str | bool | float)
        found = f", not {repr(value)[:60]}" if plain else ""
        return InputError(f"`{self._prefix}{key}` must be {wanted}{found}.")

    def text(self, key: str) -> str | None:
        value = self.get(key)
        if value is None or (is_text(value) and value.strip()):
            return value
        raise self.wrong(key, f"text in quotes, of 1 to {MAX_TEXT:,} characters")

    def name(self, key: str) -> str:
        value = self.get(key)
        if isinstance(value, str) and _NAME.fullmatch(value):
            return value
        raise self.wrong(
            key, "a name of up to 64 letters, digits and _ . - that starts with a letter or digit"
        )

    def expression(self, key: str) -> str | None:
        return repr(self.get(key)) if is_number(self.get(key)) else self.text(key)

    def period(self, key: str) -> str | None:
        """Text, a TOML date or a bare year."""
        value = self.get(key)
        return str(value) if type(value) is date or is_number(value) else self.text(key)

    def choice(self, key: str, choices: Collection[str]) -> str:
        value = self.get(key)
        if isinstance(value, str) and value in choices:
            return value
        raise self.wrong(key, f"one of {', '.join(choices)}")

    def flag(self, key: str) -> bool:
        if key in self and not isinstance(self.get(key), bool):
            raise self.wrong(key, "true or false")
        return bool(self.get(key))

    def whole(self, key: str, least: int, most: int, default: int | None = None) -> int:
        """The key is required unless there is a default."""
        value = self._values.get(key, default)
        if type(value) is int and least <= value <= most:
            return value
        raise self.wrong(key, f"a whole number from {least} to {most:,}")

    def real(self, key: str, least: float, most: float, default: float | None = None) -> float:
        """The key is required unless there is a default."""
        value = self._values.get(key, default)
        if is_number(value) and least <= value <= most:
            return float(value)
        raise self.wrong(key, f"a number from {least:g} to {most:g}")

    def texts(self, key: str, most: int) -> tuple[str, ...] | None:
        value = self.get(key)
        if value is None:
            return None
        fits = isinstance(value, list | tuple) and len(value) <= most
        if fits and all(is_text(item, 1_000) and item for item in value) and len(set(value)) == len(value):
            return tuple(value)
        raise self.wrong(key, f"a list of up to {most:,} different names in quotes")
