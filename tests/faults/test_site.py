"""What a `publish` that fails, or finds other files, leaves in its folder."""

import errno
import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest

from registry.errors import InputError, UnavailableError, VerificationError
from support.owner import method


@pytest.fixture
def published(offline):
    return offline.evaluated().published().append_months([1])


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def shown(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}


@pytest.fixture
def no_links(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "symlink", refuse)


def spoil_moves(patch, folder, spoil):
    """Calls `spoil` with the number of each rename within the folder, just before it."""
    replace, numbers = os.replace, itertools.count(1)

    def spoiled(source, target):
        if folder in Path(target).parents:
            spoil(next(numbers))
        replace(source, target)

    patch.setattr(os, "replace", spoiled)


def failing(numbers):
    def spoil(number):
        if number in numbers:
            raise OSError(errno.EIO, "Input/output error")

    return spoil


@pytest.mark.parametrize("change", ["first", "same files", "more files", "fewer files"])
def test_whenever_it_stops_the_folder_shows_one_whole_site_and_can_be_published_to(
    published, monkeypatch, change
):
    if change == "first":
        shutil.rmtree(published.site)
    elif change != "same files":
        published.freeze(method("second", cut="none"))
    names = ["ashwin"] if change == "fewer files" else []
    before, stops = shown((published.published() if names else published).site), []

    def keep_a_copy(number):
        stops.append(shutil.copytree(published.site, published.folder / f"stop{number}", symlinks=True))

    with monkeypatch.context() as patch:
        spoil_moves(patch, published.site, keep_a_copy)
        after = shown(published.published(*names).site)
    states = [shown(stop) for stop in stops]
    assert states == [before] * states.count(before) + [after] * states.count(after)
    assert before in states and after in states
    for stop in (stops[1], stops[states.index(after) - 1], stops[states.index(after)], stops[-1]):
        published.publish(*names, out=stop)
        assert contents(stop).keys() == after.keys() and not any(map(Path.is_symlink, stop.iterdir()))
        assert published.verified(stop)["ok"]


@pytest.mark.parametrize("links", [True, False])
def test_a_rename_that_fails_leaves_the_previous_site(published, monkeypatch, request, links):
    before = contents(published.site)
    if not links:
        request.getfixturevalue("no_links")
    for number in range(1, len(before) + links + 1):
        with monkeypatch.context() as patch:
            spoil_moves(patch, published.site, failing({number}))
            with pytest.raises(UnavailableError, match=r"Input/output error.*already logged stands \(read\)"):
                published.published()
        assert contents(published.site) == before
        assert not any(map(Path.is_symlink, published.site.iterdir()))


def test_a_disk_that_fails_after_the_switch_leaves_the_new_site_and_a_warning(published, monkeypatch):
    before = shown(published.site)
    spoil_moves(monkeypatch, published.site, failing(range(len(before) + 3, 100)))
    assert published.published().verified()["ok"] and shown(published.site) != before
    assert any("Publish again before you copy it" in warning for warning in published.warnings)


def test_without_links_a_site_that_could_not_be_put_back_says_so_and_is_mended(
    published, monkeypatch, no_links
):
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


@pytest.mark.parametrize("name", ["shown", "staged"])
def test_a_planted_link_cannot_draw_a_private_file_into_the_site(published, name):
    scratch, private = published.site / ".registry-publishing", published.folder / "private"
    scratch.mkdir()
    private.mkdir()
    (private / "secret").write_text("mine")
    (scratch / name).symlink_to(private)
    if name != "shown":
        (scratch / "shown").symlink_to(name)
    (published.site / "secret").symlink_to(".registry-publishing/shown/secret")
    with pytest.raises(InputError, match="did not write it"):
        published.published()
    assert (private / "secret").read_text() == "mine" and (published.site / "secret").is_symlink()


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
