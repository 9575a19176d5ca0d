"""`--since`, `--against` and witnesses, end to end."""

import shutil
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

import registry
from conformance.honest import true_levels
from record import scenarios as made
from registry import InputError, VerificationError
from support.owner import LEVELS, Owner, method, status_of


def notes_of(findings, check):
    return " ".join(next(each["notes"] for each in findings["checks"] if each["name"] == check))


def twin_of(owner):
    """A second owner with the same key and the same log so far."""
    shutil.copytree(owner.folder, owner.folder.with_name("twin"))
    twin = Owner(owner.folder.with_name("twin"), owner.authority, init=False)
    twin.now = owner.now
    return twin


def test_since_takes_a_folder_a_zip_or_a_database(offline, tmp_path):
    made.worked(offline, 1).publish(out=tmp_path / "early")
    offline.backup(tmp_path / "early.db")
    offline.append_months([2]).published()
    for older in ("early", "early/record.zip", "early.db"):
        assert "extends the earlier copy" in notes_of(offline.verified(since=tmp_path / older), "one_history")
    with pytest.raises(VerificationError, match="is shorter than"):
        offline.verified(tmp_path / "early", since=offline.site)


def test_fork_passes_alone_and_fails_against_the_other(offline):
    twin = twin_of(made.worked(offline, 1))
    offline.append_months([2]).published()
    twin.at("2025-03-02").append("nakshatra", period="2025-02", values={"level": LEVELS[2] + 1})
    assert twin.append_months([3]).published().verified()["ok"]
    for check in (twin.verified, twin.verify):
        with pytest.raises(VerificationError, match="does not begin with"):
            check(since=offline.site)


def test_damaged_earlier_copy_is_the_readers_fault(offline):
    record = (offline.evaluated().published().site / "record.zip").read_bytes()
    (offline.folder / "old.zip").write_bytes(record[:-40])
    with pytest.raises(InputError, match="--since is damaged"):
        offline.verified(since=offline.folder / "old.zip")


def test_against_a_database_quotes_no_value(offline):
    theirs = offline.write("theirs.csv", true_levels().replace(f",{LEVELS[2]}", ",90"))
    with pytest.raises(VerificationError, match="level in 2025-02") as caught:
        made.worked(offline).verify(against=theirs)
    assert str(LEVELS[2]) not in str(caught.value)


def test_against_lists_a_first_value_that_was_revised(offline):
    findings = made.revised(offline).published().verified(against=offline.write("theirs.csv", true_levels()))
    assert findings["ok"] and "1 first value later revised (level in 2025-03)" in notes_of(findings, "data")


def test_value_between_two_true_ones_is_pointed_out(offline):
    made.revised(offline).append("nakshatra", period="2025-03", values={"level": LEVELS[3]}, revise=True)
    findings = offline.published().verified(against=offline.write("theirs.csv", true_levels()))
    assert "between a first and a latest one" in notes_of(findings, "data")


def test_against_withheld_data_confirms_nothing(offline):
    made.worked(offline).published(withhold="data")
    assert (
        status_of(offline.verified(against=offline.write("theirs.csv", true_levels())), "data")
        == "unconfirmed"
    )


def test_against_must_name_one_of_several_datasets(offline):
    made.frozen(offline.evaluated(), "direction")
    theirs = offline.published().write("theirs.csv", true_levels(0))
    with pytest.raises(InputError, match="which dataset"):
        offline.verified(against=theirs)
    assert status_of(offline.verified(against=f"nakshatra={theirs}"), "data") == "passed"


def test_rescaling_that_is_undone_cannot_pass_against_true_data(offline):
    rows = made.frozen(offline, "direction", rule="level > 400", parameters=None, cut="none")
    tenth = {key: [level / 10, signal] for key, (level, signal) in rows.items()}
    made.append(
        offline.at("2025-02-02"), tenth, made.MONTHS[30:37], rescale=True
    )  # so February is called down
    made.append(offline.at("2025-03-02"), rows, made.MONTHS[30:38], rescale=True)
    findings = offline.published().verified(against=offline.write("theirs.csv", made.csv_of(rows)))
    assert status_of(findings, "data") == "unconfirmed" and "depend on a rescaling" in notes_of(
        findings, "data"
    )


@contextmanager
def witness_of(owner, home, monkeypatch):
    monkeypatch.setattr("registry.attest.witness.time", SimpleNamespace(time=lambda: owner.authority.now))
    server = registry.witness_server(owner.show_key()["key"], port=0, home=home)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        owner.add_witness(server.url, key=registry.witness_key(home=home))
        yield registry.witness_key(home=home)
    finally:
        server.shutdown()
        server.server_close()


def test_witness_confirms_one_of_two_histories(owner, tmp_path, monkeypatch):
    with witness_of(owner, tmp_path / "witness", monkeypatch) as key:
        owner.with_history().freeze(method("gut", rule=None, parameters=None, submitted=True, cut="none"))
        twin = twin_of(owner)
        for each, call in ((owner, "up"), (twin, "down")):
            each.at("2025-01-20").call("gut", call)
        for each in (owner, twin):
            each.append_months([1, 2]).published()
    assert owner.verified(witnesses=key)["ok"]
    stranger = registry.witness_key(home=tmp_path / "stranger")
    for findings in (twin.verified(witnesses=key), owner.verified(), owner.verified(witnesses=stranger)):
        assert status_of(findings, "one_history") == "unconfirmed"
        assert findings["reports"][0]["segments"]["prospective"]["n"] == 1
    assert owner.verified(witnesses=key, tsa_roots=[])["ok"]  # a cosignature attests time as well
