"""Registries that are large in one way each, kept between runs.

Each has the dataset `prices` and the evaluated experiment `trend`. Beside it lie `next.csv` (the next day),
`all.csv` (every day, with that one), `rule.toml` (a grid), `guess.toml` (submitted) and `calls.json` (a call).
"""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import inputs
from benchmarks.histories import CLOSE, RULE, history

TWENTY_YEARS = 5_040


def _furnish(folder: Path, prices: pd.DataFrame, settings: int) -> None:
    prices.to_csv(folder / "all.csv", index=False)
    last = prices[prices["date"] == inputs.LAST_DAY]
    last.to_csv(folder / "next.csv", index=False)
    side = min(settings, 100)
    grid = {"fast": list(range(2, 2 + side)), "margin": [step / 10_000 for step in range(settings // side)]}
    rule = f"(mean(close, fast) > (1 + margin) * mean(close, 200)) / {len(last)}"
    inputs.write_toml(folder / "rule.toml", RULE | {"name": "timed", "rule": rule, "parameters": grid})
    inputs.write_toml(folder / "guess.toml", inputs.method("guess", "position", submitted=True))
    calls = dict.fromkeys(last["ticker"], 1 / len(last)) if "ticker" in last else 1
    (folder / "calls.json").write_text(json.dumps(calls))


def _kept(folder: Path, build: Callable[[Path], None]) -> Path:
    if not (folder / "calls.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        build(folder)
    return folder


def _fresh(folder: Path, *, series: int = 1, experiments: int = 1, settings: int = 10) -> None:
    """Twenty years in one append."""
    prices = inputs.table(inputs.weekdays(TWENTY_YEARS), inputs.walks(TWENTY_YEARS, series))
    registry = inputs.new_registry(folder)
    registry.append("prices", prices[:-series], close=CLOSE)
    names = ["trend", *(f"trend-{number}" for number in range(1, experiments))]
    for number, name in enumerate(names):
        registry.freeze(
            RULE | {"name": name, "rule": f"(mean(close, 10) > mean(close, {50 + number})) / {series}"}
        )
    for name in names:
        registry.evaluate(name)
    _furnish(folder, prices, settings)


def _by(key: str, cache: Path, count: int) -> Path:
    return _kept(cache / f"{key}-{count}", lambda folder: _fresh(folder, **{key: count}))


def _aged(cache: Path, days: int) -> Path:
    def build(folder: Path) -> None:
        shutil.copytree(history(cache, days, stamped=True, rescaled=True), folder)
        _furnish(folder, pd.read_csv(folder / "all.csv"), 10)

    return _kept(cache / f"days-{days}", build)


AXES: dict[str, tuple[str, Callable[[Path, int], Path], tuple[int, ...]]] = {
    "series": ("{:,} series over 20 years", partial(_by, "series"), (5, 50, 500)),
    "days": ("{:,} stamped daily appends", _aged, (25, 252, 2_520)),
    "experiments": ("Experiments: {:,}", partial(_by, "experiments"), (1, 5, 50)),
    "settings": ("{:,} settings", partial(_by, "settings"), (100, 1_000, 10_000)),
}
