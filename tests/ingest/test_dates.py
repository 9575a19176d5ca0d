# ruff: noqa: E501 (a sample reads best on one line)
import itertools
from contextlib import suppress

import pandas as pd
import pytest

from registry.errors import InputError


def dated(*dates):
    return "date\tx\n" + "".join(f"{date}\t{number}\n" for number, date in enumerate(dates))


SPELLINGS = {
    ("2024-03-15", "daily"): "2024-03-15|2024/3/15|2024.03.15|20240315|15/03/2024|3/15/2024|15.03.2024|15-Mar-24|15MAR2024|"
    "Mar 15, 2024|March 15th, 2024|Friday, March 15, 2024|15 mars 2024|15. März 2024|15 de marzo de 2024|3/15/24|"
    "2024年3月15日|2024년 3월 15일|2024. 03. 15.|2024-03-15 16:00:00|3/15/2024 4:00 PM|2024-03-15T00:00:00Z|2024-03-15T00:00:00+11:00|"
    "2024-03-15 23:30:00-05:00|2024-03-15 00:00:00 UTC|Fri Mar 15 00:00:00 UTC 2024|15.03.2024 00:00:00.000 GMT+0100|"
    "1710460800|1710460800000|1710460800000000|1710460800000000000|1710547199999|45366|2024M03D15|20240315 16:00:00|"
    "15032024|03152024|20240315 160000|20240315T160000|15/03/2024 17.30.00|20240315 16:00:00 US/Eastern",
    ("2024-W11", "weekly"): "2024-W11|2024W11|2024 week 11|W11 2024|2024-03-11/2024-03-17",
    ("2024-03", "monthly"): "2024-03|2024/03|202403|2024M03|2024-M3|2024m3|2024 MAR|Mar 2024|Mar-24|03/24|March 2024|03/2024|"
    "3/2024|03.2024|2024.03|2024:03|2024年3月|Mrz 24|mars-24|2024 Mar (p)|2024-03*",
    ("2024-Q1", "quarterly"): "2024-Q1|2024Q1|2024 Q1|Q1 2024|Q1-2024|Q1/24|1Q24|1Q2024|2024:Q1|2024-T1|2024K1|2024 I|1st quarter 2024|1. Quartal 2024",
    ("2024", "yearly"): "2024|2024.0|2024 [YR2024]|YR2024|X2024|2024*|2024 p",
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "period", "frequency"),
    [(text, *meaning) for meaning, texts in SPELLINGS.items() for text in texts.split("|")],
)
def test_usual_spellings(files, text, period, frequency):
    assert files.values(dated(text), frequency=frequency) == {period: 0}


