"""The `[validation]` and `[refit]` tables."""

import re
from dataclasses import dataclass
from typing import Any

from registry.errors import InputError
from registry.rules.fields import Fields

MAX_FOLDS = 30_000
MAX_PERIODS = 1_000_000
_KEYS = {
    "kfold": ("folds",),
    "leave_one_out": (),
    "walk_forward": ("train", "test", "rolling"),
    "split": ("train",),
}
_PERCENTAGE = re.compile(r"(\d{1,3}(?:\.\d{1,6})?) ?%", re.ASCII)


def share(text: object) -> float | None:
    """A percentage such as "70%" as a fraction, or None if it is not written as one."""
    match = _PERCENTAGE.fullmatch(text.strip()) if isinstance(text, str) else None
    return float(match[1]) / 100 if match else None


@dataclass(frozen=True)
class Validation:
    scheme: str
    folds: int | None = None
    train: int | str | None = None  # periods, or a percentage as written
    test: int | None = None
    rolling: bool = False

    def encode(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("scheme", *_KEYS[self.scheme])}

    @classmethod
    def decode(cls, table: object) -> "Validation":
        fields = Fields(table, ("scheme", "folds", "train", "test", "rolling"), "validation")
        scheme = fields.choice("scheme", _KEYS)
        for key in ("folds", "train", "test", "rolling"):
            if key in fields and key not in _KEYS[scheme]:
                raise InputError(f"`validation.{key}` does not apply to the scheme {scheme!r}.", "Remove it.")
        if scheme == "kfold":
            return cls(scheme, folds=fields.whole("folds", 2, MAX_FOLDS, 5))
        if scheme == "leave_one_out":
            return cls(scheme)
        train = fields.get("train")
        if not (0 < (share(train) or 0) < 1 or (type(train) is int and 1 <= train <= MAX_PERIODS)):
            raise fields.wrong("train", 'a number of periods, or a percentage such as "70%"')
        test = fields.whole("test", 1, MAX_PERIODS) if scheme == "walk_forward" else None
        return cls(scheme, train=train, test=test, rolling=fields.flag("rolling"))


@dataclass(frozen=True)
class Refit:
    every: int
    window: int | None = None  # outcome periods; None expands

    def encode(self) -> dict[str, Any]:
        return {"every": self.every, "window": self.window}

    @classmethod
    def decode(cls, table: object) -> "Refit":
        fields = Fields(table, ("every", "window"), "refit")
        window = fields.whole("window", 1, MAX_PERIODS) if "window" in fields else None
        return cls(fields.whole("every", 1, MAX_PERIODS), window)
