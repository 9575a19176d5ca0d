"""Roughly how much work a log asks of its verifier, known before any of it is done.

A few hundred bytes can describe years of computing. The unit is one value computed in an array.
"""

from collections.abc import Sequence

import numpy as np

from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.study import Study

MAX_EFFORT = 10**12
_STEP = 1_000  # a step of the interpreter


def effort_of_order(catalogue: Catalogue, experiments: Sequence[Experiment]) -> int:
    """Following links, counting reads and comparing drafts. It needs the leaves alone."""
    log = catalogue.log
    each = log.size + len(log.of_kind("link")) ** 2
    return 10 * _STEP * sum(each + len(one.entries["draft"]) ** 2 for one in experiments)


def _passes(study: Study) -> int:
    """How many vintages after the freeze change the past, each of which is replayed afresh."""
    history = study.history
    start, passes = history.batches_through(study.entry.at), 1
    for cells in history.columns.values():
        first, last = cells.reach()
        changing = first[1:] <= np.maximum.accumulate(last)[:-1]
        passes = max(passes, int(np.count_nonzero(changing[max(start - 1, 0) :])) + len(cells.factors))
    return passes


def effort_of_replay(study: Study) -> int:
    if not study.scorable:
        return 0
    terms, periods, series = study.terms, len(study.history.periods), len(study.history.series)
    cells, windows = periods * series, periods // terms.every + 1
    settings, operations, fitted = 1, sum(len(each.text) for each in terms.expressions.values()), False
    if study.has_inputs:
        settings, rule = study.methodology.grid.size, study.methodology.node
        operations, fitted = operations + len(study.methodology.rule_key), bool(rule and rule.fitted)
    search = settings * cells * (1 + operations // 100)  # a long expression costs more than a usual one
    one_pass = cells + windows * series * terms.horizon
    if terms.validation and fitted and settings > 1:
        plan = terms.validation
        search *= 1 if plan.scheme == "split" else plan.folds or periods // (plan.test or 1)
    if terms.refit and study.has_inputs:
        one_pass += settings * cells * (periods // terms.refit.every + 1 if fitted and settings > 1 else 1)
    picks = min(max(terms.top, default=0), series) * (periods // max(terms.every, terms.horizon) + 1)
    return search + _passes(study) * one_pass + 3 * terms.permutations * picks
