"""Runs the engine the way the protocol does, without a log."""

import csv
import json
from dataclasses import dataclass, replace

import numpy as np

from registry.data.panel import Panel
from registry.rules.methodology import parse_methodology
from registry.scoring.baselines import baselines
from registry.scoring.callers import rule_caller
from registry.scoring.fit import Fit
from registry.scoring.outcomes import measure
from registry.scoring.scorecard import Scorecard
from registry.scoring.search import search


def method(kind, rule=None, **keys):
    """A monthly methodology on the column `x`, unless the keys name another outcome."""
    outcome = (
        {}
        if keys.keys() & {"level", "returns", "target"}
        else {"target" if kind == "forecast" else "level": "x"}
    )
    document = {"name": "m", "hypothesis": "h", "dataset": "d", "cut": "none", "kind": kind, "rule": rule}
    found = parse_methodology(document | outcome | keys)
    return replace(found, terms=replace(found.terms, periods_per_year=12.0))


def panel_of(x=None, series=("",), **columns):
    """Periods are the row numbers."""
    columns = columns if x is None else {"x": x, **columns}
    arrays = {
        name: np.array(values, dtype=float).reshape(len(values), -1) for name, values in columns.items()
    }
    return Panel(np.arange(len(next(iter(arrays.values())))), tuple(series), arrays)


def read(path):
    """A CSV's dates, and its other columns by header."""
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = {name: np.array([float(row[at]) for row in rows]) for at, name in enumerate(header) if at}
    return [row[0] for row in rows], columns


def walk(rows, series=1, seed=0, spread=0.03):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, spread, (rows, series)).cumsum(axis=0))


@dataclass
class Experiment:
    methodology: object
    found: object
    fit: object
    caller: object
    baselines: object
    origins: object
    card: object

    def rows(self, after, through):
        """The windows that lie after one row and end by another."""
        ends = self.origins + self.methodology.terms.horizon
        return np.flatnonzero((self.origins >= after) & (ends <= through))

    def summary(self, after=-1, through=10**9, tests=True):
        found = self.card.summary(self.rows(after, through), tests=tests)
        return json.loads(json.dumps(found, allow_nan=False))


def run(methodology, panel, cut=None, code=None):
    terms, cut = methodology.terms, len(panel.periods) - 1 if cut is None else cut
    methodology.check(panel.columns, panel.series)
    development = panel.through(cut)
    found = search(methodology, development, code, thorough=False)
    fit = Fit.decode(json.loads(json.dumps(found.fit.encode(), allow_nan=False)))
    caller = rule_caller(methodology, fit, cut, code)
    origins = np.arange(fit.anchor, len(panel.periods) - terms.horizon, terms.every)
    calls = caller.calls(panel, origins)
    training = origins[~np.isnan(calls).all(axis=1) & (origins + terms.horizon <= cut)]
    rivals = baselines(terms, development, training, cut)
    outcomes = measure(terms, panel, origins, origins + terms.horizon)
    rival_calls = rivals.chosen.calls(panel, origins)
    card = Scorecard(
        terms, panel.series, calls, rival_calls, outcomes, default_baseline=terms.baseline is None
    )
    return Experiment(methodology, found, fit, caller, rivals, origins, card)
