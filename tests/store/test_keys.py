"""Keys, their rotation, backups, and databases that were restored or forked."""

import shutil
import stat
from pathlib import Path

import pytest

import registry
from registry.errors import InputError, UnavailableError
from registry.ledger.note import SignerKey
from support.owner import ASHWIN, status_of


def restores(owner):
    return [entry["kind"] for entry in owner.log()].count("restore")


def kept(owner, name="copy.db"):
    return Path(owner.backup(owner.folder / name)["path"])


def test_secrets_are_closed_to_others_and_the_key_is_not_in_the_database(offline):
    copy = kept(offline)
    files = [offline.path, copy, *(offline.folder / "home").iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    assert offline.export_key()[-40:].encode() not in copy.read_bytes()


@pytest.mark.parametrize(
    "text", [None, "", "nonsense\xff", SignerKey.generate("example.org/test").encode()], ids="abcd"
)
def test_without_its_key_a_registry_shows_no_result_and_is_not_written(offline, text):
    file = Path(offline.evaluated().show_key()["file"])
    file.unlink() if text is None else file.write_text(text)
    before = offline.path.read_bytes()
    for work in (lambda: offline.report("ashwin"), offline.published, offline.rotate_key, offline.export_key):
        with pytest.raises(UnavailableError, match="private key"):
            work()
    assert offline.path.read_bytes() == before and not offline.site.exists()
    assert offline.status()["size"] and offline.verify()["ok"] and kept(offline).exists()


def test_an_exported_key_signs_on_another_machine_and_is_not_saved_there(offline, tmp_path, monkeypatch):
    monkeypatch.setenv("REGISTRY_KEY", offline.evaluated().export_key() + "\n")
    registry.Registry(offline.path, home=tmp_path / "other").note("ashwin", "From a job.")
    assert [path.suffix for path in (tmp_path / "other").iterdir()] == [".checkpoint"]
    assert offline.verify()["ok"]


def test_a_wrong_key_in_the_environment_is_named_but_not_quoted(offline, monkeypatch):
    Path(offline.show_key()["file"]).unlink()
    monkeypatch.setenv("REGISTRY_KEY", wrong := SignerKey.generate("example.org/test").encode())
    with pytest.raises(UnavailableError, match="REGISTRY_KEY") as raised:
        offline.with_history()
    assert wrong[-20:] not in str(raised.value)


def test_after_a_rotation_the_old_key_vouches_for_all_and_signs_nothing(offline, monkeypatch):
    old, secret = offline.evaluated().show_key()["key"], offline.export_key()
    rotated = offline.rotate_key()
    assert rotated["earlier"] == [old] and offline.export_key() != secret
    assert offline.published().verified(key=old)["ok"]
    assert status_of(offline.verified(key=rotated["key"]), "signature") == "unconfirmed"
    monkeypatch.setenv("REGISTRY_KEY", secret)
    Path(rotated["file"]).unlink()  # as on a job's machine
    with pytest.raises(UnavailableError, match="rotation"):
        offline.note("ashwin", "With the old key.")


def test_a_backup_replaces_nothing(offline):
    (link := offline.folder / "link.db").symlink_to(offline.folder / "absent")
    for target in (offline.path, link, offline.folder):
        with pytest.raises(InputError, match="already exists"):
            offline.backup(target)
    with pytest.raises(UnavailableError, match="No such file"):
        offline.backup(offline.folder / "absent" / "copy.db")


def test_the_latest_backup_is_restored_without_a_word(offline):
    kept(offline.evaluated()).replace(offline.path)
    assert offline.report("ashwin")["restored"] == 0


@pytest.mark.parametrize("rotate", ["never", "before the backup", "after the backup", "as the first write"])
def test_a_restore_that_forgets_a_read_needs_a_reason_and_is_published(offline, rotate):
    offline.with_history().freeze(ASHWIN)
    if rotate == "before the backup":
        offline.rotate_key()
    copy = kept(offline)
    if rotate == "after the backup":
        offline.rotate_key()
    offline.evaluate("ashwin")
    shutil.copy(copy, offline.path)

    for work in (lambda: offline.evaluate("ashwin"), offline.rotate_key, offline.stamp):
        with pytest.raises(InputError, match="older copy"):
            work()
    assert offline.path.read_bytes() == copy.read_bytes()
    assert offline.status()["older_copy"] and status_of(offline.verify(), "one_history") == "unconfirmed"

    if rotate == "as the first write":
        offline.rotate_key(reason="The disk died.")
    assert offline.evaluate("ashwin", reason="The disk died.")["restored"] == 1
    assert "now logged" in offline.warnings[-1]
    assert offline.published().verified()["reports"][0]["restored"] == 1
    assert "The disk died." in (offline.site / "results.json").read_text()


def test_a_backup_from_before_a_rotation_is_called_older_though_the_key_is_the_new_one(offline, monkeypatch):
    copy = kept(offline)
    offline.rotate_key()
    monkeypatch.setenv("REGISTRY_KEY", offline.export_key())
    copy.replace(offline.path)
    with pytest.raises(InputError, match="older copy"):
        offline.with_history()


def test_each_change_between_two_forks_needs_a_reason(offline):
    twin = registry.Registry(
        kept(offline.evaluated()), home=offline.folder / "home", observer=offline.listener
    )
    offline.note("ashwin", "Up.")
    for fork in (twin, offline, twin):
        with pytest.raises(InputError, match="fork"):
            fork.note("ashwin", "Down.")
        fork.note("ashwin", "Down.", reason="I keep two.")
    assert (restores(offline), restores(twin)) == (1, 2)


def test_a_restore_is_logged_once_though_the_home_never_heard_of_it(offline):
    copy = kept(offline.evaluated())
    offline.note("ashwin", "Lost.")
    copy.replace(offline.path)
    (memory,) = (offline.folder / "home").glob("*.checkpoint")
    stale = memory.read_bytes()
    offline.note("ashwin", "Back.", reason="The disk died.")
    memory.write_bytes(stale)  # as after a kill that followed the commit
    assert offline.report("ashwin")["restored"] == 1


def test_a_restore_on_a_new_machine_is_noticed_by_the_site_and_logged(offline):
    copy = kept(offline.evaluated())
    offline.published()
    copy.replace(offline.path)
    next((offline.folder / "home").glob("*.checkpoint")).unlink()
    with pytest.raises(InputError, match="fork"):
        offline.published()
    assert offline.published(reason="A new laptop.").verified()["reports"][0]["restored"] == 1


def test_a_damaged_memory_of_the_last_checkpoint_stops_writes(offline):
    next((offline.folder / "home").glob("*.checkpoint")).write_bytes(b"\xff")
    with pytest.raises(UnavailableError, match="last checkpoint signed"):
        offline.with_history()
