import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import registry
from registry import InputError
from registry.workflows import memo
from support import DATA
from support.owner import ASHWIN, LEVELS, method


def january(owner):
    return owner.evaluated().append_months([1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"period": "2025-03", "values": {"level": 100}}, "has not closed"),
        ({"period": "2025-01", "values": {"level": LEVELS[1] + 1}}, "--revise"),
        ({"period": "2025-02", "values": {"level": LEVELS[1] * 10}}, "three times"),
        ({"period": "2025-02", "values": {"level": float("inf")}}, "not a finite number"),
        ({"period": "2025-02", "values": {"levle": 100}}, "Did you mean 'level'"),
        ({"period": "2025-Q1", "values": {"level": 100}}, "not a monthly period"),
        ({"period": "2025-02"}, "needs a value"),
        ({"period": "2025-02", "values": {"level": 100}, "close": "16:00 Europe/Paris"}, "cannot change"),
        ({"period": "2025-02", "values": {"level": 100}, "name": "A"}, "one series"),
        ({"period": "2025-02", "values": {"level": 100}, "reason": " "}, "--reason"),
        ({}, "either files"),
    ],
)
def test_a_doubtful_append_writes_nothing_and_quotes_no_logged_value(offline, arguments, cause):
    size = january(offline).at("2025-03-02").status()["size"]
    with pytest.raises(InputError, match=cause) as error:
        offline.append("nakshatra", **arguments)
    assert str(LEVELS[1]) not in str(error.value)
    assert offline.status()["size"] == size


def test_a_repeat_noise_and_a_dry_run_write_nothing(owner):
    size = january(owner).at("2025-03-02").status()["size"]
    assert owner.append("nakshatra", DATA / "nakshatra.csv")["unchanged"] == 73
    assert (
        owner.append("nakshatra", period="2025-01", values={"level": LEVELS[1] * (1 + 1e-7)})["revised"] == 0
    )
    dry = owner.append("nakshatra", period="2025-02", values={"level": LEVELS[2]}, dry_run=True)
    assert (dry["added"], dry["written"], owner.status()["size"]) == (1, False, size)


def test_an_append_prints_the_next_call(offline):
    result = (
        offline.evaluated()
        .at("2025-02-02")
        .append("nakshatra", period="2025-01", values={"level": LEVELS[1]})
    )
    assert result["next_calls"] == {
        "ashwin": {"origin": "2025-01", "first": "2025-02", "last": "2025-02", "value": -1}
    }


def test_unclosed_periods_of_a_file_are_left_out_and_named(offline):
    result = offline.at("2024-11-15").append("nakshatra", DATA / "nakshatra.csv")
    assert (result["last"], result["unfinished_periods"]) == ("2024-10", ["2024-11", "2024-12"])
    with pytest.raises(InputError, match="None of these periods has closed"):
        offline.at("2018-01-01").append("early", DATA / "nakshatra.csv")


def test_a_finished_last_row_is_kept_from_the_moment_that_it_closes(offline):
    days = pd.DataFrame({"x": [1.0, 2, 3]}, pd.date_range("2025-03-12", periods=3))
    assert offline.at("2025-03-14T19:59:59").append("d", days, close="16:00 America/New_York")["added"] == 2
    assert offline.at("2025-03-14T20:00:00").append("d", days)["added"] == 1


def test_a_file_does_not_quietly_start_another_column_beside_a_typed_one(offline):
    offline.append("d", period="2024-01", values={"close": 10})
    file = offline.write("d.csv", "Date,Price\n2024-02,11\n2024-03,12\n")
    with pytest.raises(InputError, match="--column close=HEADER"):
        offline.append("d", file)
    assert offline.append("d", file, columns={"close": "Price"})["added"] == 2


def test_adjusted_prices_without_an_overlap_are_pointed_out(offline):
    def notes(*months):
        rows = "".join(f"2024-0{month},1{month}\n" for month in months)
        return offline.append("d", offline.write("d.csv", f"Date,Adj Close\n{rows}"))["notes"]

    assert notes(1, 2, 3) == notes(3, 4) == []
    assert "false jump" in notes(5)[0]


def test_tickers_read_as_columns_are_pointed_out_before_they_are_logged(offline):
    file = offline.write("d.csv", "Date,AAA,BB,C.L\n2024-01,1,2,3\n2024-02,2,3,4\n")
    assert "--wide close" in offline.append("d", file, dry_run=True)["notes"][0]
    assert offline.append("d", file, wide="close")["notes"] == []


