import pytest

from registry import InputError, RefusedError
from support.owner import method, status_of

MODEL = """
def call(history, threshold):
    level = history["level"]
    if len(level) < 2:
        return None
    return 100 * (level.iloc[-1] / level.iloc[-2] - 1) > threshold
"""


def coded(owner, monkeypatch, source, **changes):
    monkeypatch.chdir(owner.folder)
    owner.with_history().write("model.py", source)
    return method(**{"rule": None, "code": "model.py", "parameters": {"threshold": -1}, **changes})


def test_the_frozen_bytes_run_and_only_a_reader_who_runs_them_gives_credit(owner, monkeypatch):
    python = coded(owner, monkeypatch, MODEL)
    assert owner.freeze(python)["segments"]["in_sample"]["hits"] == 26
    owner.write("model.py", "def call(history, threshold): return 1")
    with pytest.raises(RefusedError, match="its files"):
        owner.freeze(python)
    assert owner.evaluate("ashwin")["segments"]["holdout"]["hits"] == 18
    unrun = owner.append_months([1, 2, 3]).published().verified()
    assert (status_of(unrun, "replay"), unrun["reports"][0]["segments"]["prospective"]["n"]) == (
        "unconfirmed",
        0,
    )
    run = owner.verified(run_code=True)
    assert (run["ok"], run["reports"][0]["segments"]["prospective"]["n"]) == (True, 2)


def test_code_that_crashes_misses_its_call_and_blocks_no_append(owner, monkeypatch):
    source = (
        "def call(history):\n    assert str(history.index[-1]) != '2025-01', 'no January'\n    return 1\n"
    )
    owner.freeze(coded(owner, monkeypatch, source, cut="none", parameters=None, baseline=None))
    forward = owner.append_months([1, 2, 3]).report("ashwin")["segments"]["prospective"]
    assert (forward["n"], forward["missed"]) == (1, 1)
    assert sum("no January" in warning for warning in owner.warnings) == 1


def test_code_that_never_works_is_not_frozen_though_its_read_is_logged(offline, monkeypatch):
    with pytest.raises(InputError, match="ZeroDivisionError"):
        offline.freeze(coded(offline, monkeypatch, "def call(history, threshold): return 1 / 0"))
    assert [entry["kind"] for entry in offline.log("ashwin")] == ["draft", "read"]


def test_attachments_are_frozen_with_the_code(offline, monkeypatch):
    python = coded(
        offline,
        monkeypatch,
        "def call(history): return float(open('side.txt').read())",
        parameters=None,
        attachments=["side.txt"],
    )
    offline.write("side.txt", "-1")
    offline.freeze(python)
    offline.write("side.txt", "1")
    assert offline.evaluate("ashwin")["segments"]["holdout"]["hits"] == 16


@pytest.mark.parametrize("cut", ["2022-12", "no such period"])
def test_a_refused_edit_does_not_claim_that_unchanged_code_changed(offline, monkeypatch, cut):
    python = coded(offline, monkeypatch, MODEL)
    offline.freeze(python)
    with pytest.raises(RefusedError, match=r"would have changed cut\.") as refusal:
        offline.freeze(python | {"cut": cut})
    assert not any("def call" in line for line in refusal.value.diff)
