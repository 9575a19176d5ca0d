"""Authorities that fail, clocks that step back, and commands that stop before their stamp."""

import random
import threading
from contextlib import suppress
from functools import partial

import pytest

import registry
from registry.attest import client
from registry.errors import InputError, RefusedError, UnavailableError
from registry.workflows import appending, reporting
from registry.workflows.stamping import OWED
from support.authority import Authority, Loopback
from support.owner import ASHWIN, LEVELS, moment
from support.scenes import SCENES, Stages

NONSENSE = {
    "an error": lambda authority, query: (503, b"busy"),
    "nothing": lambda authority, query: (200, b""),
    "a page": lambda authority, query: (200, b"<html>Sign in to use this network</html>"),
    "noise": lambda authority, query: (200, random.Random(0).randbytes(200_000)),
    "half a token": lambda authority, query: (200, authority.reply(query)[:300]),
    "another's token": lambda authority, query: (200, authority.token(b"another message")),
    "the year 9999": lambda authority, query: (200, authority.reply(query, moment("9999-01-01"))),
    "the last second": lambda authority, query: (200, authority.reply(query, moment("2999-12-31T23:59:59"))),
}


@pytest.mark.parametrize("answer", NONSENSE)
def test_nonsense_leaves_a_stamp_owed_and_never_spoils_a_good_answer(offline, answer):
    with (
        Authority(offline.now) as good,
        Loopback(lambda handler, query: handler.answer(*NONSENSE[answer](good, query))) as bad,
    ):
        offline.stamp(tsa=bad.url)
        assert offline.with_history().status()["stamp_owed"] and offline.warnings[-1] == OWED
        assert "stamp" not in [entry["kind"] for entry in offline.log()]
        assert not offline.stamp(tsa=good.url, tsa_roots=good.root_pem)["owed"]
    assert offline.verify()["ok"]


def test_a_slow_authority_holds_no_lock_and_fails_no_command(owner, monkeypatch):
    monkeypatch.setattr(client, "ask", partial(client.ask, timeout=0.3))
    owner.evaluated()
    over = threading.Event()

    def stall(query):
        owner.note("ashwin", "Written while the authority thinks.")
        over.wait(30)
        return b""

    monkeypatch.setattr(owner.authority, "reply", stall)
    assert owner.append_months([1]).warnings[-1] == OWED
    over.set()
    assert [entry["kind"] for entry in owner.log()][-3:] == ["append", "calls", "note"]


def test_a_clock_that_stepped_back_is_no_error_and_backdates_nothing(owner):
    owner.evaluated().append_months([1, 2])
    owner.now = moment("2025-03-01T01:00")
    owner.withdraw("ashwin", reason="The clock is wrong.")
    assert any("this machine's clock" in each for each in owner.warnings)
    owner.now = moment("2020-01-01")
    with pytest.raises(InputError, match="has not closed"):
        owner.append("nakshatra", period="2025-03", values={"level": LEVELS[3]})
    owner.note("ashwin", "It is worse.")
    assert owner.log()[-1]["time"] == "2025-03-02T09:00:00Z"
    owner.status(), owner.report("ashwin"), owner.rotate_key(), owner.published()
    found = owner.at("2025-03-03").verified()
    assert found["ok"] and found["reports"][0]["segments"]["prospective"]["n"] == 1


def test_evaluating_leaves_no_stamp_owed(owner):
    assert not owner.evaluated().status()["stamp_owed"] and OWED not in owner.warnings


@pytest.mark.parametrize("name", ["append", "freeze", "call", "withdraw"])
def test_a_rerun_says_that_the_first_run_left_its_stamp_owing(tmp_path, authority, name):
    scene = SCENES[name]
    owner = Stages(tmp_path, authority).fresh(scene.stage)
    authority.down = True
    scene.run(owner)
    owner.warnings.clear()
    with suppress(InputError, RefusedError):
        scene.run(owner)
    assert owner.warnings.count(OWED) == 1


def test_deferred_stamps_are_asked_for_by_stamp_alone(owner):
    options = {"home": owner.folder / "home", "observer": owner.listener, "clock": lambda: owner.now}
    deferring = registry.Registry(owner.with_history().path, defer_stamps=True, **options)
    assert deferring.freeze(ASHWIN)["stamp"]["owed"] and owner.warnings[-1] == OWED
    assert not deferring.stamp()["owed"]
    assert [entry["kind"] for entry in owner.log()].count("stamp") == 2


def fail(*_):
    raise UnavailableError("The disk went away.")


def test_a_grid_whose_read_was_spent_is_shown_by_the_next_report(offline, monkeypatch):
    offline.evaluated()
    with monkeypatch.context() as patch:
        patch.setattr(reporting, "settle", fail)
        with pytest.raises(UnavailableError, match=r"already logged stands \(read\)"):
            offline.evaluate("ashwin", grid=True)
    assert len(offline.report("ashwin")["grid"]) == 13
    assert offline.published().verified()["ok"]


def test_repeating_an_append_makes_the_calls_that_its_code_did_not(tmp_path, authority, monkeypatch):
    scene = SCENES["code_append"]
    owner = Stages(tmp_path, authority).fresh(scene.stage)
    with monkeypatch.context() as patch:
        patch.setattr(appending, "settle", fail)
        with pytest.raises(UnavailableError, match=r"already logged stands \(append\)"):
            scene.run(owner)
    assert not scene.run(owner)["stamp"]["owed"]
    after = owner.log()
    assert [entry["kind"] for entry in after][-3:] == ["append", "calls", "stamp"]
    assert scene.run(owner)["stamp"] is None and owner.log() == after