@pytest.mark.parametrize(
    ("dates", "periods"),
    [
        ("01/11/2023 01/12/2023 01/01/2024", "2023-11 2023-12 2024-01"),
        ("11/01/2023 12/01/2023 01/01/2024", "2023-11 2023-12 2024-01"),
        ("01/01/2024 01/04/2024 01/07/2024 01/10/2024", "2024-Q1 2024-Q2 2024-Q3 2024-Q4"),
        ("02/08/2024 02/09/2024 02/12/2024", "2024-02-08 2024-02-09 2024-02-12"),
        ("01/01/2021 01/01/2022 01/01/2023", "2021 2022 2023"),
        ("29/01/24 30/01/24 31/01/24", "2024-01-29 2024-01-30 2024-01-31"),
        ("31/12/21 31/12/22 31/12/23", "2021 2022 2023"),
        ("31/01/24 29/02/24 31/03/24", "2024-01 2024-02 2024-03"),
        ("24-01-30 24-01-31 24-02-01", "2024-01-30 2024-01-31 2024-02-01"),
        ("Nov-99 Dec-99 Jan-00", "1999-11 1999-12 2000-01"),
        ("Sep-2023 Dec-2023 Mar-2024", "2023-Q3 2023-Q4 2024-Q1"),
        ("2023.3 2023.4 2024.1 2024.2", "2023-Q3 2023-Q4 2024-Q1 2024-Q2"),
        ("2023.5 2023.75 2024 2024.25", "2023-Q3 2023-Q4 2024-Q1 2024-Q2"),
        ("2023.917 2024 2024.083", "2023-12 2024-01 2024-02"),
        ("2023.9 2023.10 2023.11", "2023-09 2023-10 2023-11"),
        ("2023:3 2023:4 2024:1", "2023-Q3 2023-Q4 2024-Q1"),
        ("202302 202303 202304 202401 202402", "2023-Q2 2023-Q3 2023-Q4 2024-Q1 2024-Q2"),
        ("200102 200103 200106 200107", "2020-01-02 2020-01-03 2020-01-06 2020-01-07"),
        ("200102 200103 200104 200106 200201", "2001-02 2001-03 2001-04 2001-06 2002-01"),
        ("240130 240131 240201", "2024-01-30 2024-01-31 2024-02-01"),
        ("24-Jan-30 24-Jan-31 24-Feb-01", "2024-01-30 2024-01-31 2024-02-01"),
        ("20233 20234 20241", "2023-Q3 2023-Q4 2024-Q1"),
        ("2024-01-05 2024-01-12 2024-01-18 2024-01-26", "2024-W01 2024-W02 2024-W03 2024-W04"),
        ("2020-W52 2020-W53 2021-W01", "2020-W52 2020-W53 2021-W01"),
        ("2020-01 2020-02 2020-03 2020-05", "2020-01 2020-02 2020-03 2020-05"),
        ("23/11/15 23/12/15 24/01/15", "2023-11 2023-12 2024-01"),
        ("15/11/23 15/12/23 15/01/24", "2023-11 2023-12 2024-01"),
        ("31/12/15 31/12/16 31/12/17", "2015 2016 2017"),
        ("200111 200112 200201", "2001-11 2001-12 2002-01"),
        ("2024-01-31 2024-02 2024-03-28", "2024-01 2024-02 2024-03"),
    ],
)
def test_the_whole_column_settles_the_style_and_the_frequency(files, dates, periods):
    assert files.values(dated(*dates.split())) == {period: n for n, period in enumerate(periods.split())}


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        ("01/02/2024 01/03/2024 01/04/2024", "--date-order"),
        ("01/02/2024", "--date-order"),
        ("13/01/2024 01/14/2024", "not written the same way"),
        ("2024-11-01 2024-12-01 15/01/2024 16/01/2024", "swapped"),
        ("Jan-30 Jan-31 Feb-01 Feb-02", "four digits"),
        ("Dec-49 Jan-50 Feb-50", "four digits"),
        ("2024-01-31", "--frequency"),
        ("24-01-01 24-02-01 24-03-01", "--date-order ymd"),
        ("2024-03-07 2024-04-04 2024-05-02 2024-05-30", "--frequency"),
        ("2024-01-01 2024-01-15 2024-01-29 2024-02-12", "--frequency"),
        ("2024.1 2024.2 2024.3", "--frequency"),
        ("24-Jan-02 24-Jan-03 24-Jan-04", "--date-order dmy or --date-order ymd"),
        ("160301 160401 160501", "--date-order ymd or --frequency"),
        ("200106 200107 200108", "--date-order ymd or --frequency"),
        ("200102 200103 200104 200106", "--date-order ymd or --frequency"),
        ("23/01/15 23/02/15 23/03/15", "--date-order dmy or --date-order ymd"),
        ("13/01/01 14/01/01 15/01/01", "--date-order dmy or --date-order ymd"),
        ("01/02 02/02 03/02", "four digits"),
        ("2009-10 2010-11 2011-12", "a year that runs on"),
        ("201011 201012 201013 201101", "monthly and yearly rows"),
    ],
)
def test_ambiguous_dates_are_refused(files, dates, cause):
    assert cause in files.refusal(dated(*dates.split()))


@pytest.mark.parametrize("style", ["%y/%m/%d", "%y%m%d", "%d/%m/%y", "%m/%d/%y", "%d%m%y", "%d-%b-%y"])
def test_regular_dates_with_short_years_are_read_rightly_or_refused(files, style):
    steps = {"B": "D", "MS": "M", "ME": "M", "QS": "Q", "QE": "Q", "YS": "Y", "YE": "Y"}
    read = 0
    for (step, unit), year, count in itertools.product(steps.items(), (1998, 2005, 2012, 2020), (3, 12, 28)):
        days = pd.date_range(f"{year}-02-01", periods=count, freq=step)
        with suppress(InputError):
            found = files.values(dated(*days.strftime(style)))
            assert list(found) == [str(period).replace("Q", "-Q") for period in days.to_period(unit)]
            read += 1
    assert read > 40


