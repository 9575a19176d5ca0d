"""Validation folds that keep training calls apart from what is tested.

Rows are periods, from 0. The call at origin t reads rows t - look_back to t, and its window is rows t + 1 to
t + horizon. A fold tests the calls whose windows lie in its test part, and trains on those whose look-back
and window do not touch that part; in a walk-forward or a split, on earlier calls only.
"""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from registry.data.panel import Ints
from registry.errors import InputError

SCHEMES = ("kfold", "leave_one_out", "walk_forward", "split")


class Fold(NamedTuple):
    first: int  # the test part's first and last rows
    last: int
    train: Ints  # indices into the origins
    test: Ints


class _Part(NamedTuple):
    first: int
    last: int
    since: int | None = None  # training windows lie between this row and the part; None: on both its sides


def folds(
    scheme: str,
    periods: int,
    origins: Ints,
    *,
    look_back: int,
    horizon: int,
    folds: int | None = None,
    train: float | None = None,
    test: int | None = None,
    rolling: bool = False,
) -> Iterator[Fold]:
    """The folds of `periods` rows, in order, for calls at ascending `origins`.

    `train` is a count of periods or a fraction of them, rounded down. A call whose window runs past the rows
    is in no fold, and a fold may have no call to test. Raises InputError at once, naming the key, for a bad
    size, a fold with nothing to train on, or folds that test nothing at all.
    """
    origins = origins[: np.searchsorted(origins, periods - horizon)]
    if scheme == "leave_one_out":
        parts = [_Part(origin + 1, origin + horizon) for origin in origins.tolist()]
    else:
        parts = _parts(scheme, periods, folds, train, test, rolling)
    return _purged(scheme, parts, origins, look_back, horizon)


def _parts(
    scheme: str, periods: int, folds: int | None, train: float | None, test: int | None, rolling: bool
) -> list[_Part]:
    if scheme == "kfold":
        count = _whole("folds", folds, 2)
        if count > periods:
            raise InputError(f"`folds` is {count}, but there are only {periods} periods.", "Use fewer folds.")
        size, longer = divmod(periods, count)
        firsts = [fold * size + min(fold, longer) for fold in range(count + 1)]
        return [_Part(firsts[fold], firsts[fold + 1] - 1) for fold in range(count)]
    if scheme == "split":
        return [_Part(_training_periods(train, periods), periods - 1, 0)]
    if scheme == "walk_forward":
        start, step = _training_periods(train, periods), _whole("test", test, 1)
        return [
            _Part(first, min(first + step, periods) - 1, first - start if rolling else 0)
            for first in range(start, periods, step)
        ]
    raise InputError(f"`scheme` is {scheme!r}.", f"Use one of {', '.join(SCHEMES)}.")


def _purged(scheme: str, parts: list[_Part], origins: Ints, look_back: int, horizon: int) -> Iterator[Fold]:
    # Origins ascend, so a fold is three runs of them: earlier training calls, tested calls and later ones.
    def calls_before(rows: list[int]) -> Ints:
        return np.searchsorted(origins, rows)

    earliest = calls_before([(part.since or 0) - 1 for part in parts])
    earlier_end = np.maximum(calls_before([part.first - horizon for part in parts]), earliest)
    tested = calls_before([part.first - 1 for part in parts])
    tested_end = np.maximum(calls_before([part.last - horizon + 1 for part in parts]), tested)
    later = calls_before([part.last + look_back + 1 for part in parts])
    later[[part.since is not None for part in parts]] = len(origins)

    untested, untrained = _ADVICE[scheme]
    if not (tested < tested_end).any():
        raise InputError(f"No test part holds a call's whole window (the horizon is {horizon}).", untested)
    for fold in np.flatnonzero((earliest == earlier_end) & (later == len(origins)))[:1]:
        raise InputError(
            f"Fold {fold + 1} has no call to train on, given a look-back of {look_back} and a horizon of "
            f"{horizon}.",
            untrained,
        )
    calls = np.arange(len(origins))
    return (
        Fold(
            part.first,
            part.last,
            np.concatenate([calls[earliest[fold] : earlier_end[fold]], calls[later[fold] :]]),
            calls[tested[fold] : tested_end[fold]].copy(),
        )
        for fold, part in enumerate(parts)
    )


