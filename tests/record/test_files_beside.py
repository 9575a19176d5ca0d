"""The page and tables of a site, and the wording of its results, when the owner signs false ones."""

import pytest

from registry import VerificationError
from support.owner import status_of
from support.simulator import Simulator


@pytest.fixture
def parts(offline):
    return Simulator(offline.evaluated()).parts().draw()


@pytest.fixture
def check(offline, parts, tmp_path):
    return lambda **options: offline.verified(parts.write(tmp_path / "spoiled"), **options)


def test_simulators_unspoiled_site_passes(check):
    assert check()["ok"]


def test_signed_page_that_shows_other_figures_fails(parts, check):
    parts.files["index.html"] += b"<p>36 of 36</p>"
    with pytest.raises(VerificationError, match=r"index\.html does not show"):
        check()


def test_signed_extra_file_fails(parts, check):
    parts.files["summary.html"] = b"<p>36 of 36</p>"
    with pytest.raises(VerificationError, match=r"summary\.html does not show"):
        check()


@pytest.mark.parametrize("release", [{}, {"release": "0"}])
def test_signed_table_with_a_false_call_fails(parts, check, release):
    parts.manifest |= release
    parts.files["calls.csv"] = parts.files["calls.csv"].replace(b"holdout", b"prospective", 1)
    with pytest.raises(VerificationError, match=r"of calls\.csv is not what the log gives"):
        check()


def test_false_sentence_fails(parts, check):
    parts.report["checks"][0]["answer"] = "Audited."
    parts.draw()
    with pytest.raises(VerificationError, match=r"checks\[0\]\.answer"):
        check()


def test_page_of_another_release_is_unconfirmed(offline, parts, check, tmp_path):
    parts.manifest["release"], parts.files["index.html"] = "0", b"<p>36 of 36</p>"
    assert status_of(check(), "results") == "unconfirmed"
    assert offline.verified(tmp_path / "spoiled" / "record.zip", html=tmp_path / "own.html")["ok"]
    assert "ashwin" in (tmp_path / "own.html").read_text()


@pytest.mark.parametrize("name", ["index.html", "calls.csv", "results.json"])
def test_file_changed_or_removed_after_signing_fails(offline, name):
    path = offline.evaluated().published().site / name
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(VerificationError, match="not the file that was signed"):
        offline.verified()
    path.unlink()
    with pytest.raises(VerificationError, match="is missing"):
        offline.verified()
