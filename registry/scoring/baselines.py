"""What a rule is measured against: a rule like any other, with the same data and refits."""

from dataclasses import dataclass

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.errors import InputError
from registry.rules.grid import Grid
from registry.rules.nodes import Node
from registry.rules.terms import Terms
from registry.rules.values import known
from registry.scoring.callers import Caller, Frozen
from registry.scoring.fit import train
from registry.scoring.kinds import KINDS
from registry.scoring.kinds.position import EQUAL_WEIGHTS
from registry.scoring.outcomes import measure
from registry.scoring.sources import Rule
from registry.scoring.study import first_best


@dataclass(frozen=True)
class Baselines:
    chosen: Caller
    default: Caller  # the same object, where the methodology names no baseline
    description: str  # of the chosen one


class _EqualWeights(Frozen):
    def raw(self, panel: Panel, origins: Ints) -> Floats:
        eligible = super().raw(panel, origins)
        weights: Floats = eligible / known(eligible).sum(axis=1, keepdims=True)
        return weights


@np.errstate(all="ignore")
def baselines(terms: Terms, panel: Panel, training: Ints, cut: int) -> Baselines:
    """Fits on the development rows, at the rule's in-sample origins. Raises InputError."""
    training = training[(training >= terms.delay) & (training + terms.horizon < len(panel.periods))]
    anchor = int(panel.periods[training[0]]) if len(training) else cut

    def frozen(node: Node, sort: type[Frozen] = Frozen) -> Frozen:
        rule = Rule(terms, Grid(), node)
        return sort(rule, 0, train(rule, panel, training), anchor, cut)

    candidates = {
        description: frozen(
            terms.parse_rule(text, "baseline"), _EqualWeights if description == EQUAL_WEIGHTS else Frozen
        )
        for description, text in KINDS[terms.kind].defaults(terms, panel.named).items()
    }
    description = _best(terms, panel, training, candidates)
    default = candidates[description]
    if terms.baseline is None:
        return Baselines(default, default, description)
    node = terms.expressions["baseline"]
    chosen = frozen(node)
    raw = chosen.raw(panel, training)
    if len(training) and not known(raw).any():
        cause = "it cannot be fitted, or " if node.fitted else ""
        raise InputError(f"`baseline` makes no call in sample: {cause}it looks back too far.", "Simplify it.")
    if terms.kind == "probability" and not node.fitted and (fault := KINDS[terms.kind].fault(terms, raw)):
        raise InputError(f"`baseline` gives no call: {fault}.")
    return Baselines(chosen, default, node.text)


def _best(terms: Terms, panel: Panel, training: Ints, candidates: dict[str, Frozen]) -> str:
    """On the targets that all of them score. With none, the first that needs no history."""
    if len(candidates) == 1:
        return next(iter(candidates))
    kind = KINDS[terms.kind](terms, panel.series, measure(terms, panel, training, training + terms.horizon))
    gains = np.stack([kind.gains(caller.calls(panel, training)) for caller in candidates.values()])
    shared = known(gains).all(axis=0)
    if not shared.any():
        return next(name for name, text in kind.defaults(terms, panel.named).items() if text != "ols()")
    return list(candidates)[first_best(gains[:, shared].sum(axis=1))]