def test_rescale_accepts_a_split_but_no_revision(offline):
    history = pd.read_csv(DATA / "nakshatra.csv", index_col=0)
    with pytest.raises(InputError, match="--rescale"):
        offline.with_history().append("nakshatra", history / 2)
    assert offline.append("nakshatra", history / 2, rescale=True)["rescaled"] == 73
    with pytest.raises(InputError, match="--revise"):
        offline.append("nakshatra", history / 2 + history.index.str.endswith("06-30")[:, None], rescale=True)


def test_typed_values_name_a_series_or_a_column_and_a_series(offline):
    wide = pd.DataFrame({"A": [1.0, 2], "NA": [3.0, 4]}, pd.period_range("2024-01", periods=2, freq="M"))
    offline.append("funds", wide, wide="close")
    assert offline.append("funds", period="2024-03", values={"A": 3, "close:NA": "5"})["added"] == 2
    with pytest.raises(InputError, match="no series 'B'"):
        offline.append("funds", period="2024-04", values={"B": 1})
    assert offline.append("funds", period="2024-03", values={"close": 9}, name="B")["added"] == 1
    assert offline.export("funds", all=True).values.tolist()[-3:] == [
        ["2024-03", "A", 3],
        ["2024-03", "B", 9],
        ["2024-03", "NA", 5],
    ]


def test_only_the_series_that_a_frozen_experiment_uses_are_missed(offline):
    wide = pd.DataFrame(
        {name: range(10, 22) for name in "ABC"}, pd.period_range("2024-01", periods=12, freq="M")
    )
    offline.append("funds", wide, wide="close")
    offline.freeze(
        method(
            dataset="funds",
            kind="position",
            level="close",
            rule="0.5",
            universe=["A", "B"],
            cut="none",
            parameters=None,
        )
    )
    with pytest.raises(InputError, match="close of B in 2025-01"):
        offline.at("2025-02-02").append("funds", period="2025-01", values={"A": 22, "C": 22})
    assert offline.append("funds", period="2025-01", values={"A": 22, "B": 22})["written"]


def test_a_declined_confirmation_writes_nothing(offline):
    class Declines(registry.Observer):
        def confirm(self, action, preview):
            asked.append(action)
            return False

    asked = []
    offline.with_history().freeze(ASHWIN)
    size, careful = (
        offline.status()["size"],
        registry.Registry(offline.path, home=offline.folder / "home", observer=Declines()),
    )
    for request in (
        lambda: careful.append("nakshatra", period="2025-01", values={"level": LEVELS[1]}),
        lambda: careful.freeze(method("second")),
        lambda: careful.evaluate("ashwin"),
    ):
        with pytest.raises(InputError, match="Cancelled"):
            request()
    assert (asked, offline.status()["size"]) == (["append", "freeze", "evaluate"], size)


@pytest.mark.parametrize("altered", [False, True])
def test_the_memo_changes_no_call_and_an_altered_one_is_ignored(offline, monkeypatch, altered):
    monkeypatch.setattr(memo, "EVERY", 2)
    offline.evaluated().append_months([1, 2, 3, 4])
    with closing(sqlite3.connect(offline.path)) as database, database:
        (content,) = database.execute("SELECT content FROM memos").fetchone()
        if altered:
            forged = content.replace(pd.Series([LEVELS[1]]).to_numpy().tobytes(), bytes(8))
            assert forged != content
            database.execute("UPDATE memos SET content = ?", [forged])
    assert offline.append("nakshatra", period="2025-01", values={"level": LEVELS[1]})["unchanged"] == 1
    assert offline.append_months([5, 6, 7]).verify()["ok"]


def quotes(owner, ticker, *months):
    rows = "".join(f"2024-{month:02},{ticker},{100 + month}\n" for month in months)
    return owner.write(f"{ticker}{months[0]}.csv", f"Date,Symbol,Close\n{rows}")


def test_the_file_of_another_ticker_needs_a_reason(offline):
    with pytest.raises(InputError, match="'META' would join those of 'FB'"):
        offline.append("stock", [quotes(offline, "FB", 1, 2, 3), quotes(offline, "META", 4, 5, 6)])
    offline.append("stock", quotes(offline, "FB", 1, 2, 3))
    offline.append("stock", offline.write("plain.csv", "Date,Close\n2024-04,104\n"))
    with pytest.raises(InputError, match="'META' would join those of 'FB'"):
        offline.append("stock", quotes(offline, "META", 5))
    assert offline.append("stock", quotes(offline, "META", 5), reason="Renamed.")["added"] == 1
    assert offline.append("stock", quotes(offline, "meta", 6))["added"] == 1
