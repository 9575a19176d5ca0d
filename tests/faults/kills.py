"""Kills writing commands, checks what is left, and checks that running each again ends where a clean run does.

    python tests/faults/kills.py 1000 [--seed N] [--fault kill|term|full] [--only SCENE...]

Each command runs in a fork of this process. With strace, a fault is aimed at every system call that changes a
file, SQLite's own included; the rest of the kills come at seeded times. `--fault full` makes that call, and all
like it afterwards, fail as on a full disk. This tests the death of a process, not a power cut.
"""

import argparse
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import registry
from registry.errors import InputError, RefusedError, UnavailableError
from registry.workflows.stamping import OWED
from support.authority import Authority
from support.scenes import FOREIGN, SCENES, Stages

CHANGES = "/^(write|pwrite64|f(data)?sync|ftruncate|rename.*|symlink.*|unlink.*|mkdir.*|rmdir)$"
FAULTS = {"kill": "signal=KILL:when={}", "term": "signal=TERM:when={}", "full": "error=ENOSPC:when={}+"}
DONE, NOTHING_WRITTEN, SOMETHING_WRITTEN, CRASHED = 0, 2, 20, 70


class Watchful(Authority):
    """Keeps every request, so that what it saw can be looked for in the log."""

    def __enter__(self):
        self.seen = []
        super().__enter__()._server.handle_error = lambda *_: None  # its clients are being killed
        return self

    def reply(self, query, time=None):
        self.seen.append(query)
        return super().reply(query, time)


def can_aim():
    return (
        bool(shutil.which("strace")) and not subprocess.run(["strace", "-o", os.devnull, "true"]).returncode
    )


def _child(scene, owner, gate):
    try:
        tempfile.tempdir = str(owner.folder)  # a killed command cannot tidy up after a Python rule
        os.read(gate, 1)
        scene.run(owner)
        os._exit(DONE)
    except (InputError, UnavailableError) as error:
        os._exit(SOMETHING_WRITTEN if "already logged" in error.message else NOTHING_WRITTEN)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(CRASHED)


def run(scene, owner, *, strace=None, after=None):
    """The exit status of the command, under these options of strace or killed after so many seconds."""
    gate, opener = os.pipe()
    if not (child := os.fork()):
        _child(scene, owner, gate)
    if strace:
        command = ["strace", "-p", str(child), "-e", f"trace={CHANGES}", *strace]
        tracer = subprocess.Popen(command, stderr=subprocess.PIPE)
        assert b"attached" in tracer.stderr.readline()
    os.write(opener, b"!")
    if after is not None:
        time.sleep(after)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if strace:
        tracer.communicate()
    os.close(gate)
    os.close(opener)
    return status


def rows(path, query):
    if path.exists():
        with closing(sqlite3.connect(path)) as database:
            if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                return [row[0] for row in database.execute(query)]
    return []


def kinds(owner):
    return rows(owner.path, "SELECT kind FROM log ORDER BY position")


def leaves(owner):
    return rows(owner.path, "SELECT leaf FROM entries ORDER BY position")


def site_of(owner):
    return {path.name: path.read_bytes() for path in owner.site.glob("*") if path.is_file()}


def ending(owner, scene):
    """What must be the same whether or not the command was killed on the way."""
    owner.stamp()
    status, figures = owner.status(), []
    for each in status["experiments"]:
        report = owner.report(each["name"])
        figures.append(
            [report[key] for key in ("segments", "next_call", "holdout_status", "restored", "trials")]
        )
    entries = [] if scene.repeats else [k for k in kinds(owner) if k not in ("stamp", "read", "refusal")]
    return figures, entries, [status[key] for key in ("datasets", "experiments", "stamp_owed", "older_copy")]


