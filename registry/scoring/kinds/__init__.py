"""The kinds of claim: one module each, behind `base.Kind`."""

from registry.scoring.kinds.base import Kind
from registry.scoring.kinds.direction import Direction
from registry.scoring.kinds.forecast import Forecast
from registry.scoring.kinds.position import Position
from registry.scoring.kinds.probability import Probability
from registry.scoring.kinds.ranking import Ranking

KINDS: dict[str, type[Kind]] = {
    "direction": Direction,
    "position": Position,
    "forecast": Forecast,
    "probability": Probability,
    "ranking": Ranking,
}
