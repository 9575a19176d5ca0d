"""A stranger's check of a long record. Ours also recomputes every call and result; asexec has none."""

import json
from collections.abc import Iterator
from pathlib import Path

from asexec import keys, manifest  # type: ignore

from benchmarks import inputs
from benchmarks.histories import history
from benchmarks.measure import Bench, best, command
from benchmarks.table import Agreement, Row


def _manifests(folder: Path, count: int) -> None:
    """A preregistration and a chain of receipts, without the time anchors that need a network."""
    folder.mkdir()
    pair, body = keys.generate(), manifest.build_prereg("trend")
    registered, previous = manifest.ref(body), None
    for number in range(count):
        manifest.save(manifest.sign(body, *pair), str(folder / f"{number:05}.json"))
        body = manifest.build_postreg(f"call {number}", fulfills=registered, prev_hash=previous)
        previous = manifest.ref(body)


def rows(bench: Bench) -> Iterator[Row]:
    count = bench.size(10_000)
    _manifests(manifests := bench.scratch / "manifests", count)
    theirs = best(lambda: command(manifests, ["asexec", "verify", ".", "--tests", "BDR,chain,keyconsist"]))
    passed = "BDR=PASS chain=PASS keyconsist=PASS" in theirs.answer

    registry = inputs.opened(folder := bench.folder(history(bench.cache, count // 2)))
    registry.publish(out=folder / "site")
    ours = best(lambda: command(folder, ["registry", "verify", "site", "--json"]))
    agreement = Agreement(passed and json.loads(ours.answer)["ok"], "both pass")
    work = f"`registry verify`, {registry.status()['size']:,} entries, with replay"
    yield Row(work, ours, f"`asexec verify`, {count:,} manifests", theirs, agreement, 3)
