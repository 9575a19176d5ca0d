"""`new`: a first methodology. Names and dates shape it, and no value does, so it logs no read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from registry.data.panel import Ints
from registry.data.vintage import Vintage
from registry.errors import InputError, UnavailableError
from registry.protocol.bodies import is_name
from registry.protocol.catalogue import Catalogue, Dataset
from registry.protocol.observations import history_of, series_of
from registry.workflows.session import Session
from registry.workflows.templates import KINDS, Subject, methodology_text

_PREFERRED = (
    "adj_close",
    "adjusted_close",
    "adjclose",
    "close",
    "close_last",
    "price",
    "last",
    "level",
    "value",
)
_UNLIKELY = ("year", "quarter", "month", "day", "id", "open", "high", "low", "volume", "vol")
_LOOKBACKS = {
    "daily": (5, 20, 60, 120),
    "weekly": (4, 13, 26),
    "monthly": (3, 6, 12),
    "quarterly": (2, 4, 8),
    "yearly": (2, 3, 5),
}
_DEVELOPMENT = 0.7  # the share of the periods that come before the cut
_FEWEST = 3  # periods in a row: two for a call, and one for its outcome
_FEWEST_TO_CUT = 8
_TOP = 3


@dataclass(frozen=True)
class _Split:
    cut: str
    last: int  # the last development period
    run: int  # the most periods in a row before it


def _column(columns: list[str]) -> str:
    preferred = [each for name in _PREFERRED for each in columns if each.lower() == name]
    return next(iter(preferred or [each for each in columns if each.lower() not in _UNLIKELY] or columns))


def _presence(dataset: Dataset, column: str) -> tuple[Ints, Ints]:
    """The periods in which a column has values, and in how many series. No value leaves this function."""
    panel = Vintage(history_of(dataset, [column])).advance().panel()
    counts = np.count_nonzero(~np.isnan(panel.columns[column]), axis=1)
    return panel.periods[counts > 0], counts[counts > 0]


def _longest_run(periods: Ints, daily: bool) -> int:
    if daily:  # a day without a value is no period, so there are no gaps
        return len(periods)
    breaks = np.flatnonzero(np.diff(periods) > 1) + 1
    return int(np.diff([0, *breaks, len(periods)]).max())


def _split(catalogue: Catalogue, dataset: Dataset, periods: Ints) -> _Split:
    """The earliest cut in use on this data, so that a fit spends nobody's holdout; or else a share of it."""
    logged = [each.freeze or each.draft for each in catalogue.experiments_on(catalogue.linked(dataset))]
    taken = [dataset.period(cut) for entry in logged if (cut := catalogue.log.body(entry)["cut"])]
    cuts = [min(taken)] if taken else []
    cuts += [int(periods[int(len(periods) * _DEVELOPMENT) - 1])] if len(periods) >= _FEWEST_TO_CUT else []
    daily = dataset.calendar.frequency == "daily"
    for cut in cuts:
        if cut <= periods[-1] and (run := _longest_run(periods[periods <= cut], daily)) >= _FEWEST:
            return _Split(dataset.calendar.label(cut), cut, run)
    return _Split("none", int(periods[-1]), _longest_run(periods, daily))


def _subject(session: Session, dataset: Dataset, kind: str) -> Subject:
    columns, calendar, series = dataset.extent["columns"], dataset.calendar, len(series_of(dataset))
    if kind == "ranking" and series < 2:
        raise InputError(
            f"A ranking needs several series, and {dataset.name} has one.",
            "Append a panel, with --wide or --series, or choose another --kind.",
        )
    column = _column(columns)
    periods, counts = _presence(dataset, column)
    split = _split(session.catalogue, dataset, periods)
    if split.run < _FEWEST:
        session.observer.warn(
            f"A fit needs {_FEWEST} periods in a row, so append more to {dataset.name} first."
        )
    lookbacks = [each for each in _LOOKBACKS[calendar.frequency] if each <= split.run // 3]
    extent = f"{calendar.frequency}, {calendar.label(periods[0])} to {calendar.label(periods[-1])}"
    # Series may enter late, and a ranking makes no call on a date with fewer than it holds.
    top = min(_TOP, int(np.median(counts[periods <= split.last])) // 4)
    return Subject(dataset.name, extent, columns, column, series, split.cut, lookbacks or [1], top or 1)


def write_methodology(
    session: Session, name: str, kind: str, dataset: str | None, folder: Path
) -> dict[str, Any]:
    """Raises InputError where the file exists, or the name or kind cannot be used."""
    name = name.removesuffix(".toml")
    for given, what in ((name, "an experiment"), (dataset, "a dataset")):
        if given is not None and not is_name(given):
            raise InputError(
                f"{given[:80]!r} cannot name {what}.",
                "Use up to 64 letters, digits, dots, dashes and underscores.",
            )
    if kind not in KINDS:
        raise InputError(f"--kind cannot be {kind!r:.40}.", f"Choose from {', '.join(KINDS)}.")
    session.read()
    catalogue, path = session.catalogue, folder / f"{name}.toml"
    if (taken := catalogue.find_experiment(name)) and not taken.is_draft:
        raise InputError(f"{name} is already frozen or withdrawn.", "Choose another name.")
    if catalogue.datasets:
        latest = catalogue.datasets[session.log.of_kind("append")[-1].datasets[0]]
        subject = _subject(session, latest if dataset is None else catalogue.dataset(dataset), kind)
    else:
        series = 12 if kind == "ranking" else 1
        subject = Subject(dataset or "prices", None, ["close"], "close", series, "70%", [3, 6, 12], _TOP)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(methodology_text(name, kind, subject))
    except FileExistsError:
        raise InputError(f"{path} already exists.", "Edit it, or choose another name.") from None
    except OSError as error:
        raise UnavailableError(
            f"{path} cannot be written: {error.strerror}.", "Choose another folder."
        ) from None
    found = {"name": name, "kind": kind, "path": str(path), "dataset": subject.dataset}
    return found | {"has_data": subject.extent is not None, "column": subject.column, "cut": subject.cut}