_ADVICE = {  # where nothing is tested, and where a fold has nothing to train on
    "kfold": ("Lower `folds`.", "Raise `folds`, or use more periods."),
    "leave_one_out": ("This `scheme` needs more periods.", "This `scheme` needs more periods."),
    "walk_forward": ("Raise `test`, or lower `train`.", "Raise `train`."),
    "split": ("Lower `train`.", "Raise `train`."),
}


def _whole(key: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        found = "missing" if value is None else repr(value)
        raise InputError(f"`{key}` is {found}.", f"Give a whole number of at least {least}.")
    return int(value)


def _training_periods(train: object, periods: int) -> int:
    if isinstance(train, Real) and not isinstance(train, Integral) and 0 < float(train) < 1:
        count = math.floor(round(float(train) * periods, 6))  # 0.29 * 100 is just under 29
    else:
        count = _whole("train", train, 1)
    if not 0 < count < periods:
        raise InputError(
            f"`train` takes {count} of the {periods} periods.", "Leave some to train on and some to test."
        )
    return count


class _Splitter:
    """scikit-learn's `cv=` protocol. Each sample is one call, in time order, a period after the one before.

    Sizes count samples, and a test part reaches to the end of its last sample's window, so that no sample
    goes untested for straddling two parts.
    """

    look_back: int
    horizon: int
    _scheme = ""

    def _sample_parts(self, samples: int) -> list[_Part]:
        raise NotImplementedError

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """The training and test indices of each fold. Raises InputError for a size that does not fit."""
        look_back, horizon = _whole("look_back", self.look_back, 0), _whole("horizon", self.horizon, 1)
        samples = _samples(X)
        parts = [part._replace(last=part.last + horizon - 1) for part in self._sample_parts(samples)]
        origins = np.arange(samples) - 1  # so that sample i's window opens at row i
        return ((fold.train, fold.test) for fold in _purged(self._scheme, parts, origins, look_back, horizon))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return len(self._sample_parts(_samples(X)))


def _samples(X: Any) -> int:
    if X is None:
        raise InputError("The folds depend on the number of samples.", "Pass `X`.")
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


@dataclass(frozen=True)
class PurgedKFold(_Splitter):
    """`folds` consecutive test parts, each trained on the samples on both sides that do not touch it."""

    folds: int = 5
    _: KW_ONLY
    look_back: int = 0
    horizon: int = 1
    _scheme = "kfold"

    def _sample_parts(self, samples: int) -> list[_Part]:
        return _parts(self._scheme, samples, self.folds, None, None, False)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return _whole("folds", self.folds, 2)


@dataclass(frozen=True, kw_only=True)
class LeaveOneOut(_Splitter):
    """Tests each sample alone, training on those that do not touch its window."""

    look_back: int = 0
    horizon: int = 1
    _scheme = "leave_one_out"

    def _sample_parts(self, samples: int) -> list[_Part]:
        return [_Part(sample, sample) for sample in range(samples)]


@dataclass(frozen=True)
class WalkForward(_Splitter):
    """Tests `test` samples at a time after the first `train`, training on all before, or `rolling` along."""

    train: float
    test: int
    _: KW_ONLY
    rolling: bool = False
    look_back: int = 0
    horizon: int = 1
    _scheme = "walk_forward"

    def _sample_parts(self, samples: int) -> list[_Part]:
        return _parts(self._scheme, samples, None, self.train, self.test, self.rolling)


@dataclass(frozen=True)
class SingleSplit(_Splitter):
    """Trains on the first `train` samples, a count or a fraction, and tests the rest."""

    train: float
    _: KW_ONLY
    look_back: int = 0
    horizon: int = 1
    _scheme = "split"

    def _sample_parts(self, samples: int) -> list[_Part]:
        return _parts(self._scheme, samples, None, self.train, None, False)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1
