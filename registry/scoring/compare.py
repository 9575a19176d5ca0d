"""Several experiments on the targets that all of them scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from registry.data.panel import UNNAMED, Floats, Ints
from registry.errors import InputError
from registry.rules.values import TOLERANCE, known
from registry.scoring.figures import by_date
from registry.scoring.kinds.squared import SquaredError
from registry.scoring.scorecard import Scorecard, apart
from registry.scoring.statistics.means import diebold_mariano


@np.errstate(all="ignore")
def compare(names: Sequence[str], cards: Sequence[Scorecard], rows: Sequence[Ints]) -> dict[str, Any]:
    """`rows[k]` are card k's rows for the same windows. A tie has no winner.

    The Diebold-Mariano statistic is positive where the first is worse. Raises InputError for unlike kinds.
    """
    kind = cards[0].kind
    if len({card.terms.kind for card in cards}) > 1:
        raise InputError(
            "Experiments of different kinds have no score in common.", "Compare ones of one `kind`."
        )
    series = [""] if kind.whole else sorted(set.intersection(*(set(card.series) for card in cards)))
    gains = np.stack([_aligned(card, own, series) for card, own in zip(cards, rows, strict=True)])
    shared = np.asarray(known(gains).all(axis=0))
    gains[:, ~shared] = np.nan

    def scores(part: Floats) -> dict[str, float | None]:
        return {
            name: card.figures(own)[kind.criterion]
            for name, card, own in zip(names, cards, part, strict=True)
        }

    higher = kind.headline.higher_is_better
    found: dict[str, Any] = {
        "n": int(shared.sum()),
        "winner": _winner(scores(gains), higher),
        "scores": scores(gains),
    }
    if len(cards) == 2 and isinstance(kind, SquaredError):
        dates = np.flatnonzero(shared.any(axis=1))
        dates = dates[np.isin(rows[0][dates], apart(cards[0].terms, rows[0][dates]))]
        test = diebold_mariano(by_date(gains[1, dates] - gains[0, dates]))
        found["diebold_mariano"] = test and {"statistic": test.statistic, "p": test.p}
    if tuple(series) != UNNAMED:
        winners = {name: _winner(scores(gains[:, :, place]), higher) for place, name in enumerate(series)}
        found["winners"] = {name: winner for name, winner in winners.items() if winner}
    return found


def _aligned(card: Scorecard, rows: Ints, series: Sequence[str]) -> Floats:
    if card.kind.whole:
        return card.sheet.gains[rows]
    places = {name: place for place, name in enumerate(card.series)}
    return card.sheet.gains[rows][:, [places[name] for name in series]]


def _winner(scores: dict[str, float | None], higher_is_better: bool) -> str | None:
    merits = {
        name: score if higher_is_better else -score for name, score in scores.items() if score is not None
    }
    best = max(merits.values(), default=0.0)
    level = [name for name, merit in merits.items() if merit >= best - TOLERANCE * abs(best)]
    return level[0] if len(level) == 1 else None
