from datetime import date, timedelta

import pytest

from registry import InputError
from registry.data.periods import (
    EXAMPLES,
    FREQUENCIES,
    Calendar,
    first_day,
    format_period,
    last_day,
    parse_end,
    parse_period,
    parse_written,
    period_of,
)
from support.owner import moment


@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_periods_tile_the_calendar_and_round_trip(frequency):
    for day in (date(1969, 11, 1) + timedelta(offset) for offset in range(0, 20_000, 7 * 11 + 3)):
        period = period_of(day, frequency)
        assert first_day(period, frequency) <= day <= last_day(period, frequency)
        assert parse_written(format_period(period, frequency)) == (period, frequency)
    assert format_period(parse_period("2024-03-15", frequency), frequency) == EXAMPLES[frequency]


def test_week_53_is_followed_by_week_1():
    assert parse_period("2021-W01", "weekly") - parse_period("2020-W53", "weekly") == 1


@pytest.mark.parametrize("text", ["2024-13", "2023-02-29", "2021-W53", "2024-Q5", "24", "", "2024-00"])
def test_what_is_no_period_is_refused(text):
    with pytest.raises(InputError, match="is not a period"):
        parse_written(text)


@pytest.mark.parametrize(
    ("text", "wanted"), [("2021-12-30", "2021-11"), ("2021-12-31", "2021-12"), ("2021", "2021-12")]
)
def test_a_date_names_the_last_period_that_ended_by_it(text, wanted):
    assert format_period(parse_end(text, "monthly"), "monthly") == wanted


def test_the_closing_time_follows_summer_time():
    york = Calendar("daily", "16:00 America/New_York")
    assert york.closes(parse_period("2025-03-07", "daily")) == moment("2025-03-07T21:00")
    assert york.closes(parse_period("2025-03-14", "daily")) == moment("2025-03-14T20:00")
    assert york.label(york.last_closed(moment("2025-03-14T19:59"))) == "2025-03-13"


def test_a_western_closing_time_buys_no_hindsight():
    late, day = Calendar("daily", "23:00 Pacific/Honolulu"), parse_period("2025-03-14", "daily")
    assert late.closes(day) == moment("2025-03-15T09:00")
    assert late.opens_after(day) == moment("2025-03-15T00:00")


def test_overdue_days_skip_weekends_unless_they_have_values():
    friday, now = parse_period("2025-03-07", "daily"), moment("2025-03-19T01:00")
    assert Calendar("daily").overdue(friday, now, weekends=False) == 7
    assert Calendar("daily").overdue(friday, now, weekends=True) == 11
