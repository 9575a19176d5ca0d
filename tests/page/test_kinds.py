"""Each kind of claim is drawn with its own figures, at any length."""

import re

import pytest

from page.records import KINDS, Page, results_of

OWN_ROWS = {
    "direction": ("Hits", "hits", "{:,}".format),
    "position": ("Deepest fall", "max_drawdown", "{:.1%}".format),
    "forecast": ("Mean absolute error", "mae", "{:.4g}".format),
    "probability": ("Brier score", "brier", "{:.4g}".format),
    "ranking": ("Top 2: mean excess return", "mean_excess", lambda x: f"{x:.{3 if abs(x) < 0.001 else 2}%}"),
}


def read(owner):
    return Page((owner.site / "index.html").read_bytes()), results_of(owner)["reports"][0]


@pytest.mark.parametrize("panel", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_segments_stand_side_by_side_with_the_figures_of_the_report(record, kind, panel):
    page, report = read(record(kind, panel=True) if panel and kind != "ranking" else record(kind))
    heading, key, written = OWN_ROWS[kind]
    segments = [report["segments"][name] for name in ("in_sample", "holdout", "prospective")]
    assert page.row("Figure") == ["In sample", "Historical out-of-sample", "Prospective"]
    assert page.row(heading) == [written(each[key]) for each in segments]
    assert page.row("Calls scored") == [f"{each['n']:,}" for each in segments]
    assert ("Series" in page.row("Window")) == (panel or kind == "ranking")
    assert not re.search(r"\b(None|nan|inf)\b|verified|\blive\b", page.text)


@pytest.mark.parametrize(
    ("kind", "question"),
    [
        ("direction", "right more often than those of the baseline (always up)"),
        ("position", "the baseline (buy and hold) scaled to the rule's in-sample volatility"),
        ("forecast", "its squared error is smaller"),
        ("ranking", "its top 2 earn more than the baseline (all ranked series)"),
    ],
)
def test_verdict_names_what_it_tests(record, kind, question):
    page, report = read(record(kind))
    assert question in page.text
    clipped = f"Scores clipped {report['segments']['prospective']['clipped']}"
    assert (clipped in page.text) == (kind != "direction")


def test_no_prospective_call_is_printed_and_not_left_out(record):
    page, _ = read(record("direction", calls=0))
    assert "It has 0 prospective observations. The verdict is undecided" in page.text
    assert page.row("Calls scored")[-1] == "0"
    assert "The e-value against its bar" not in page.text


def test_long_record_stays_small_and_shows_its_verdict(record):
    page, _ = read(record("position", calls=5000, daily=True))
    assert "It has 5,000 prospective observations." in page.text
    assert "The verdict is supported" in page.text
    assert "Data logged late" in page.text
    assert "drawn through a sample of its windows" in page.text
    assert len(page.markup) < 150_000


def test_each_segment_has_a_curve_of_its_own(record):
    page, report = read(record("direction"))
    for name in ("in_sample", "holdout"):
        (line,) = [path for path in page.all("path") if path["class"] == f"line {name}"]
        assert line["d"].startswith("M0 ")
        assert line["d"].count("L") == len(report["detail"]["curves"][name]["periods"])
    assert f"Cut, {report['cut']}" in page.text
    assert "Freeze, 1 December 2004" in page.text


def test_search_is_shown_with_its_grid_folds_and_costs(record):
    page, report = read(record("position"))
    chosen = ", ".join(f"{name} = {value}" for name, value in report["parameters"].items())
    assert "12 settings were tried" in page.text
    assert len(page.row(f"{chosen} (chosen)")) == 2
    assert "Sharpe ratio of every setting on the holdout" in page.text
    assert "validated in 3 folds" in page.text
    assert "Costs 0.05% of each amount traded" in page.text


def test_half_a_year_is_given_no_annual_rate(record):
    page, report = read(record("position"))
    assert report["segments"]["prospective"]["cagr"] is not None
    assert page.row("Annual growth")[1:] == [f"{report['segments']['holdout']['cagr']:.1%}", "—"]


def test_fitted_model_shows_its_numbers_and_their_path(record):
    page, report = read(record("forecast"))
    assert page.row("ar1")[0] == f"{report['fitted']['ar1']:.4g}"
    assert "The path of ar1" in page.text
    assert "RMSE by year" in page.text
    assert "lower is better" in page.text
    assert "From, the owner says Constructed for the tests." in page.text


def test_panel_shows_the_fit_of_each_series(record):
    page, report = read(record("forecast", panel=True))
    assert f"{report['fitted']['series']['ELM']['ar1']:.4g}" in page.row("ELM")
