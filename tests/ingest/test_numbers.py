# ruff: noqa: E501 (a sample reads best on one line)
import pytest

from registry.errors import InputError
from registry.ingest.options import ReadOptions, check_column_name, parse_typed_number


def column(*cells, separator="\t"):
    return f"date{separator}x\n" + "".join(f'{2001 + n}{separator}"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("1\u202f234,5", 1234.5), ("1'234.5", 1234.5),
        ("1,23,456.5", 123456.5), ("1,234,567", 1234567), ("1.234.567", 1234567), ("0,123", 0.123), ("1234,567", 1234.567),
        (".5", 0.5), ("-.5", -0.5), ("5.", 5), ("25,", 25), ("+5", 5), ("\u22125.5", -5.5), ("(5.5)", -5.5), ("5,5-", -5.5),
        ("$5.5", 5.5), ("-$5.5", -5.5), ("$-5.5", -5.5), ("($5.5)", -5.5), ("$ (5.5)", -5.5), ("5,5 €", 5.5), ("R$ 5,5", 5.5),
        ("USD 5.5", 5.5), ("5,5 kr", 5.5), ("5.5 EUR", 5.5), ("1.25%", 1.25), ("-1,25 %", -1.25), ("(1.25%)", -1.25), ("(1.25)%", -1.25),
        ("1.2M", 1.2e6), ("870.15K", 870150), ("8.2B", 8.2e9), ("1,1 Mio.", 1.1e6), ("$4.1bn", 4.1e9), ("1.2 B", 1.2e9),
        ("1.5E-3", 0.0015), ("1,5E+03", 1500), ("5.5 p", 5.5), ("5.5 b", 5.5), ("5.5r", 5.5), ("5.5(P)", 5.5), ("5.5*", 5.5),
        ("5.5 [e]", 5.5), ("5.5(1)", 5.5), ("TRUE", 1), ("0.1234567890123456789", 0.1234567890123456789),
    ],
)  # fmt: skip
def test_usual_ways_to_write_a_number(files, cell, value):
    assert files.values(column(cell)) == {"2001": value}


@pytest.mark.parametrize(
    "mark", ["", ".", "..", "-", "\u2014", "NA", "n/a", "#N/A", "NaN", "null", ":", ": c", "$ -", "-(X)"]
)
def test_usual_marks_for_a_gap(files, mark):
    assert files.values(column(1, mark, 3)) == {"2001": 1, "2003": 3}


@pytest.mark.parametrize(
    "cell", ["<0.1", "1-2", "1/2", "12:30", "1,2,3", "1 2", "--5", "(5", "5 kg", "0x1F", "1_000", "5 B"]
)
def test_what_is_almost_a_number_is_an_error(files, cell):
    assert "line 3" in files.refusal(column("1.5", cell, "3.5"))


@pytest.mark.parametrize(
    ("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1,234", "\t"), ("1.234", ";")]
)
def test_a_mark_before_three_digits_is_ambiguous(files, cell, separator):
    text = column(cell, separator=separator)
    assert "--decimal" in files.refusal(text)
    found = {files.values(text, decimal=mark)["2001"] for mark in ("point", "comma")}
    assert found == {1234, 1.234}


def test_a_point_between_commas_is_a_decimal_point(files):
    assert files.values("date,x\n2001,1.234\n") == {"2001": 1.234}
    assert "--decimal" in files.refusal("date,x\n2001,998\n2002,1.002\n")


def test_a_column_that_is_not_read_can_settle_the_mark(files):
    assert files.values("date;x;y\n2001;1.234;0,5\n", columns={"x": "x"}) == {"2001": 1234}


def test_two_decimal_marks_in_one_file_are_refused(files):
    assert "line 3" in files.refusal(column("1.5", "2,5"))
    assert "line 2" in files.refusal(column("1.5"), decimal="comma")


def test_mixed_units_are_refused(files):
    assert "line 3" in files.refusal(column("$1.5", "€2.5"))
    assert "line 3" in files.refusal(column("1.5%", "0.025"))


def test_a_customary_stand_in_is_a_gap_only_far_from_the_other_values(files):
    far, near = files.read(column(1.5, -999, 2.5)), files.read(column(-800, -999, 1200))
    assert files.column(far) == {"2001": 1.5, "2003": 2.5}
    assert files.column(near)["2002"] == -999
    assert "gap" in far.notes[0]
    assert "--missing" in near.notes[0]


def test_a_stand_in_is_a_gap_where_the_file_calls_it_missing(files):
    assert files.values("Missing: -99\n" + column(1, -99)) == {"2001": 1}
    assert files.values("Missing values are 9999.9\n" + column(1, 9999.9)) == {"2001": 1}
    assert files.values("Top 99 firms, missing since 1999\n" + column(1, 99)) == {"2001": 1, "2002": 99}


def test_further_marks_for_a_gap_are_remembered(files):
    first = files.read(column(1, "tbd", "0.0", 4), missing=("tbd", "0"))
    assert files.column(first) == {"2001": 1, "2004": 4}
    assert files.values(column("tbd", 2), after=first) == {"2002": 2}


@pytest.mark.parametrize("text", ["inf", "nan", "1e999", "1,234", "1_0", "", "1.2M", "\u0661"])
def test_a_typed_number_must_be_finite_and_plain(text):
    with pytest.raises(InputError):
        parse_typed_number(text)


def test_a_typed_number_is_read_exactly():
    assert [parse_typed_number(text) for text in (" 104.20", "-.5", "1e-3")] == [104.2, -0.5, 0.001]


@pytest.mark.parametrize("name", ["", "1x", "a b", "é", "class", "None", "period", "Series", "x" * 65, "x\n"])
def test_a_name_that_no_rule_could_use_is_refused(name):
    with pytest.raises(InputError):
        check_column_name(name)


@pytest.mark.parametrize(
    "options",
    [
        {"frequency": "hourly"},
        {"table": 0},
        {"timezone": "../x"},
        {"name": "a\x1b"},
        {"wide": "x", "name": "A"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        ReadOptions(**options)
