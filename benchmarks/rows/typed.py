"""The daily append of one value, offline, which also logs a frozen rule's next call."""

import json
from collections.abc import Iterator

from benchmarks import inputs
from benchmarks.histories import history
from benchmarks.measure import Bench, Timing, best, command
from benchmarks.table import Agreement, Row


def _append(bench: Bench, days: int) -> tuple[Timing, int, Agreement]:
    start = history(bench.cache, days)
    day, price = (start / "next.txt").read_text().split()
    words = ["registry", "append", "prices", "--period", day, "--value", f"close={price}", "--json"]
    timing = best(lambda: command(bench.folder(start), words))
    printed = json.loads(timing.answer)
    logged = printed["added"] == 1 and printed["next_calls"]["trend"]["origin"] == day
    return timing, inputs.opened(start).status()["size"], Agreement(logged, "value and call logged")


def rows(bench: Bench) -> Iterator[Row]:
    (table := bench.scratch / "typed").mkdir()
    (table / "row.csv").write_text("date,close\n2024-12-31,101.5\n")
    insert = ["sqlite-utils", "insert", "peer.db", "prices", "row.csv", "--csv", "--no-detect-types"]
    command(table, insert)
    theirs = best(lambda: command(bench.folder(table), insert))
    young, few, agreement = _append(bench, 0)
    work = "`registry append` of one value, with a frozen rule"
    yield Row(work, young, "`sqlite-utils insert` of one row", theirs, agreement, 2)
    old, many, agreement = _append(bench, bench.size(5_000))
    yield Row(f"The same at {many:,} entries", old, f"ours at {few} entries", young, agreement, at_most=1.5)