class Rehearsal:
    """A scene's clean run: how long it takes, what it commits, and the calls that change files."""

    def __init__(self, name, stages, aim):
        self.name, self.scene, self.stages = name, SCENES[name], stages
        owner = stages.fresh(self.scene.stage)
        self.before, self.site = leaves(owner), site_of(owner)
        self.scene.run(owner)  # in this process, so that its forks have imported everything
        self.kinds = kinds(owner)
        self.sizes = {len(self.before), *rows(owner.path, "SELECT size FROM checkpoints")}
        self.ending = ending(owner, self.scene)
        owner, trace = stages.fresh(self.scene.stage), stages.folder / "trace"
        start = time.monotonic()
        assert run(self.scene, owner, strace=["-o", trace] if aim else None) == DONE
        self.seconds = time.monotonic() - start
        self.calls, seen = {}, Counter()
        for line in trace.read_text().splitlines() if aim else ():
            if call := re.match(r"(\w+)\(", line):
                seen[call[1]] += 1
                self.calls[call[1], seen[call[1]]] = line

    def trial(self, fault, point):
        """`point` is a call and its number, or a share of the clean run's time. Returns what became of it."""
        owner = self.stages.fresh(self.scene.stage)
        owner.authority.seen.clear()
        if isinstance(point, tuple):
            inject = f"inject={point[0]}:{FAULTS[fault].format(point[1])}"
            status = run(self.scene, owner, strace=["-o", os.devnull, "-e", inject])
        else:
            status = run(self.scene, owner, after=point * self.seconds)
        assert status != CRASHED, "it ended in a traceback"
        size = self._check_log(owner, status, fault)
        self._check_site(owner, status)
        self._check_rerun(owner, size)
        state = "nothing" if size == len(self.before) else "all" if size == len(self.kinds) else "some"
        return "finished" if status == DONE else f"{state} committed"

    def _check_log(self, owner, status, fault):
        with suppress(InputError):  # there is none before `init` commits
            owner.status()  # first, so that it is the product that meets a hot journal
        if found := kinds(owner):
            owner.verify()
        assert leaves(owner)[: len(self.before)] == self.before, "an acknowledged entry was lost"
        assert len(found) in self.sizes and found == self.kinds[: len(found)], "half a transaction is seen"
        grown = len(found) > len(self.before)
        if status == DONE and found != self.kinds:
            assert fault == "full" and self.kinds[len(found) :] == ["stamp"], "it acknowledged a lost write"
        assert status != (NOTHING_WRITTEN if grown else SOMETHING_WRITTEN), (
            "its error misstates what it wrote"
        )
        assert grown or not (owner.folder / "called").exists(), "code saw data before any commit"
        if found:
            assert owner.export_key(), "the log's key was lost"
            assert owner.status()["older_copy"] == (self.name == "restore" and not grown)
        notes = rows(owner.path, "SELECT note FROM checkpoints")
        kept = [sha256(note.split("\n\n")[0].encode() + b"\n").digest() for note in notes]
        for query in owner.authority.seen:
            assert any(each in query for each in kept), "the authority saw a checkpoint that was lost"
        if (copy := owner.folder / "copy.db").exists():
            assert registry.verify(copy)["size"] == len(found)
        assert self.name != "backup" or status != DONE or copy.exists()
        return len(found)

    def _check_site(self, owner, status):
        found = site_of(owner)
        if found == self.site:
            assert self.name != "publish" or status != DONE
            return
        assert all(found[name].decode() == text for name, text in FOREIGN.items())
        assert kinds(owner)[len(self.before)] == "read", "results went out without their read"
        owner.verify(since=owner.site / "record.zip")
        assert owner.verified()["ok"], "the site is neither the old one nor the new"
        assert status not in (NOTHING_WRITTEN, SOMETHING_WRITTEN), "a failed publish changed the site"

    def _check_rerun(self, owner, size):
        owner.warnings.clear()
        copied = (owner.folder / "copy.db").exists()
        try:
            self.scene.run(owner)
        except (InputError, RefusedError):
            assert size > len(self.before) or copied, "a command that wrote nothing cannot be run again"
        assert not owner.status()["stamp_owed"] or OWED in owner.warnings, "no one says that a stamp is owed"
        assert ending(owner, self.scene) == self.ending, "the rerun ends elsewhere"
        owner.verify()
        if self.name == "publish":
            assert owner.verified()["ok"]
            assert {path.name for path in owner.site.iterdir()} == set(self.site)


def plan(rehearsals, count, fault, rng):
    """Aimed points while there is room, then timed kills. Python rules are slow, so they get a share of each."""
    shares = {each: 0.15 if each.name.startswith("code") else 1 for each in rehearsals}
    points = [(each, call) for each in rehearsals for call in each.calls]
    aimed = [(each, call) for each, call in points if rng.random() < shares[each]]
    room = count if fault != "kill" else count * 9 // 10
    chosen = rng.sample(aimed, min(room, len(aimed)))
    timed = rng.choices(rehearsals, list(shares.values()), k=count - len(chosen)) if fault == "kill" else []
    return chosen + [(each, rng.random()) for each in timed], len(points)


def campaign(count, seed=0, fault="kill", names=tuple(SCENES)):
    """Returns how the trials ended, and a description of each that broke an invariant."""
    outcomes, failures, aim = Counter(), [], can_aim()
    with tempfile.TemporaryDirectory() as folder, Watchful() as authority:
        stages = Stages(Path(folder), authority)
        rehearsals = [Rehearsal(name, stages, aim) for name in names]
        trials, points = plan(rehearsals, count, fault, random.Random(seed))
        print(
            f"{sum(isinstance(point, tuple) for _, point in trials)} of {points} possible points are aimed at"
        )
        for number, (each, point) in enumerate(trials):
            if number % 100 == 99:
                print(f"{number} done, {len(failures)} broke an invariant", file=sys.stderr)
            try:
                outcomes[each.trial(fault, point)] += 1
            except Exception as error:
                failures.append(f"{each.name} at {point} {each.calls.get(point, '')[:100]}: {error!r}")
    return outcomes, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fault", choices=FAULTS, default="kill")
    parser.add_argument("--only", nargs="+", choices=SCENES, default=list(SCENES), metavar="SCENE")
    given = parser.parse_args()
    os.environ.pop("REGISTRY_KEY", None)
    os.environ.pop("REGISTRY_DEFER_STAMPS", None)
    outcomes, failures = campaign(given.count, given.seed, given.fault, given.only)
    print(*(f"{count:5} {outcome}" for outcome, count in outcomes.most_common()), *failures, sep="\n")
    print(f"{outcomes.total() + len(failures)} trials, {len(failures)} broke an invariant")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
