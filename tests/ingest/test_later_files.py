"""What the first file settles, and several files as one vintage."""

import json

import pytest

GERMAN = "Date;Close\n29/01/2024;1.010,5\n30/01/2024;1.011,5\n31/01/2024;1.012,5\n"
PRICES = "Date,Close\n2024-01-29,1.5\n2024-01-30,2.5\n2024-01-31,3.5\n"
WIDE = "date,A,B,C\n2024-01,1,2,3\n2024-02,2,3,4\n"


def test_the_first_file_settles_a_later_one_row_file(files):
    assert files.values("Date;Close\n01/02/2024;1.013\n", after=files.read(GERMAN)) == {"2024-02-01": 1013}


def test_a_later_file_that_is_unambiguous_is_read_as_it_stands(files):
    later = files.read("date,CLOSE\n02/13/2024,1013.5\n", after=files.read(GERMAN))
    assert files.column(later) == {"2024-02-13": 1013.5}
    assert files.values("Date;Close\n01/03/2024;1.013\n", after=later) == {"2024-03-01": 1013}


def test_a_later_file_that_is_even_only_in_the_other_order_is_refused(files):
    later = "Date;Close\n02/01/2024;1\n02/02/2024;2\n02/05/2024;3\n"
    assert "--date-order" in files.refusal(later, after=files.read(GERMAN))


def test_three_decimals_between_commas_are_not_taken_for_remembered_thousands(files):
    assert "--decimal" in files.refusal("Date,Close\n2024-02-01,1.013\n", after=files.read(GERMAN))


def test_the_layout_holds_no_value_and_no_path(files, tmp_path):
    (path := tmp_path / "secret.csv").write_text(GERMAN)
    written = json.dumps(files.read(path).layout)
    assert "secret" not in written
    assert not any(map(str.isdigit, written))


def test_a_dataset_begun_by_typing_reads_a_file_at_its_frequency(files):
    typed = {"frequency": "monthly", "aggregate": None}
    assert files.values("date,level\n2025-01-28,5\n", after=typed) == {"2025-01": 5}
    assert files.values("date,x\n2025-02-28,5\n2025-03-01,6\n", after=typed) == {"2025-02": 5, "2025-03": 6}


def test_frequency_and_aggregation_are_fixed(files):
    first = files.read(PRICES)
    assert "daily" in files.refusal(PRICES, after=first, frequency="weekly")
    assert "--aggregate" in files.refusal(PRICES, after=first, aggregate="sum")
    months = "Date,Close\n" + "".join(f"2024-0{month}-01,1\n" for month in range(2, 7))
    assert "monthly rows" in files.refusal(months, after=first)


def test_a_new_column_is_added_unless_the_columns_were_chosen(files):
    later = "Date,Volume,Close\n2024-02-01,7,4.5\n"
    assert files.read(later, after=files.read(PRICES)).headers == {"close": "Close", "volume": "Volume"}
    chosen = files.read(PRICES, columns={"level": "Close"})
    assert files.read(later, after=chosen).headers == {"level": "Close"}
    extended = files.read(later, after=chosen, columns={"volume": "Volume"})
    assert extended.headers == {"volume": "Volume"}
    assert files.read(later, after=extended).headers == {"level": "Close", "volume": "Volume"}


def test_two_columns_from_one_header_are_never_both_filled_from_it(files):
    both = files.read(PRICES, after=files.read(PRICES), columns={"vix": "Close"})
    assert "--column" in files.refusal(PRICES, after=both)


def test_a_position_is_remembered_only_for_a_table_of_the_same_shape(files):
    first = files.read("2024-01,1,2\n2024-02,3,4\n", columns={"x": "3"})
    assert files.values("2024-03,5,6\n", after=first) == {"2024-03": 6}
    assert "--column" in files.refusal("2024-03,5,6,7\n", after=first)


def test_a_wide_panel_takes_any_series_from_several_files(files):
    first = files.read(WIDE, wide="close")
    found = files.values("date,A\n2024-03,4\n", "date,B,D\n2024-03,5,6\n", after=first)
    assert found == {("A", "2024-03"): 4, ("B", "2024-03"): 5, ("D", "2024-03"): 6}


def test_a_second_wide_column_must_be_named_from_then_on(files):
    second = files.read(WIDE, after=files.read(WIDE, wide="close"), wide="volume")
    assert list(second.headers) == ["volume"]
    assert "--wide" in files.refusal(WIDE, after=second)


def test_a_file_for_each_series_must_say_which_it_is(files):
    first = files.read(PRICES, name="A")
    assert files.read(PRICES, after=first, name="B").observations.names == ("B",)
    assert "--as" in files.refusal(PRICES, after=first)


def test_one_row_of_a_long_panel_keeps_its_series(files):
    first = files.read("date,firm,x\n2024-01,A,1\n2024-01,B,2\n", series="firm")
    assert files.values("date,firm,x\n2024-02,B,3\n", after=first) == {("B", "2024-02"): 3}
    assert "'firm'" in files.refusal("date,x\n2024-02,3\n", after=first)


def test_a_long_panel_without_its_option_suggests_it(files):
    assert "--series 'firm'" in files.refusal("date,firm,x\n2024-01,A,1\n2024-01,B,2\n")


def test_a_value_without_a_usable_series_name_is_refused(files):
    for name in ("", "a\x1b[2J", "x" * 101):
        assert "line 3" in files.refusal(f"date,firm,x\n2024-01,A,1\n2024-01,{name},2\n", series="firm")


def test_several_files_merge_where_they_agree(files):
    reading = files.read(
        PRICES, "Date,Close\n2024-01-31,3.5\n2024-02-01,4.5\n", "Date,Volume\n2024-02-01,7\n"
    )
    assert len(files.column(reading, "close")) == 4
    assert files.column(reading, "volume") == {"2024-02-01": 7}
    assert files.read("Date,Volume\n2024-02-02,8\n", "Date,Close\n2024-02-02,5\n", after=reading).rows == 2
    assert "2024-01-31" in files.refusal(PRICES, "Date,Close\n2024-01-31,3.6\n")


@pytest.mark.parametrize(
    "layout",
    [
        [],
        {"frequency": "hourly"},
        {"frequency": ["daily"]},
        {"columns": {"a b": "Close"}},
        {"columns": {"x": -1}},
        {"columns": ["Close"]},
        {"table": [1]},
        {"wide": "x"},
        {"missing": [1]},
        {"date_style": 7},
    ],
)
def test_a_malformed_layout_from_a_stranger_is_refused(files, layout):
    assert files.refusal(PRICES, after=layout)
