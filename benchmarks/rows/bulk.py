"""A long table of dates, tickers and prices, from a file into a new database."""

import math
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import Bench, Timing, best, command
from benchmarks.table import Agreement, Row

DAYS = 5_000
TOTALS = "select count(*), sum(close) from prices"
# Without its guessing of types, which reads every value and then rewrites the table.
INSERT = ["--csv", "--silent", "--no-detect-types", "--type", "close", "float", "--batch-size", "100000"]
DUCKDB = """
import sys, duckdb
with duckdb.connect("peer.duckdb", config={"threads": 1, "autoinstall_known_extensions": False}) as database:
    database.execute(f"create table prices as from read_csv('{sys.argv[1]}')")
"""


def _ours(bench: Bench, file: Path) -> tuple[Timing, tuple[int, float]]:
    def run() -> Timing:
        inputs.new_registry(folder := bench.folder())
        return command(folder, ["registry", "append", "prices", file])

    timing = best(run, fewest=3)
    logged = inputs.opened(bench.scratch / "work").export("prices", all=True)["close"]
    return timing, (len(logged), logged.sum())


def _same(ours: tuple[int, float], theirs: tuple[int, float]) -> Agreement:
    return Agreement(
        ours[0] == theirs[0] and math.isclose(ours[1], theirs[1], rel_tol=1e-11), "count and sum"
    )


def rows(bench: Bench) -> Iterator[Row]:
    file = inputs.cached_csv(bench.cache, DAYS, bench.size(200))
    ours, totals = _ours(bench, file)
    theirs = best(
        lambda: command(bench.folder(), ["sqlite-utils", "insert", "peer.db", "prices", file, *INSERT])
    )
    with closing(sqlite3.connect(bench.scratch / "work/peer.db")) as database:
        agreement = _same(totals, database.execute(TOTALS).fetchone())
    yield Row(
        f"`registry append`, {totals[0]:,} rows", ours, "`sqlite-utils insert`, tuned", theirs, agreement, 5
    )

    import duckdb  # type: ignore

    file = inputs.cached_csv(bench.cache, DAYS, bench.size(2_000))
    ours, totals = _ours(bench, file)
    theirs = best(lambda: command(bench.folder(), [sys.executable, "-c", DUCKDB, file]), fewest=3)
    with duckdb.connect(bench.scratch / "work/peer.duckdb") as duck:
        agreement = _same(totals, duck.execute(TOTALS).fetchone())
    work = f"`registry append`, {totals[0]:,} rows"
    yield Row(work, ours, "DuckDB, unsigned", theirs, agreement, at_most=1.5, megabytes=1_000)
