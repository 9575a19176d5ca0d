"""CPU time, user and system, of a call or of a command with its children."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MOST_RUNS = 7
ENOUGH = 4.0  # seconds; slower work varies less, and is repeated less


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: Any  # what the call returned, or the command printed
    peak: int = 0  # bytes resident, for a command


@dataclass(frozen=True)
class Bench:
    cache: Path
    scratch: Path
    quick: bool

    def size(self, full: int) -> int:
        return full // 10 if self.quick else full

    def folder(self, like: Path | None = None) -> Path:
        """A folder to work in, empty or a copy. It replaces the last one."""
        shutil.rmtree(path := self.scratch / "work", ignore_errors=True)
        if like:
            shutil.copytree(like, path)
        path.mkdir(exist_ok=True)
        return path


def call(work: Callable[..., Any], *arguments: Any, **options: Any) -> Timing:
    gc.collect()
    gc.freeze()  # or every collection would walk the peers' modules, at the cost of whoever is being timed
    started = time.process_time()
    answer = work(*arguments, **options)
    seconds = time.process_time() - started
    gc.unfreeze()
    return Timing(seconds, answer)


def command(folder: Path, words: Sequence[str | Path]) -> Timing:
    """Runs in a folder, which holds the registry and its keys. Raises RuntimeError if it fails."""
    with tempfile.NamedTemporaryFile("r") as record:
        done = subprocess.run(
            [sys.executable, "-IS", Path(__file__).with_name("launcher.py"), record.name, *words],
            cwd=folder,
            env=os.environ | {"REGISTRY_HOME": str(folder / "home")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(
                f"{words} exited {done.returncode}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
            )
        seconds, peak = record.read().split()
    return Timing(float(seconds), done.stdout, int(peak))


def best(run: Callable[[], Timing], *, fewest: int = 2) -> Timing:
    """The quickest of several runs. The first serves to warm caches and compilers."""
    runs: list[Timing] = []
    while len(runs) < fewest or (len(runs) < MOST_RUNS and sum(each.seconds for each in runs) < ENOUGH):
        runs.append(run())
    return min(runs, key=lambda each: each.seconds)
