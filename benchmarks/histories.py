"""Registries that have been in daily use for years. They take minutes to grow, so they are kept."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks import inputs
from registry import Registry
from registry.workflows.session import Session
from support.authority import Authority

BEFORE = 500  # days of history at the freeze
CLOSE = "16:00 America/New_York"
RULE = inputs.method("trend", "position", rule="mean(close, 10) > mean(close, 50)", cost=0.001, cut="70%")


class _Held(Registry):
    """Writes what separate commands would, but loads the log once."""

    session: Session

    @contextmanager
    def _session(self, *, create: bool = False) -> Iterator[Session]:
        yield self.session


def _morning_after(day: str) -> float:
    return datetime.fromisoformat(f"{day}T09:00Z").timestamp() + 86_400


def _grow(folder: Path, days: int, stamped: bool, rescaled: bool) -> None:
    dates, prices = inputs.weekdays(BEFORE + days + 1), inputs.walks(BEFORE + days + 1)
    now = _morning_after(dates[BEFORE - 1])
    with ExitStack() as stack:
        folder.mkdir()
        place: dict[str, Any] = {"home": folder / "home", "clock": lambda: now}
        stamps: dict[str, Any] = {"offline": True}
        if stamped:
            stamper = stack.enter_context(Authority())  # type: ignore[no-untyped-call]
            stamper.now, stamps = now, {"tsa": stamper.url, "tsa_roots": stamper.root_pem}
            (folder / "root.pem").write_bytes(stamper.root_pem)
        registry = _Held(
            Registry.init(folder / "registry.db", name="example.org/timed", **stamps, **place).path, **place
        )
        registry.session = stack.enter_context(Registry._session(registry))
        registry.append("prices", inputs.table(dates[:BEFORE], prices[:BEFORE]), close=CLOSE)
        registry.freeze(RULE)
        registry.evaluate("trend")
        for day in range(BEFORE, BEFORE + days):
            now = _morning_after(dates[day])
            if stamped:
                stamper.now = now
            if rescaled and day % 21 == 0:  # a dividend: the vendor's last month comes adjusted
                prices[:] *= 0.998
                recent = slice(day - 20, day + 1)
                registry.append("prices", inputs.table(dates[recent], prices[recent]), rescale=True)
            else:
                registry.append("prices", period=dates[day], values={"close": prices.item(day)})
    inputs.table(dates, prices).to_csv(folder / "all.csv", index=False)
    (folder / "next.txt").write_text(f"{dates[-1]} {prices.item(-1)}")


def history(cache: Path, days: int, *, stamped: bool = False, rescaled: bool = False) -> Path:
    """A folder with a frozen rule and one append for each later weekday.

    `next.txt` has the next day and its price, and `all.csv` every day with that one.
    `root.pem` is the root of the authority, if there was one.
    """
    folder = cache / f"history-{days}{'-stamped' * stamped}{'-rescaled' * rescaled}"
    if not (folder / "next.txt").exists():
        print(f"Growing {folder.name}, once.", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        _grow(folder, days, stamped, rescaled)
    return folder
