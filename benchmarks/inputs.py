"""Seeded inputs. Every date lies in the past, so the machine's own clock finds each period closed."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from registry import Registry
from registry.data.panel import Floats

LAST_DAY = "2024-12-31"


def walks(periods: int, series: int = 1, *, seed: int = 7, spread: float = 0.01) -> Floats:
    """Prices, periods by series, to four decimals."""
    steps = np.random.default_rng(seed).normal(spread**2, spread, (periods, series))
    prices: Floats = np.round(100 * np.exp(steps.cumsum(axis=0)), 4)
    return prices


def weekdays(count: int) -> list[str]:
    days = np.busday_offset(np.array([LAST_DAY], "datetime64[D]"), np.arange(1 - count, 1))
    return [str(day) for day in days]


def months(count: int) -> list[str]:
    return [str(month) for month in np.datetime64(LAST_DAY, "M") + np.arange(1 - count, 1)]


def tickers(count: int) -> list[str]:
    return [f"S{number:04}" for number in range(count)]


def table(dates: list[str], values: Floats) -> pd.DataFrame:
    """Columns `date`, `close` and, where there are several series, `ticker`."""
    count = values.shape[1]
    named = {"ticker": np.tile(tickers(count), len(dates))} if count > 1 else {}
    return pd.DataFrame({"date": np.repeat(dates, count), **named, "close": values.ravel()})


def cached_csv(cache: Path, periods: int, series: int) -> Path:
    path = cache / f"prices-{periods}x{series}.csv"
    if not path.exists():
        table(weekdays(periods), walks(periods, series)).to_csv(
            unfinished := cache / "unfinished.csv", index=False
        )
        unfinished.rename(path)
    return path


def method(name: str, kind: str, **keys: Any) -> dict[str, Any]:
    """A methodology on the dataset `prices`."""
    outcome = {"target" if kind == "forecast" else "level": "close"}
    return (
        {"name": name, "hypothesis": "Timed.", "dataset": "prices", "kind": kind, "cut": "none"}
        | outcome
        | keys
    )


def write_toml(path: Path, methodology: dict[str, Any]) -> Path:
    def written(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {written(inner)}" for key, inner in value.items()) + " }"
        return str(value).lower() if isinstance(value, bool) else repr(value)

    path.write_text("".join(f"{key} = {written(value)}\n" for key, value in methodology.items()))
    return path


def opened(folder: Path) -> Registry:
    """The registry that a command run in this folder uses."""
    return Registry(folder / "registry.db", home=folder / "home")


def new_registry(folder: Path, prices: pd.DataFrame | Path | None = None) -> Registry:
    """One that asks no authority."""
    folder.mkdir(exist_ok=True)
    registry = Registry.init(
        folder / "registry.db", name="example.org/timed", offline=True, home=folder / "home"
    )
    if prices is not None:
        registry.append("prices", prices)
    return registry
