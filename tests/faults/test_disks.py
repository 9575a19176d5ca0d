"""Full disks, read-only folders and many writers, each met by real processes."""

import multiprocessing
import os
import resource
import signal
import tempfile
from pathlib import Path

import pytest

import registry
from registry.errors import InputError, RefusedError, UnavailableError
from support import DATA
from support.owner import ASHWIN, LEVELS, Owner

NOBODY = 65534
FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def in_children(*works):
    """What each returns or raises, in forks that start together."""
    start, pipes = FORK.Barrier(len(works)), [FORK.Pipe(duplex=False) for _ in works]

    def child(work, pipe):
        start.wait()
        try:
            pipe.send(work())
        except Exception as error:
            pipe.send(error)

    children = [
        FORK.Process(target=child, args=(work, pipe)) for work, (_, pipe) in zip(works, pipes, strict=True)
    ]
    for each in children:
        each.start()
    found = [pipe.recv() if pipe.poll(120) else TimeoutError() for pipe, _ in pipes]
    for each in children:
        each.join()
    return found


def with_room(limit, work):
    def limited():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        work()

    return in_children(limited)[0]


def unprivileged(work):
    """Root ignores modes, so its child gives that up."""

    def dropped():
        if os.geteuid() == 0:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        return work()

    return in_children(dropped)[0]


@pytest.fixture
def modest():
    """A published registry that an unprivileged user owns. pytest's own folders are closed to them."""
    with tempfile.TemporaryDirectory() as folder:
        owner = Owner(Path(folder)).evaluated().published()
        # The child may not be able to import, so each path is taken here first.
        owner.report("ashwin"), owner.backup(owner.folder / "first.db"), owner.verified()
        if os.geteuid() == 0:
            for path in (owner.folder, *owner.folder.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        yield owner


@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_an_append_that_does_not_fit_writes_nothing(offline, share):
    offline.with_history()
    rows = "".join(
        f"{1900 + year}-{month:02},{year}.{month}\n" for year in range(100) for month in range(1, 13)
    )
    file, before = offline.write("long.csv", f"month,x\n{rows}"), offline.log()
    error = with_room(int(share * offline.path.stat().st_size), lambda: offline.append("long", file))
    assert isinstance(error, UnavailableError) and "already logged" not in error.message
    assert offline.log() == before and offline.verify()["ok"]
    assert offline.append("long", file)["added"] == 1200


def test_an_init_or_backup_that_does_not_fit_leaves_no_file(offline):
    before = set(offline.folder.iterdir())
    errors = [
        with_room(2000, lambda: registry.Registry.init(offline.folder / "new.db", offline=True)),
        with_room(2000, lambda: offline.backup(offline.folder / "copy.db")),
    ]
    assert [type(error) for error in errors] == [UnavailableError] * 2
    assert "copy.db cannot be written" in errors[1].message
    assert set(offline.folder.iterdir()) == before


@pytest.mark.parametrize(("name", "mode"), [(".", 0o500), ("registry.db", 0o400)])
def test_a_read_only_registry_shows_its_status_but_no_result(modest, name, mode):
    before = modest.path.read_bytes()
    (modest.folder / name).chmod(mode)
    for work in (
        lambda: dict(modest.report("ashwin")),
        modest.rotate_key,
        lambda: modest.publish(out=modest.site),
    ):
        error = unprivileged(work)
        assert isinstance(error, UnavailableError) and "must be writable" in error.next_step
    assert unprivileged(modest.status)["size"] == len(modest.log())
    assert modest.path.read_bytes() == before


def test_a_folder_that_cannot_be_entered_is_an_error_with_a_cause(modest):
    modest.folder.chmod(0)
    assert "Permission denied" in unprivileged(modest.status).message


def test_a_read_only_site_is_refused_before_a_read_is_logged(modest):
    before = modest.log()
    modest.site.chmod(0o500)
    assert "read-only" in unprivileged(lambda: modest.publish(out=modest.site)).message
    assert modest.log() == before


def test_a_read_only_home_warns_of_a_write_and_stops_a_rotation(modest):
    key = modest.show_key()["key"]
    (modest.folder / "home").chmod(0o500)
    _, warnings = unprivileged(lambda: (modest.note("ashwin", "Kept."), modest.warnings))
    assert "could not be kept" in warnings[-1] and modest.log()[-1]["kind"] == "note"
    assert "cannot be saved" in unprivileged(modest.rotate_key).message
    assert modest.show_key()["key"] == key


def test_sixteen_writers_all_get_in_and_one_alone_opens_the_holdout(owner):
    owner.with_history().freeze(ASHWIN)
    owner.at("2025-02-02T09:00")

    def writer(number):
        def work():
            owner.note("ashwin", f"Writer {number}.")
            added = owner.append("nakshatra", period="2025-01", values={"level": LEVELS[1]})["added"]
            try:
                granted = bool(owner.evaluate("ashwin"))
            except RefusedError:
                granted = False
            steps = [
                owner.rotate_key,
                owner.published,
                owner.stamp,
                lambda: owner.backup(f"{owner.path}.{number}"),
            ]
            steps[number % 4]()
            assert owner.verify()["ok"] and not any("older copy" in each for each in owner.warnings)
            return added, granted

        return work

    found = in_children(*map(writer, range(16)))
    assert [each for each in found if isinstance(each, Exception)] == []
    assert [sum(column) for column in zip(*found, strict=True)] == [1, 1]
    kinds = [entry["kind"] for entry in owner.log()]
    assert [kinds.count(kind) for kind in ("note", "append", "rotate", "restore")] == [16, 2, 4, 0]
    reads = owner.report("ashwin")["reads"]["holdout"]
    assert (reads["granted"], reads["refused"]) == (1, 15)
    assert owner.verified()["ok"] and not owner.status()["stamp_owed"]


def test_of_several_inits_at_once_one_wins(tmp_path):
    def init():
        return registry.Registry.init(tmp_path / "registry.db", offline=True).show_key()["key"]

    found = in_children(*[init] * 8)
    assert sorted(type(each).__name__ for each in found) == [InputError.__name__] * 7 + ["str"]
    assert registry.Registry(tmp_path / "registry.db").append("x", DATA / "nakshatra.csv")["written"]