def test_an_option_settles_the_order(files):
    text = dated("01/02/2024", "01/03/2024", "01/04/2024")
    assert list(files.values(text, date_order="dmy")) == ["2024-02", "2024-03", "2024-04"]
    assert list(files.values(text, date_order="mdy")) == ["2024-01-02", "2024-01-03", "2024-01-04"]
    assert list(files.values(text, frequency="monthly")) == ["2024-02", "2024-03", "2024-04"]
    assert "line 2" in files.refusal(dated("13/01/2024"), date_order="mdy")


def test_an_option_turns_six_digits_from_months_into_days(files):
    text, days = dated("200106", "200107", "200108"), ["2020-01-06", "2020-01-07", "2020-01-08"]
    months = files.read(text, frequency="monthly")
    assert list(files.column(months)) == ["2001-06", "2001-07", "2001-08"]
    assert list(files.values(dated("200109", "200110", "200111"), after=months))[-1] == "2001-11"
    assert list(files.values(text, frequency="daily")) == list(files.values(text, date_order="ymd")) == days
    assert list(files.values(dated("200109"), after=files.read(text, date_order="ymd"))) == ["2020-01-09"]


def test_the_remembered_order_is_not_applied_to_dates_with_other_punctuation(files):
    first = files.read(dated("01/29/2024", "01/30/2024", "01/31/2024"))
    assert list(files.values(dated("04/03/2024"), after=first)) == ["2024-04-03"]
    assert "--date-order" in files.refusal(dated("04.03.2024"), after=first)
    assert list(files.values(dated("04.03.2024", "05.03.2024"), after=first)) == ["2024-03-04", "2024-03-05"]


def test_rows_finer_than_the_frequency_need_aggregation(files):
    assert "--aggregate" in files.refusal(
        dated("2024-01-31", "2024-02-01", "2024-02-02"), frequency="monthly"
    )
    assert "--aggregate" in files.refusal(dated("2024-01-30T10:00", "2024-01-30T11:00", "2024-01-31T10:00"))


def test_a_whole_working_week_shows_that_afternoon_stamps_are_on_their_day(files):
    stamps = [f"2024-01-{day}T14:30:00Z" for day in (22, 23, 24, 25, 26)]
    assert list(files.values(dated(*stamps))) == [stamp[:10] for stamp in stamps]


def test_a_header_can_say_that_times_are_in_utc(files):
    text = "Date (UTC),x\n2024-01-28 23:00,1\n2024-01-29 23:00,2\n"
    assert "--timezone" in files.refusal(text)
    assert files.values(text, timezone="Europe/Berlin") == {"2024-01-29": 1, "2024-01-30": 2}


def test_numbered_weeks_and_quarters_are_not_taken_for_months(files):
    assert files.values("quarter,x\n202401,1\n202402,2\n") == {"2024-Q1": 1, "2024-Q2": 2}
    assert "2024-W11" in files.refusal("week,x\n202401,1\n202402,2\n")


def test_markets_that_end_a_month_on_different_days_are_monthly(files):
    days = {
        "A": ("01-31", "02-29", "03-29"),
        "B": ("01-30", "02-28", "03-28"),
        "C": ("01-29", "02-27", "03-27"),
    }
    text = "date,ticker,x\n" + "".join(f"2024-{day},{name},1\n" for name in days for day in days[name])
    assert set(files.values(text)) == {(name, f"2024-0{month}") for name in days for month in (1, 2, 3)}


def test_a_zero_offset_beside_others_is_local_time(files):
    text = dated("2024-03-28 16:30:00+00:00", "2024-04-01 16:30:00+01:00", "2024-04-02 16:30:00+01:00")
    assert list(files.values(text)) == ["2024-03-28", "2024-04-01", "2024-04-02"]
