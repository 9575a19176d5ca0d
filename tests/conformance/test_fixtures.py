"""A database and a record written by the first release. Every later one must open them."""

import shutil

import pytest

import registry
from conformance.reading import FIXTURES, assert_holds
from support.owner import LEVELS, Owner, moment

FIGURES = {
    "parameters": {"threshold": -1},
    "frozen": {"claimed": "2025-01-02T12:00:00Z", "attested": "2025-01-02T12:00:01Z"},
    "holdout_status": "pristine",
    "trials": 13,
    "reads": {"holdout": {"granted": 2}},
    "segments": {
        "in_sample": {"n": 29, "hits": 26},
        "holdout": {"n": 36, "hits": 18, "hits_needed": 24},
        "interim": {"n": 1},
        "prospective": {"n": 5, "hits": 2, "verdict": "undecided"},
    },
}
READER = {"tsa_roots": FIXTURES / "root.pem", "now": moment("2025-07-15")}


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    """With no authority to ask: the one that its settings name is gone, and its port may be another's."""
    monkeypatch.setenv("REGISTRY_KEY", (FIXTURES / "test-only.key").read_text())
    monkeypatch.setattr("registry.workflows.session.Settings.offline", True)
    shutil.copyfile(FIXTURES / "registry.sqlite", tmp_path / "registry.db")
    return Owner(tmp_path, now="2025-07-15", init=False)


def test_first_record_verifies_with_its_figures():
    findings = registry.verify(FIXTURES / "record.zip", **READER)
    assert findings["ok"]
    assert_holds(findings["reports"][0], FIGURES)


def test_first_database_verifies_and_reports_its_figures(reopened):
    assert reopened.verify(since=FIXTURES / "record.zip", **READER)["ok"]
    assert_holds(reopened.report("ashwin"), FIGURES)


def test_first_database_can_be_continued(reopened):
    reopened.at("2025-08-02").append("nakshatra", period="2025-07", values={"level": LEVELS[7]})
    findings = reopened.published().verified(since=FIXTURES / "record.zip", tsa_roots=READER["tsa_roots"])
    assert findings["ok"]
    assert_holds(findings["reports"][0], {"segments": {"prospective": {"n": 6, "hits": 3}}})
