"""The permutation test of a ranking."""

from collections.abc import Iterator

import numpy as np
from scipy import stats  # type: ignore

from benchmarks import inputs
from benchmarks.measure import Bench, best, call
from benchmarks.table import Row, same_chance
from registry.data.panel import Floats
from registry.scoring.statistics.permutation import top_k_p_values

DATES, SERIES, TOP = 144, 255, [3, 5, 10]


def _top_means(ordered: Floats) -> Floats:
    """Sizes by samples, from samples whose dates each list their best series first."""
    dates = ordered.reshape(-1, DATES, SERIES)
    return np.stack([dates[..., :size].mean(axis=(1, 2)) for size in TOP])


def _scipy(ordered: Floats, draws: int) -> Floats:
    """scipy tests one size at a time. The other two are read from the same shuffles, to spare it that."""
    random, means = np.random.default_rng(1), []

    def shuffled(size: tuple[int, ...]) -> Floats:
        dates = np.tile(ordered, (size[0], 1, 1))
        return random.permuted(dates, axis=-1, out=dates).reshape(size)

    def statistic(sample: Floats, axis: int) -> Floats:
        means.append(_top_means(sample))
        return np.reshape(means[-1][0], sample.shape[:-1])

    first = stats.monte_carlo_test(
        ordered.ravel(),
        shuffled,
        statistic,
        vectorized=True,
        n_resamples=draws,
        batch=20,
        alternative="greater",
    )
    reached = (np.hstack(means)[1:, -draws:] >= _top_means(ordered)[1:]).sum(axis=1)
    return np.array([first.pvalue, *(1 + reached) / (1 + draws)])


def rows(bench: Bench) -> Iterator[Row]:
    draws, prices = bench.size(100_000), inputs.walks(DATES + 2, SERIES, spread=0.05)
    returns = prices[1:] / prices[:-1] - 1
    ordered = np.take_along_axis(returns[1:], np.argsort(-returns[:-1], axis=1, kind="stable"), axis=1)
    inputs.new_registry(start := bench.scratch / "ranks", inputs.table(inputs.months(DATES + 2), prices))
    momentum = inputs.method("momentum", "ranking", rule="pct_change(close)", top=TOP, permutations=draws)

    theirs = call(_scipy, ordered, draws)
    whole = best(lambda: call(inputs.opened(bench.folder(start)).fit, momentum))
    kernel = best(lambda: call(top_k_p_values, returns[1:], TOP, _top_means(ordered)[:, 0], draws))
    found = [whole.answer["segments"]["in_sample"]["top"][str(size)]["p_permutation"] for size in TOP]
    work = f"`Registry.fit`, {draws:,} permutations of {DATES} dates by {SERIES} series, top 3, 5 and 10"
    for label, ours, p in ((work, whole, found), ("Its kernel", kernel, kernel.answer)):
        yield Row(label, ours, "scipy `monte_carlo_test`", theirs, same_chance(p, theirs.answer, draws), 100)
