# ruff: noqa: E501 (a sample reads best on one line)
"""Layouts like those of statistical offices and vendors, with invented values, and the files that follow them."""

from datetime import date

import pytest

MONTHS = [date(2023, 11, 1), date(2023, 12, 1), date(2024, 1, 1), date(2024, 2, 1)]

# The header to ask for, what is above the rows, a row with its date and value, and what is below.
DOWN = {
    "spaces, a title and no header over the dates": ("SMB", "This file was made from the 202412 database\n\n   Mkt  SMB  RF\n", "{0:%Y%m}  7.5  {1}  0.2", ""),
    "tabs, a title and no header over the dates": ("B", "Prices\nA\tB\n", "{0}\t7.5\t{1}", ""),
    "a remark with no header": ("ICP.M", "Data Source: null\n,ICP.M\nPeriod\\Unit:,[Index]\n", "{0:%Y%b},{1},Normal value (A)", ""),
    "a block of definitions first": ("V1", '"SERIES"\n"id","label"\n"V1","Rate"\n\n"OBSERVATIONS"\n"date","V1"\n', '"{0}","{1}"', ""),
    "a block of coordinates first": ("t", "latitude,longitude\n52.52,13.41\n\ntime,t\n", "{0},{1}", ""),
    "bands of prices first": ("Close", "Price,Volume\n190.00 - 195.00,1200\n\nExchange Date,Close\n", "{0:%d-%b-%Y},{1}", ""),
    "a title with more numbers than a row": ("T", "Dates: 01/01/2023 through 03/31/2024 in the local time of the site\nYEAR,MO,T\n", "{0.year},{0.month},{1}", ""),
    "year and month among codes": ("value", "code;time;attribute;label;value\n", "61111;{0.year};MONAT{0:%m};{0:%B};{1}", ""),
    "year and month with no header": ("Index", "Table 61111\n;;Index\n;;2020=100\n", "{0.year};{0:%B};{1}", "______\nStand: 13.10.2025\n"),
    "codes beside the values": ("0105", '"Libellé";"Indice";"Codes"\n"idBank";"0105";""\n"Dernière mise à jour";"05/04/2024 08:45";""\n"Période";"";""\n', '"{0:%Y-%m}";"{1}";"A"', ""),
    "four stamps in a row": ("close", "timeOpen;timeHigh;timeLow;close;timestamp\n", "{0}T00:00:00Z;{0:%Y-%m}-09T15:53:00Z;{0:%Y-%m}-02T00:34:00Z;{1};{0:%Y-%m}-28T23:59:59.999Z", ""),
}  # fmt: skip

# The row to ask for, what is above the table, and each line's label and cell.
ACROSS = {
    "a date of update above": ("Germany", "Last updated:,20/12/2024\n\n", [("TIME", ",{0:%Y%m},"), ("Germany", ",{1},p")]),
    "dates of update beside": ("A", "", [("Libellé;Dernière mise à jour", ";{0:%Y-%m}"), ("A;16/01/2024", ";{1}"), ("B;17/01/2024", ";7.5")]),
    "flags after the values": ("M,DE", "", [("freq,geo\\TIME_PERIOD", "\t{0:%Y-%m} "), ("M,AT", "\t: c"), ("M,DE", "\t{1} p")]),
}  # fmt: skip


def check_first_and_later(files, header, write):
    rows = [(month, 101.25 + number) for number, month in enumerate(MONTHS)]
    first = files.read(write(rows[:3]), columns={"value": header})
    assert files.column(first) == {"2023-11": 101.25, "2023-12": 102.25, "2024-01": 103.25}
    assert files.values(write(rows[3:]), after=first) == {"2024-02": 104.25}


@pytest.mark.parametrize("layout", DOWN)
def test_periods_that_run_down_and_a_later_single_one(files, layout):
    header, above, line, below = DOWN[layout]
    check_first_and_later(
        files, header, lambda rows: above + "".join(line.format(*row) + "\n" for row in rows) + below
    )


@pytest.mark.parametrize("layout", ACROSS)
def test_periods_that_run_across_and_a_later_single_one(files, layout):
    header, above, lines = ACROSS[layout]

    def write(rows):
        return above + "".join(
            label + "".join(cell.format(*row) for row in rows) + "\n" for label, cell in lines
        )

    check_first_and_later(files, header, write)


def test_a_year_so_far_is_unfolded_whichever_way_the_months_run(files):
    wanted = {"2023-01": 1.5, "2023-02": 2.5, "2024-01": 3.5}
    assert files.values("Year,Jan,Feb\n2023,1.5,2.5\n2024,3.5,\n") == wanted
    assert files.values("Month,2023,2024\nJan,1.5,3.5\nFeb,2.5,\n") == wanted


def test_a_column_beside_the_months_can_be_read_as_years(files):
    text = "Year,Jan,Feb,Annual\n2022,1,2,1.5\n2023,3,4,3.5\n"
    assert files.values(text, columns={"mean": "Annual"}) == {"2022": 1.5, "2023": 3.5}


def test_a_dated_line_above_the_header_is_no_row(files):
    text = "2024-04-02,17\n\nDate,x\n2024-01,1\n2024-02,2\n"
    assert files.values(text, columns={"x": "x"}) == {"2024-01": 1, "2024-02": 2}
