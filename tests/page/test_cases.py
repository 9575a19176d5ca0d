"""Whatever a reader should be wary of is said on the page, in words."""

import shutil

import pandas as pd
import pytest

from page.records import Page, page_of, prices, results_of
from registry.errors import RefusedError
from registry.page.drawing import draw_site
from support.owner import ASHWIN, LEVELS, method

SUBMITTED = {"rule": None, "parameters": None, "submitted": True, "cut": "none"}
CODE = "def call(history):\n    return 1 if history['level'].iloc[-1] < 1e9 else -1\n"


def says(page, *phrases):
    assert [phrase for phrase in phrases if phrase not in page.text] == []


def test_worked_example_opens_in_plain_sentences(owner):
    owner.evaluated()
    for refused in (lambda: owner.evaluate("ashwin"), lambda: owner.freeze(method(delay=1))):
        with pytest.raises(RefusedError):
            refused()
    owner.note("ashwin", "The vendor changed its name.")
    page = page_of(owner.append_months())
    says(
        page,
        "frozen no later than 2 January 2025 at 12:00:01 UTC, as attested by Test authority",
        "It has 6 prospective observations. Its hit rate there is 50.0% (3 of 6), against 66.7% for the baseline",
        "The verdict is undecided",
        "1 of 1 frozen experiment",
        "published on 2 August 2025. The next update is due once the next period closes, on 1 September 2025",
        "No logged read touched the holdout before the freeze. The log holds 2 attempts",
        "Counts of reads are a lower bound",
        "Historical, arrived after the freeze: 1 call",
        "An edit was refused",
        "Note: The vendor changed its name.",
        "Taken on trust the values of level",
        "Closing time 24:00 UTC",
        ASHWIN["rule"],
        *("The owner supplied the data", "could have seen the holdout", "Identity is unchecked", "on paper"),
        f"registry verify record.zip --key={results_of(owner)['key']}",
    )
    assert page.row("Hits") == ["26", "18", "3"]
    assert page.row("2025-06") == ["down", "1.00%", "miss", "Prospective"]
    assert "pristine" not in page.text.lower()


def test_unattested_freeze_rests_on_the_owners_clock(offline):
    page = page_of(offline.evaluated().append_months())
    says(page, "12:00 UTC, by the owner's clock only", "It has 0 prospective observations")
    says(page, "Forward, by the owner's clock only: 6 calls")
    assert "unattested" in (offline.site / "ashwin.svg").read_text()


def test_reused_holdout_is_never_called_out_of_sample(owner):
    owner.evaluated().freeze(method("second", supersedes="ashwin"))
    owner.evaluate("second", reason="A second idea.")
    page = page_of(owner, "second")
    says(
        page, "Holdout, reused: not out-of-sample", "“A second idea.”", "supersedes undisclosed experiment 1"
    )
    says(page, "1 of 2 frozen experiments in the owner's registry; 1 is not disclosed", "20 \u00d7 2 = 40")
    assert "Historical out-of-sample" not in page.text
    says(page_of(owner, "ashwin"), "Superseded. It was followed by undisclosed experiment 2")


def test_no_holdout_is_said(owner):
    owner.with_history().freeze(method(cut="none"))
    page = page_of(owner)
    says(page, "There is no holdout")
    assert page.row("Figure") == ["In sample", "Prospective"]


def test_submitted_forecast_has_its_deadline_and_no_history(owner):
    owner.with_history().freeze(
        method(**SUBMITTED, kind="forecast", level=None, target="level", deadline="10d")
    )
    owner.call("ashwin", 101.5, period="2025-01")
    page = page_of(owner.append_months([1, 2]))
    says(
        page, "It has 1 prospective observation.", "Each call had a deadline 10 days after its window opened"
    )
    says(page, "1 window had no call", "Submitted calls have no history", "could have kept two logs")
    assert page.row("Figure") == ["Prospective"]
    assert "How the rule was chosen" not in page.text


def test_code_is_shown_and_needs_running_for_credit(owner):
    owner.write("model.py", CODE)
    terms = method(rule=None, parameters=None, code="model.py")
    owner.with_history().freeze(owner.write("m.toml", "".join(f'{k} = "{v}"\n' for k, v in terms.items())))
    owner.evaluate("ashwin")
    says(page_of(owner), "Unless the reader runs that, with --run-code", "iloc[-1] < 1e9", "with your rights")


