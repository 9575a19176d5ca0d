"""Every command and its method, as one thing grows tenfold and tenfold again."""

import json
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import registry
from benchmarks import inputs, worlds
from benchmarks.measure import Bench, Timing, call, command
from benchmarks.table import print_header, print_line, seconds, size
from support.authority import Authority

# Ten times the job may cost this many times as much before it is flagged: larger arrays miss the cache.
ALLOWED = 13
NOISE = 0.05  # seconds


@dataclass(frozen=True)
class Step:
    label: str
    words: str
    method: Callable[[registry.Registry], object]


def _steps(folder: Path, authority: Any) -> Iterator[Step]:
    """In an order in which each can follow the last. See `worlds` for the files in the folder."""
    roots = [folder / "root.pem", folder / "new-root.pem"]
    roots[1].write_bytes(authority.root_pem)
    roots = [root for root in roots if root.exists()]
    trusted = " ".join(f"--tsa-root {root.name}" for root in roots)
    rule, site, guess = folder / "rule.toml", folder / "site", folder / "guess.toml"
    calls = json.loads((folder / "calls.json").read_text())
    typed = " ".join(f"{name}={value}" for name, value in calls.items()) if isinstance(calls, dict) else calls

    # First, so that no later step asks the authority that the history was grown with, which is gone.
    yield Step(
        "stamp",
        f"stamp --tsa {authority.url} {trusted}",
        lambda r: r.stamp(tsa=authority.url, tsa_roots=roots),
    )
    yield Step("append, a day", "append prices next.csv", lambda r: r.append("prices", folder / "next.csv"))
    yield Step("append, all again", "append prices all.csv", lambda r: r.append("prices", folder / "all.csv"))
    yield Step("new", "new blank --kind position", lambda r: r.new("blank", kind="position", folder=folder))
    yield Step("draft", "draft rule.toml", lambda r: r.draft(rule))
    yield Step("fit", "fit rule.toml", lambda r: r.fit(rule))
    yield Step("freeze", "freeze rule.toml", lambda r: r.freeze(rule))
    yield Step("evaluate", "evaluate timed --reason Timing", lambda r: r.evaluate("timed", reason="Timing"))
    yield Step("evaluate --grid", "evaluate timed --grid", lambda r: r.evaluate("timed", grid=True))
    yield Step("report, new rule", "report timed", lambda r: r.report("timed"))
    yield Step("report, old rule", "report trend", lambda r: r.report("trend"))
    yield Step("compare", "compare timed trend", lambda r: r.compare("timed", "trend"))
    yield Step("freeze, submitted", "freeze guess.toml", lambda r: r.freeze(guess))
    yield Step("call", f"call guess {typed}", lambda r: r.call("guess", calls))
    yield Step("note", "note timed Noted.", lambda r: r.note("timed", "Noted."))
    yield Step("status", "status", lambda r: r.status())
    yield Step("log", "log", lambda r: r.log())
    yield Step("export", "export prices --all", lambda r: r.export("prices", all=True))
    yield Step("withdraw", "withdraw guess --reason Done", lambda r: r.withdraw("guess", reason="Done"))
    yield Step("publish", "publish --out site", lambda r: r.publish(out=site))
    yield Step("verify, record", f"verify site {trusted}", lambda _: registry.verify(site, tsa_roots=roots))
    yield Step("verify, database", f"verify {trusted}", lambda r: r.verify(tsa_roots=roots))
    yield Step("key rotate", "key rotate", lambda r: r.rotate_key())
    yield Step("backup", "backup copy.db", lambda r: r.backup(folder / "copy.db"))
    yield Step("append, a copy", "append copy all.csv", lambda r: r.append("copy", folder / "all.csv"))


def _timings(bench: Bench, world: Path) -> dict[str, tuple[Timing, float]]:
    """Each step as a command, and its method's seconds on a second copy. Each runs once."""
    with Authority() as authority:  # type: ignore[no-untyped-call]
        folder = bench.folder(world)
        steps = list(_steps(folder, authority))
        commands = [command(folder, ["registry", *shlex.split(step.words)]) for step in steps]
        folder = bench.folder(world)
        methods = [call(step.method, inputs.opened(folder)).seconds for step in _steps(folder, authority)]
    shutil.rmtree(folder)
    return {step.label: (run, method) for step, run, method in zip(steps, commands, methods, strict=True)}


def print_growth(bench: Bench, axis: str) -> None:
    title, build, sizes = worlds.AXES[axis]
    sizes = sizes[:2] if bench.quick else sizes
    timings = [_timings(bench, build(bench.cache, each)) for each in sizes]
    print_header(["Command, method, memory", *(title.format(each) for each in sizes), "Last step"])
    for label in timings[0]:
        found = [each[label] for each in timings]
        (before, method_before), (after, method_after) = found[-2:]
        pairs = (before.seconds, after.seconds), (method_before, method_after)
        memory = after.peak / before.peak
        steep = memory > ALLOWED or any(new > ALLOWED * old + NOISE for old, new in pairs)
        growth = f"{', '.join(f'{new / old:.1f}x' for old, new in pairs)}, {memory:.1f}x"
        cells = [f"{seconds(run.seconds)}, {seconds(method)}, {size(run.peak)}" for run, method in found]
        print_line([label, *cells, f"**{growth}: too steep**" if steep else growth])
    print()
