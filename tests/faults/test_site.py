"""What a `publish` that fails, or finds other files, leaves in its folder."""

import errno
import itertools
import os
import signal

import pytest

from registry.errors import InputError, UnavailableError, VerificationError
from registry.record import site
from support.owner import method


@pytest.fixture
def published(offline):
    return offline.evaluated().published().append_months([1])


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def spoil_moves(patch, folder, spoil):
    """Calls `spoil` with the number of each rename into the folder, just before it."""
    replace, numbers = os.replace, itertools.count(1)

    def spoiled(source, target):
        if os.path.dirname(target) == str(folder):
            spoil(next(numbers))
        replace(source, target)

    patch.setattr(site.os, "replace", spoiled)


def failing(numbers):
    def spoil(number):
        if number in numbers:
            raise OSError(errno.EIO, "Input/output error")

    return spoil


def test_a_rename_that_fails_puts_the_previous_site_back(published, monkeypatch):
    before = contents(published.site)
    for number in range(1, len(before) + 1):
        with monkeypatch.context() as patch:
            spoil_moves(patch, published.site, failing({number}))
            with pytest.raises(UnavailableError, match=r"Input/output error.*already logged stands \(read\)"):
                published.published()
        assert contents(published.site) == before


def test_a_site_that_could_not_be_put_back_says_so_and_the_next_publish_mends_it(published, monkeypatch):
    names = contents(published.site).keys()
    with monkeypatch.context() as patch:
        spoil_moves(patch, published.site, failing(range(len(names), 100)))
        with pytest.raises(UnavailableError, match="two sites"):
            published.published()
    with pytest.raises(VerificationError):
        published.verified()
    assert published.verified(published.site / "record.zip")["ok"]
    with monkeypatch.context() as patch:  # a second failure must not forget which files are ours
        spoil_moves(patch, published.site, failing({1}))
        with pytest.raises(UnavailableError):
            published.published()
    assert published.published().verified()["ok"]
    assert contents(published.site).keys() == names


def test_ctrl_c_between_renames_waits_for_the_last(published, monkeypatch):
    before = contents(published.site)
    spoil_moves(
        monkeypatch, published.site, lambda number: number == 2 and signal.raise_signal(signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        published.published()
    assert published.verified()["ok"]
    assert contents(published.site).keys() == before.keys() and contents(published.site) != before


@pytest.mark.parametrize("name", ["index.html", "record.zip", ".registry-publishing"])
def test_a_link_is_neither_followed_nor_replaced(published, name):
    elsewhere = published.folder / "elsewhere"
    if (published.site / name).exists():
        (published.site / name).rename(elsewhere)
    else:
        elsewhere.mkdir()
    (published.site / name).symlink_to(elsewhere)
    before = contents(published.folder)
    with pytest.raises(InputError, match="did not write it"):
        published.published()
    assert (published.site / name).is_symlink() and contents(published.folder) == before


@pytest.mark.parametrize("had_a_site", [True, False])
def test_a_page_of_the_users_is_not_replaced(published, had_a_site):
    folder = published.site if had_a_site else published.folder / "home page"
    folder.mkdir(exist_ok=True)
    (folder / "index.html").write_text("mine")
    before = contents(published.folder)
    with pytest.raises(InputError, match=r"index\.html exists"):
        published.publish(out=folder)
    assert contents(published.folder) == before


def test_other_files_stay_even_in_the_scratch_folder(published):
    (published.site / ".registry-publishing").mkdir()
    mine = [published.site / "CNAME", published.site / ".registry-publishing" / "index.html"]
    for path in mine:
        path.write_text("mine")
    assert published.published().verified()["ok"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]


def test_files_no_longer_published_go_unless_the_user_changed_them(published):
    alone = contents(published.site).keys()
    published.freeze(method("second", cut="none"))
    extra = sorted(contents(published.published().site).keys() - alone)
    (published.site / extra[0]).write_text("mine")
    assert published.published("ashwin").verified()["ok"]
    assert contents(published.site).keys() == {*alone, extra[0]}
