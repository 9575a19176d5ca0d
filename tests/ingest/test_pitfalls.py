"""Faults that neighbouring tools have had."""

from registry.data.periods import parse_period


def test_a_column_that_has_gone_is_never_replaced(files):
    first = files.read(
        "Date,Close,Adj Close\n2024-01-02,10,9\n2024-01-03,11,10\n", columns={"close": "Adj Close"}
    )
    later = "Date,Close\n2024-01-05,12\n"
    assert "Adj Close" in files.refusal(later, after=first)
    assert "Adj Close" in files.refusal(later, "Date,Adj Close\n2024-01-04,11\n", after=first)
    assert files.values(later, after=first, columns={"close": "Close"}) == {"2024-01-05": 12}


def test_several_vintages_of_one_date_are_refused(files):
    text = "realtime_start,date,value\n2024-02-02,2024-01-01,3.8\n"
    text += "2024-03-08,2024-01-01,3.7\n2024-03-08,2024-02-01,3.9\n"
    assert "one vintage at a time" in files.refusal(text)


def test_an_extra_row_in_the_last_month_holds_that_month_back(files):
    reading = files.read("Date,x\n2024-04-01,1\n2024-05-01,2\n2024-06-01,3\n2024-06-14,4\n")
    assert files.column(reading) == {"2024-04": 1, "2024-05": 2}
    assert reading.partial == [parse_period("2024-06", "monthly")]
    assert "2024-06" in reading.notes[0]


def test_blank_rows_in_mid_month_do_not_change_the_frequency(files):
    text = "Date,x\n2024-04-01,1\n2024-04-12,\n2024-05-01,2\n2024-05-10,\n2024-06-01,3\n"
    assert files.values(text) == {"2024-04": 1, "2024-05": 2, "2024-06": 3}


def test_a_last_row_dated_early_is_kept_and_pointed_out(files):
    early, whole = (files.read(f"Date,x\n2024-04-30,1\n2024-05-31,2\n2024-06-{day},3\n") for day in (14, 28))
    assert "2024-06-14" in early.notes[0]
    assert not whole.notes
    assert files.column(early) == files.column(whole) == {"2024-04": 1, "2024-05": 2, "2024-06": 3}


def test_local_midnight_in_utc_needs_a_zone_once(files):
    text = "time,x\n" + "".join(f"2024-01-{day}T13:00:00Z,{day + 1}\n" for day in range(21, 26))
    assert "--timezone" in files.refusal(text)
    first = files.read(text, timezone="Australia/Sydney")
    assert files.column(first) == {f"2024-01-{day}": day for day in range(22, 27)}
    assert files.values("time,x\n1706446800,29\n", after=first) == {"2024-01-29": 29}


def test_weekend_rows_in_a_weekday_series_are_questioned(files):
    def week(first):
        return "date,x\n" + "".join(f"2024-01-{day},1\n" for day in range(first, first + 5))

    assert not files.read(week(22)).notes
    assert "weekend" in files.read(week(21)).notes[0]
    assert "weekend" in files.read("date,x\n2024-01-27,1\n", after=files.read(week(22))).notes[0]


def test_october_as_a_year_with_one_decimal_is_no_second_january(files):
    first = files.read("Date,P\n1871.08,8\n1871.09,9\n1871.1,10\n1871.11,11\n")
    assert files.column(first) == {"1871-08": 8, "1871-09": 9, "1871-10": 10, "1871-11": 11}
    assert files.values("Date,P\n1872.1,10\n", after=first) == {"1872-10": 10}


def test_month_starts_and_month_ends_are_the_same_periods(files):
    starts, ends = "date,x\n2024-01-01,1\n2024-02-01,2\n", "date,x\n2024-01-31,1\n2024-02-29,2\n"
    assert files.values(starts) == files.values(ends) == {"2024-01": 1, "2024-02": 2}


def test_a_month_that_was_never_published_stays_a_gap_and_no_zero(files):
    assert files.values("date,x\n2025-09,1\n2025-10,-\n2025-11,0\n") == {"2025-09": 1, "2025-11": 0}
