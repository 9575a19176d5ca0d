"""A search over pairs of moving averages, with costs."""

import json
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import inputs
from benchmarks.measure import Bench, best, call, command
from benchmarks.rows import grid_peer as peer
from benchmarks.table import Agreement, Row, within

DAYS = 5_000


def rows(bench: Bench) -> Iterator[Row]:
    side, file = 30 if bench.quick else 100, inputs.cached_csv(bench.cache, DAYS, 1)
    fast, slow = peer.windows(side)
    rule = "mean(close, fast) > mean(close, slow)"
    pairs = inputs.method(
        "pairs", "position", rule=rule, cost=peer.COST, parameters={"fast": fast, "slow": slow}
    )
    inputs.new_registry(start := bench.scratch / "grid", file)
    inputs.write_toml(start / "pairs.toml", pairs)
    work, close = f"{side * side:,} moving-average pairs on {DAYS:,} days", pd.read_csv(file)["close"]

    ours = best(lambda: call(inputs.opened(bench.folder(start)).fit, pairs))
    ratios = np.array([each["in_sample"]["sharpe"] for each in ours.answer["grid"]])
    engines = {}
    for route, name, target in (
        (peer.by_accessors, "vectorbt's indicator and accessor", 5),
        (peer.by_kernels, "a loop for this rule around vectorbt's kernels", None),
    ):
        timings = {
            engine: best(partial(call, route, close, side, engine), fewest=3) for engine in peer.ENGINES
        }
        engines[route], theirs = min(timings.items(), key=lambda each: each[1].seconds)
        agreement = within(np.abs(ratios - theirs.answer).max(), 1e-9, "Sharpe ratios")
        yield Row(
            f"`Registry.fit`, {work}", ours, f"{name} ({engines[route]}), warm", theirs, agreement, target
        )

    ours = best(lambda: command(bench.folder(start), ["registry", "fit", "pairs.toml", "--json"]))
    script = [sys.executable, "-P", peer.__file__, str(file), str(side), engines[peer.by_accessors]]
    theirs = best(lambda: command(bench.folder(), script))
    row, column = divmod(int(theirs.answer), side)
    chosen = json.loads(ours.answer)["parameters"] == {"fast": fast[row], "slow": slow[column]}
    agreement = Agreement(chosen, "best pair")
    yield Row("`registry fit`, the same", ours, "vectorbt, as a process", theirs, agreement, 6, megabytes=200)
