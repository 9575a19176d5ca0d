"""How many of a fit's trials are new. A trial is one rule with one setting."""

from collections.abc import Iterable

import numpy as np

from registry.ledger.entries import Entry
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.sealed_method import Method


def fitted_drafts(catalogue: Catalogue, experiments: Iterable[Experiment], before: int) -> list[Entry]:
    """The drafts that a granted fit or freeze read data for, before an entry."""
    drafts = set()
    for experiment in experiments:
        for read in experiment.entries["read"]:
            body = catalogue.log.body(read)
            if read.at < before and body["purpose"] in ("fit", "freeze") and body["refused"] is None:
                drafts.add(max(draft for draft in experiment.entries["draft"] if draft.at < read.at))
    return sorted(drafts)


def new_trials(method: Method, earlier: Iterable[Method]) -> int:
    if method.methodology.terms.calls_from == "submitted":
        return 0
    grid = method.methodology.grid
    new = np.ones([len(values) for values in grid.values], bool)
    for other in earlier:
        theirs = dict(zip(other.methodology.grid.names, map(set, other.methodology.grid.values), strict=True))
        if other.trial_key == method.trial_key and theirs.keys() == set(grid.names):
            named = zip(grid.names, grid.values, strict=True)
            new[np.ix_(*([value in theirs[name] for value in values] for name, values in named))] = False
    return int(np.count_nonzero(new))