def test_withheld_rule_is_named_and_absent(owner):
    owner.evaluated().evaluate("ashwin", grid=True)
    page = page_of(owner.append_months(), withhold=["rule"])
    says(page, "Rule withheld", "Prospective if the call itself was attested in time")
    assert "threshold" not in page.markup
    assert "pct_change" not in page.markup


@pytest.mark.parametrize("kind", ["direction", "position"])
def test_withheld_data_is_owner_reported_with_no_chart(owner, kind):
    owner.with_history().freeze(method(kind=kind))
    owner.evaluate("ashwin")
    page = page_of(owner.append_months([1, 2, 3]), withhold=["data"])
    says(
        page,
        "The owner reports 2 prospective observations",
        "Owner-reported.",
        "never pooled (owner-reported)",
    )
    assert page.charts == []
    assert "owner-reported" in (owner.site / "ashwin.svg").read_text()


def test_revision_is_restated_beside_the_first_figures(owner):
    owner.evaluated().append_months()
    owner.append("nakshatra", period="2025-07", values={"level": LEVELS[6] * 0.99}, revise=True)
    page = page_of(owner)
    says(page, "Restated: the same calls, scored on the latest data", "1 revised")
    assert [row[-1] for row in page.rows if row[0] == "Hits"] == ["3", "1", "2"]


def test_overdue_and_withdrawn_are_said_first(owner):
    owner.evaluated().append_months([1, 2]).at("2025-06-10")
    says(page_of(owner), "The data lacks 3 closed periods", "has been due since 1 April 2025")
    owner.withdraw("ashwin", reason="It lost.")
    says(page_of(owner), "It was withdrawn on 10 June 2025", "“It lost.”")
    assert "overdue · withdrawn" in (owner.site / "ashwin.svg").read_text(encoding="utf-8")


def test_withdrawal_without_a_stamp_does_not_end_it(owner):
    owner.evaluated().authority.down = True
    owner.withdraw("ashwin", reason="It lost.")
    says(page_of(owner), "Withdrawal not attested")


def test_ended_experiment_is_owed_no_update(owner):
    owner.with_history().freeze(method(until="2025-03"))
    owner.evaluate("ashwin")
    says(page_of(owner.append_months()), "Ended. It ran to 2025-03", "No further update is due")


def test_value_logged_early_is_void(owner):
    owner.evaluated().at("2025-02-02").authority.now -= 10 * 86_400
    owner.append("nakshatra", period="2025-01", values={"level": LEVELS[1]})
    says(page_of(owner.at("2025-02-03")), "Values for 2025-01 were logged before the period closed")


def test_restored_log_is_said(owner):
    older = shutil.copy(owner.evaluated().path, owner.folder / "older.db")
    owner.note("ashwin", "This is lost.")
    shutil.copy(older, owner.path)
    says(page_of(owner, reason="The disk failed."), "restored from an older copy once", "“The disk failed.”")


def test_calendar_delay_and_sources_are_stated(owner):
    days = pd.bdate_range("2020-01-01", "2024-12-31", name="date")
    reading = {"frequency": "monthly", "aggregate": "mean", "close": "16:00 America/New_York"}
    owner.append("nakshatra", prices(days, ["level", "rate"]).reset_index(), **reading)
    terms = {"rule": "change(rate) > 0", "parameters": None, "sources": {"rate": "The central bank"}}
    owner.freeze(method(**terms, delay=1, horizon=3, every=1))
    owner.evaluate("ashwin")
    page = page_of(owner)
    says(page, "nakshatra: monthly", "16:00 America/New_York", "the mean of the values within each period")
    says(
        page,
        "up to 1 period before its window opens",
        "values of level and rate",
        "Source of rate The central bank",
    )
    assert page.row("Independent windows tested")[1] == "12"


def test_many_revisions_bury_no_refusal(owner):
    owner.with_history()
    owner.freeze(ASHWIN)
    owner.evaluate("ashwin")
    results = results_of(owner.published())
    events = results["reports"][0]["events"]
    events += [events[0] | {"entry": 100 + n, "kind": "append", "text": f"Revision {n}."} for n in range(50)]
    page = Page(draw_site(results)["index.html"])
    says(
        page,
        "Earlier revisions of the data (40)",
        "The methodology was frozen, on",
        "Revision 0.",
        "Revision 49.",
    )
