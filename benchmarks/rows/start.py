"""The commands that should cost little more than starting Python."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.histories import history
from benchmarks.measure import Bench, best, command
from benchmarks.table import Row


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.folder(history(bench.cache, 0))
    theirs = best(partial(command, folder, [sys.executable, "-c", "import click"]), fewest=20)
    for word, target in (("--help", 1.5), ("status", 3)):
        ours = best(partial(command, folder, ["registry", word]), fewest=20)
        yield Row(f"`registry {word}`", ours, '`python -c "import click"`', theirs, at_most=target)
