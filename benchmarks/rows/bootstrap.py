"""The stationary bootstrap of a Sharpe ratio, and White's Reality Check of a grid."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from arch.bootstrap import RealityCheck, StationaryBootstrap

from benchmarks import inputs
from benchmarks.measure import Bench, best, call
from benchmarks.table import Agreement, Row, same_chance
from registry.data.panel import Floats
from registry.scoring.statistics import bootstrap

LENGTHS = list(range(2, 102))


def _arch_interval(returns: Floats, draws: int) -> Floats:
    def sharpe(sample: Floats) -> Floats:
        mean = sample.sum() / len(sample)
        return np.array([mean / np.sqrt(sample @ sample / len(sample) - mean**2) * 252**0.5])

    resamples = StationaryBootstrap(bootstrap.default_block_length(len(returns)), returns, seed=1)
    return np.asarray(resamples.conf_int(sharpe, draws, method="percentile")).ravel()


def _our_interval(returns: Floats) -> tuple[float, float] | None:
    columns = np.column_stack([returns, returns**2])
    return bootstrap.interval(
        columns, lambda m: m[:, 0] / np.sqrt(m[:, 1] - m[:, 0] ** 2) * 252**0.5, draws=bootstrap.DRAWS
    )


def _arch_check(baseline: Floats, settings: Floats) -> float:
    block = bootstrap.default_block_length(len(baseline))
    test = RealityCheck(-baseline, -settings, block, bootstrap.CHECK_DRAWS, studentize=False, seed=1)
    test.compute()
    return float(test.pvalues["upper"])


def _same_interval(ours: Sequence[float], theirs: Sequence[float], draws: int) -> Agreement:
    close = np.allclose(
        ours, theirs, rtol=0, atol=4 * (theirs[1] - theirs[0]) / draws**0.5
    )  # standard errors
    return Agreement(close, "{:.2f} to {:.2f} and {:.2f} to {:.2f}".format(*ours, *theirs))


def rows(bench: Bench) -> Iterator[Row]:
    days = bench.size(5_000)
    prices = inputs.walks(days + LENGTHS[-1])
    inputs.new_registry(
        start := bench.scratch / "resamples", inputs.table(inputs.weekdays(len(prices)), prices)
    )
    close, called = pd.Series(prices[:, 0]), slice(LENGTHS[-1] - 1, -1)
    market = close.pct_change().shift(-1).to_numpy()[called]
    settings: Floats = np.column_stack([(close > close.rolling(n).mean())[called] * market for n in LENGTHS])

    def fit(lengths: list[int]) -> dict[str, object]:
        return inputs.method("trend", "position", rule="close > mean(close, n)", parameters={"n": lengths})

    returns = settings[:, -1].copy()
    theirs = best(lambda: call(_arch_interval, returns, bootstrap.DRAWS))
    kernel = best(lambda: call(_our_interval, returns))
    work, peer = (
        f"The bootstrap's kernel, {bootstrap.DRAWS:,} resamples of {days:,} days",
        "arch `StationaryBootstrap`",
    )
    yield Row(work, kernel, peer, theirs, _same_interval(kernel.answer, theirs.answer, bootstrap.DRAWS), 8)

    draws = bootstrap.DRAWS if days <= bootstrap.LONG else bootstrap.LONG_DRAWS
    theirs = best(lambda: call(_arch_interval, returns, draws))
    whole = best(lambda: call(inputs.opened(bench.folder(start)).fit, fit(LENGTHS[-1:])))
    agreement = _same_interval(whole.answer["segments"]["in_sample"]["interval"], theirs.answer, draws)
    yield Row(f"`Registry.fit`, with the {draws:,} resamples of its report", whole, peer, theirs, agreement)

    theirs = best(lambda: call(_arch_check, market, settings), fewest=1)
    whole = best(lambda: call(inputs.opened(bench.folder(start)).fit, fit(LENGTHS)))
    kernel = best(lambda: call(lambda: bootstrap.reality_check([settings.T - market])))
    work = f"`Registry.fit`, Reality Check of {len(LENGTHS)} settings, {bootstrap.CHECK_DRAWS:,} resamples"
    for label, ours, p in (
        (work, whole, whole.answer["reality_check"]["p"]),
        ("Its kernel", kernel, kernel.answer),
    ):
        agreement = same_chance([p], [theirs.answer], bootstrap.CHECK_DRAWS)
        yield Row(label, ours, "arch `RealityCheck`", theirs, agreement, 8)
