"""Moving-average pairs in vectorbt. As a script, it takes a file, the pairs a side and an engine.

`Portfolio.from_signals` simulates orders, and takes over ten times as long as either route here.
"""

import sys

import numpy as np
import pandas as pd
import vectorbt as vbt  # type: ignore
from numpy.typing import NDArray
from vectorbt.generic.dispatch import rolling_mean  # type: ignore
from vectorbt.returns.dispatch import sharpe_ratio  # type: ignore

COST = 0.001
TIE = 1 + 1e-10  # averages this close are equal in a rule, so the peer is told the same
ENGINES = ("numba", "rust")


def windows(side: int) -> tuple[list[int], list[int]]:
    return list(range(2, 2 + side)), list(range(2 + side, 2 + 2 * side))


def by_accessors(close: "pd.Series[float]", side: int, engine: str) -> NDArray[np.float64]:
    """Its indicator, with each average computed once, then its returns accessor on every pair's returns."""
    called = slice(2 * side, -1)
    fast, slow = (vbt.MA.run(close, each, engine=engine).ma.to_numpy()[called].T for each in windows(side))
    held = np.greater(fast[:, None], slow * TIE, order="C").reshape(side * side, -1)
    net = held * close.pct_change().shift(-1).to_numpy()[called]
    net -= COST * np.diff(held, prepend=False)
    accessor = pd.DataFrame(net.T, copy=False).vbt.returns(freq="1D", year_freq="252D")
    return np.asarray(accessor.sharpe_ratio(engine=engine))


def by_kernels(close: "pd.Series[float]", side: int, engine: str) -> NDArray[np.float64]:
    """A numpy loop written for this one rule, in pieces that fit the cache, around its compiled functions."""
    called, prices = slice(2 * side, -1), close.to_numpy(copy=True)[:, None]
    fast, slow = (
        np.stack([rolling_mean(prices, window, engine=engine)[called, 0] for window in each])
        for each in windows(side)
    )
    returns, ratios = close.pct_change().shift(-1).to_numpy()[called], []
    slow *= TIE
    for average in fast:
        held = average > slow
        net = held * returns
        net -= COST * np.diff(held, prepend=False)
        ratios.append(sharpe_ratio(net.T, 252.0, engine=engine))
    return np.concatenate(ratios)


if __name__ == "__main__":
    print(by_accessors(pd.read_csv(sys.argv[1])["close"], int(sys.argv[2]), sys.argv[3]).argmax())
