"""`[validation]`: every setting scored on calls that its fit never saw, inside the development periods."""

from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.errors import InputError
from registry.rules.plans import MAX_FOLDS, Validation, share
from registry.rules.trainings import Run, Trainings
from registry.rules.values import Value, each
from registry.scoring import splits
from registry.scoring.figures import figure
from registry.scoring.study import Chunks, Study, check_work, first_best


def validate(study: Study, plan: Validation, common: Bools) -> tuple[int, Floats, dict[str, Any]]:
    """The setting with the best pooled test score, every setting's such score, and the folds as JSON.

    `common` are the targets that all settings call. Every setting is purged by the longest look-back, so that
    all train on the same windows. Raises InputError where the folds do not fit the data.
    """
    grid, kind, periods = study.rule.grid, study.kind, study.panel.periods
    parts, trainings, tests = _folds(study, plan, np.flatnonzero(common.any(axis=1)))
    if study.source.fitted and grid.size > 1:
        check_work(len(parts) * grid.size * kind.targets.size, "validation")
    sizes = np.array([len(test) for test in tests])
    tested = study.part(np.concatenate(tests))
    test_sets = Trainings.between(sizes.cumsum() - sizes, sizes.cumsum())
    chosen = study.choose(trainings)

    def read(chunks: Chunks, called: Bools) -> tuple[dict[str, Floats], Floats]:
        sums, summer = np.zeros((3, len(parts))), tested.summer(called, test_sets)

        def noting(indexes: Ints, values: Value) -> tuple[Ints, Value]:
            if (wanted := np.isin(indexes, chosen)).any():
                folds = np.flatnonzero(np.isin(chosen, indexes))
                found = summer(each(values, lambda x: x[wanted]))
                sums[:, folds] = found[:, np.searchsorted(indexes[wanted], chosen[folds]), folds]
            return indexes, values

        noted = (noting(*chunk) for chunk in chunks)
        return tested.totals(noted, called, called & tested.kind.scorable), sums

    calls = tested.calls(study.lesson(trainings), np.repeat(np.arange(len(parts)), sizes))
    (pooled, sums), _ = tested.sweep(calls, read)
    if not pooled["n"].any():
        raise InputError(
            "`validation` scores no call: no fold can be fitted, or no test part has an outcome.",
            "Give the folds more periods.",
        )
    index = int(first_best(study.merits(pooled)))
    trained = trainings.sums((common & kind.scorable).sum(axis=1, keepdims=True, dtype=np.float64))[:, 0]
    scores = kind.figures(*sums)[kind.criterion]
    folds = [
        {
            "test": [int(periods[first]), int(periods[last])],
            "n_train": int(trained[fold]),
            "n_test": int(sums[0, fold]),
            "chosen": grid.setting(int(chosen[fold])) if chosen[fold] >= 0 else None,
            "score": figure(scores[fold]) if sums[0, fold] else None,
        }
        for fold, (first, last) in enumerate(parts)
    ]
    summary = {
        "scheme": plan.scheme,
        "criterion": kind.criterion,
        "n": int(pooled["n"][index]),
        "score": figure(pooled[kind.criterion][index]),
        "nested_score": figure(kind.figures(*sums.sum(axis=1))[kind.criterion]),
        "folds": folds,
    }
    return index, pooled[kind.criterion], summary


def _folds(
    study: Study, plan: Validation, windows: Ints
) -> tuple[list[tuple[int, int]], Trainings, list[Ints]]:
    """Each fold's first and last test rows, its training set and its test windows, among the study's."""
    parts: list[tuple[int, int]] = []
    origins, tests, runs = study.origins[windows], [], []
    try:
        for fold in splits.folds(
            plan.scheme,
            len(study.panel.periods),
            origins,
            look_back=study.source.slowest()[1],
            horizon=study.rule.terms.horizon,
            folds=plan.folds,
            train=share(plan.train) if isinstance(plan.train, str) else plan.train,
            test=plan.test,
            rolling=plan.rolling,
        ):
            if len(parts) == MAX_FOLDS:
                raise InputError(f"There are more than {MAX_FOLDS:,} folds.", "Use longer test parts.")
            split = np.searchsorted(fold.train, np.searchsorted(origins, fold.first - 1))
            earlier, later = fold.train[:split], fold.train[split:]
            low, high = (windows[earlier[0]], windows[earlier[-1]] + 1) if len(earlier) else (0, 0)
            runs.append((low, high, windows[-1] + 1 - windows[later[0]] if len(later) else 0))
            parts.append((fold.first, fold.last))
            tests.append(windows[fold.test])
    except InputError as error:
        raise InputError(f"`validation` does not fit the data. {error.message}", error.next_step) from None
    lows, highs, after = np.array(runs).T
    if plan.rolling:
        return parts, Trainings.between(lows, highs, int((highs - lows).min())), tests
    return (
        parts,
        Trainings(Run(lows, highs - lows, 1), Run(np.full(len(parts), windows[-1]), after, -1)),
        tests,
    )
