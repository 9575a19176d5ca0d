"""Chooses a rule's setting and fits it. It is handed the development rows and nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Panel
from registry.errors import InputError
from registry.rules.grid import Box
from registry.rules.methodology import Methodology
from registry.rules.values import Value, known, numbers
from registry.scoring.baselines import baselines
from registry.scoring.figures import across, figure
from registry.scoring.fit import Fit, display, lesson_of, train
from registry.scoring.kinds import KINDS
from registry.scoring.kinds.position import Position
from registry.scoring.scorecard import apart
from registry.scoring.sources import Rule, RunCode, Source
from registry.scoring.statistics import bootstrap, sharpe
from registry.scoring.study import Calls, Study, check_work, first_best
from registry.scoring.validation import validate

# The most settings times calls that get a Reality Check.
QUICK_CHECK = 2_000_000
THOROUGH_CHECK = 100_000_000

Progress = Callable[[int, int], None]  # settings done, and settings in all


@dataclass(frozen=True)
class GridScores:
    columns: dict[str, Floats]  # `n` and the kind's figures, with one value for each setting


@dataclass(frozen=True)
class Search:
    fit: Fit
    grid: GridScores


@np.errstate(all="ignore")
def search(
    methodology: Methodology,
    panel: Panel,
    run: RunCode | None = None,
    *,
    thorough: bool,
    progress: Progress | None = None,
) -> Search:
    """Raises InputError, naming the key, where no call can be scored or the rule cannot be fitted."""
    rule = Rule.of(methodology, run)
    terms, grid = rule.terms, rule.grid
    study = _study(rule, panel)
    calls = study.calls()
    columns, common = study.scores(calls if progress is None else _reporting(calls, study, progress))
    if not columns["n"].any():
        raise _nothing_scored(study, common)
    index, validation = int(first_best(study.merits(columns))), None
    if terms.validation:
        index, columns["validation"], validation = validate(study, terms.validation, common)
    # A fitted probability may stray past 0 or 1, and is clipped. A written one that does is a mistake.
    written = terms.kind == "probability" and not study.source.fitted
    if written and (fault := study.kind.fault(terms, numbers(calls(grid.box(index))))):
        raise InputError(f"`{rule.key}` gives no call: {fault}.", "Scale it, or use `clip(x, 0, 1)`.")

    first = _first_origin(rule, panel, study.source, grid.box(index))
    chosen, origins = rule.only(index), np.arange(first, len(panel.periods) - terms.horizon, terms.every)
    shown = None
    if study.source.fitted:
        formula = chosen.formula(panel, first, int(origins[-1]))
        shown = display(formula.describe((), lesson_of(chosen, panel, origins)), panel.series, 0)
    checked = grid.size > 1 and grid.size * columns["n"].max() <= (
        THOROUGH_CHECK if thorough else QUICK_CHECK
    )
    summary = {
        "fitted": shown,
        "validation": validation,
        "sharpe_variance": _sharpe_variance(study, columns),
        "reality_check": _reality_check(study, calls, common) if checked else None,
    }
    fit = Fit(int(panel.periods[first]), index, grid.setting(index), train(chosen, panel, origins), summary)
    return Search(fit, GridScores(columns))


@np.errstate(all="ignore")
def score_grid(methodology: Methodology, panel: Panel, cut: int, run: RunCode | None = None) -> GridScores:
    """Every setting on the windows after the period `cut`, fitted on those that end by it."""
    study = _study(Rule.of(methodology, run), panel)
    since = len(panel.through(cut).periods) - 1
    training = np.flatnonzero(study.origins + methodology.terms.horizon <= since)
    later = np.flatnonzero(study.origins >= since)
    if not len(training) or not len(later):
        nothing = np.zeros(methodology.grid.size)
        return GridScores({"n": nothing} | study.kind.figures(nothing, nothing, nothing))
    scored = study if study.kind.keeps else study.part(later)  # positions carry across the cut
    return GridScores(scored.scores(scored.calls(study.part(training).lesson()), since)[0])


def _study(rule: Rule, panel: Panel) -> Study:
    """All settings share one schedule, which runs through the first origin of the slowest."""
    terms, stop = rule.terms, len(panel.periods) - rule.terms.horizon
    if stop <= terms.delay:
        raise InputError(
            f"`cut` leaves {len(panel.periods)} development periods, too few for a call with a `horizon` of "
            f"{terms.horizon} and a `delay` of {terms.delay}.",
            "Move `cut` later, or append more history.",
        )
    check_work(rule.grid.size * stop * len(panel.series), "parameters")
    source, first = rule.source(panel, terms.delay, stop - 1), terms.delay
    if terms.every > 1:
        first = _first_origin(rule, panel, source, source.slowest()[0])
        if source.fitted:  # a faster setting trains on its own earlier calls
            first = terms.delay + (first - terms.delay) % terms.every
    return Study(rule, panel, source, np.arange(first, stop, terms.every))


def _first_origin(rule: Rule, panel: Panel, source: Source, box: Box) -> int:
    """The first row at which every setting of a box has a value. Code is not run far past it."""
    terms = rule.terms
    start, stop, count = terms.delay, len(panel.periods) - terms.horizon, 8
    while start < stop:
        rows = np.arange(start, min(start + count, stop))
        present = source.available(box, rows)
        present = np.broadcast_to(present, (*present.shape[:-2], len(rows), len(panel.series)))
        made = KINDS[terms.kind].made(terms, present).any(axis=-1).reshape(-1, len(rows)).all(axis=0)
        if made.any():
            return int(rows[made.argmax()])
        start, count = start + count, count + count // 2
    raise _no_call(rule, panel)


def _no_call(rule: Rule, panel: Panel) -> InputError:
    settings = " that all its `parameters` can make" if rule.grid.size > 1 else ""
    return InputError(
        f"`{rule.key}` has no call{settings} in the {len(panel.periods)} development periods.",
        "Shorten its windows or move `cut` later, and check that its inputs and `universe` have values.",
    )


def _nothing_scored(study: Study, common: Bools) -> InputError:
    terms, source = study.rule.terms, study.source
    if common.any() or not study.kind.scorable.any():
        keys = [terms.outcome_key, *(key for key in ("cash", "benchmark") if getattr(terms, key) is not None)]
        return InputError(
            f"No in-sample call can be scored: {' or '.join(f'`{key}`' for key in keys)} is missing or flat.",
            "Check the outcome's column, or move `cut` later.",
        )
    if source.fitted and source.available(source.slowest()[0], study.origins).any():
        return InputError(
            "`rule` cannot be fitted: the fit is singular. An input is constant or a mix of the others, or "
            "there are fewer training calls than coefficients.",
            "Drop a regressor, or move `cut` later.",
        )
    return _no_call(study.rule, study.panel)


def _reporting(calls: Calls, study: Study, progress: Progress) -> Calls:
    grid, done = study.rule.grid, np.zeros(study.rule.grid.size, dtype=np.bool_)
    count = 0

    def reported(box: Box) -> Value:
        nonlocal count
        values, indexes = calls(box), grid.indexes(box)
        count += int((~done[indexes]).sum())
        done[indexes] = True
        progress(count, grid.size)
        return values

    return reported


def _sharpe_variance(study: Study, columns: dict[str, Floats]) -> float | None:
    """None where the settings all score alike: a variance of 0 would make every other trial free."""
    if not isinstance(study.kind, Position):
        return None
    ratios = columns["sharpe"][known(columns["sharpe"])]
    return figure(ratios.var(ddof=1) / study.kind.per_year) if sharpe.moments(ratios) else None


def _reality_check(study: Study, calls: Calls, common: Bools) -> dict[str, Any] | None:
    """White's test of the best setting's mean gain over the baseline, on dates that do not overlap."""
    terms, kind, panel = study.rule.terms, study.kind, study.panel
    training = study.origins[common.any(axis=1)]
    baseline = baselines(terms, panel, training, int(panel.periods[-1])).chosen.calls(panel, study.origins)
    default = terms.baseline is None
    counted = common & kind.scorable & known(kind.baseline_gains(baseline, baseline, default))
    dates: Ints = apart(terms, np.flatnonzero(counted.any(axis=1)))
    counts = counted[dates].sum(axis=1)

    def rival(own: Floats) -> Floats:
        return np.where(counted, kind.baseline_gains(own, baseline, default), 0)

    fixed = None if kind.follows and default else rival(baseline)

    def advantages() -> Iterator[Floats]:
        for _, values in study.chunks(calls):
            for own in study.pieces(values):
                gains = kind.counted_gains(own, common, counted) - (rival(own) if fixed is None else fixed)
                yield across(gains).take(dates, axis=1) / counts

    p = bootstrap.reality_check(advantages())
    if p is None:
        return None
    return {"p": p, "settings": study.rule.grid.size, "n": len(dates), "draws": bootstrap.CHECK_DRAWS}
