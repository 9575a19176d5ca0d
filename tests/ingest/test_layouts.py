# ruff: noqa: E501 (a sample reads best on one line)
"""Layouts of other vendors and programs, with invented values. Each must give the same three numbers."""

import pytest

DAYS = {"2024-01-29": 1.5, "2024-01-30": 2.5, "2024-01-31": 3.5}
MONTHS = {"2023-11": 1.5, "2023-12": 2.5, "2024-01": 3.5}
QUARTERS = {"2023-Q3": 1.5, "2023-Q4": 2.5, "2024-Q1": 3.5}
YEARS = {"2021": 1.5, "2022": 2.5, "2023": 3.5}


def panel(periods, one, other):
    return {
        (name, period): value + more
        for name, more in ((one, 0), (other, 3))
        for period, value in periods.items()
    }


SINGLE = {
    "metadata rows that hold numbers": (
        '"Series Description","Yield at 1 month","Yield at 1 year"\n"Unit:","Percent","Percent"\n'
        '"Multiplier:","1","0.001"\n"Currency:","NA","NA"\n"Unique Identifier: ","H15/A","H15/B"\n'
        '"Time Period","RIFA","RIFB"\n2024-01-26,ND,ND\n2024-01-29,1.5,9\n2024-01-30,2.5,9\n2024-01-31,3.5,9\n',
        "rifa", DAYS,
    ),
    "dates among the metadata": (
        "F1 RATES,,\nTitle,Cash Rate,Other\nFrequency,Daily,Daily\nUnits,Per cent,Per cent\n,,\nSource,RBA,RBA\n"
        "Publication date,01-Feb-2024,01-Feb-2024\nSeries ID,FIRA,FIRB\n29-Jan-2024,1.5,\n30-Jan-2024,2.5,1\n31-Jan-2024,3.5,1\n",
        "fira", DAYS,
    ),
    "a block of terms first": (
        '"TERMS AND CONDITIONS"\n"https://example.org/terms/"\n\n"SERIES"\n"id","label","description"\n'
        '"FXA","USD/CAD","Daily rate"\n\n"OBSERVATIONS"\n"date","FXA"\n"2024-01-29","1.5"\n"2024-01-30","2.5"\n"2024-01-31","3.5"\n',
        "fxa", DAYS,
    ),
    "a publishing date above semicolons": (
        '"CubeId";"zimoma"\n"PublishingDate";"2024-02-01 14:30"\n\n"Date";"D0";"Value"\n'
        '"2023-11";"SARON";"1.5"\n"2023-12";"SARON";"2.5"\n"2024-01";"SARON";"3.5"\n',
        "value", MONTHS,
    ),
    "a period and its date": (
        '"DATE","TIME PERIOD","Rate (A.B)"\n"2023-11-30","2023Nov","1.5"\n"2023-12-31","2023Dec","2.5"\n"2024-01-31","2024Jan","3.5"\n',
        "rate_a_b", MONTHS,
    ),
    "a separator after each row": ("Date,USD,CYP,\n2024-01-31,3.5,N/A,\n2024-01-30,2.5,N/A,\n2024-01-29,1.5,N/A,\n", "usd", DAYS),
    "a separator after the data rows only": ("Date,USD\n2024-01-31,3.5,\n2024-01-30,2.5,\n2024-01-29,1.5,\n", "usd", DAYS),
    "year and period codes": (
        "Series ID,Year,Period,Label,Value\nCU1,2023,M11,2023 Nov,1.5\nCU1,2023,M12,2023 Dec,2.5\nCU1,2024,M01,2024 Jan,3.5\n",
        "value", MONTHS,
    ),
    "padded tabs": (
        "series_id   \tyear\tperiod\t   value\tfootnote_codes\nCU1  \t2023\tM11\t  1.5\t\nCU1  \t2023\tM12\t  2.5\t\nCU1  \t2024\tM01\t  3.5\tP\n",
        "value", MONTHS,
    ),
    "year and month": ("Year,Month,Index\n2023,11,1.5\n2023,12,2.5\n2024,1,3.5\nSource: someone,,\n", "index", MONTHS),
    "year, month and day": ("day,month,year,x\n29,1,2024,1.5\n30,1,2024,2.5\n31,1,2024,3.5\n", "x", DAYS),
    "year and quarter": ("YEAR,QUARTER,x\n2023,3,1.5\n2023,4,2.5\n2024,1,3.5\n", "x", QUARTERS),
    "a year written once": ("Jahr;Monat;Wert\n2023;November;1,5\n;Dezember;2,5\n2024;Januar;3,5\n", "wert", MONTHS),
    "year and month without headers": (
        "Tabelle: 61111-0002\nVerbraucherpreisindex;;;\n;;Index;Veränderung\n;;2020=100;in (%)\n"
        "2023;November;1,5;+0,5\n2023;Dezember;2,5;-\n2024;Januar;3,5;-0,1\n2024;Februar;...;...\n__________\n© Amt, 2024\nStand: 01.02.2024 / 10:00:00\n",
        "index", MONTHS,
    ),
    "a row for each year": (
        "Anomalies\nYear,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual\n2023,,,,,,,,,,,1.5,2.5,2\n2024,3.5,***,***,,,,,,,,,,\n",
        "value", MONTHS,
    ),
    "quarters in each year's row": ("Year,Q1,Q2,Q3,Q4\n2023,,,1.5,2.5\n2024,3.5,,,\n", "value", QUARTERS),
    "a link above epoch stamps": (
        "https://example.org\nunix,date,symbol,close\n1706659200000,2024-01-31 00:00:00,BTC/USD,3.5\n"
        "1706572800000,2024-01-30 00:00:00,BTC/USD,2.5\n1706486400000,2024-01-29 00:00:00,BTC/USD,1.5\n",
        "close", DAYS,
    ),
    "opening and closing times": (
        "timeOpen;timeClose;timeHigh;name;close;timestamp\n"
        + "".join(f'"{d}T00:00:00.000Z";"{d}T23:59:59.999Z";"{d}T14:02:00.000Z";"2781";{v};"{d}T23:59:59.999Z"\n' for d, v in DAYS.items()),
        "close", DAYS,
    ),
    "bracketed headers": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>\nA.US,D,20240129,000000,1.5\nA.US,D,20240130,000000,2.5\nA.US,D,20240131,000000,3.5\n",
        "close", DAYS,
    ),
    "date and time with no header": ("2024.01.29,00:00,1.5\n2024.01.30,00:00,2.5\n2024.01.31,00:00,3.5\n", "value", DAYS),
    "no header under a title": ("My prices\n2024-01-29,1.5\n2024-01-30,2.5\n2024-01-31,3.5\n", "value", DAYS),
    "row numbers from R": ('"","date","x"\n"1",2024-01-29,1.5\n"2",2024-01-30,2.5\n"3",2024-01-31,3.5\n', "x", DAYS),
    "write.table from R": ('"date" "x"\n"1" 2024-01-29 1.5\n"2" 2024-01-30 2.5\n"3" 2024-01-31 3.5\n', "x", DAYS),
    "dates as R's row names": ('"A.Close" "A.Volume"\n"2024-01-29" 1.5 7\n"2024-01-30" 2.5 8\n"2024-01-31" 3.5 9\n', "a_close", DAYS),
    "an unnamed Series from pandas": (",0\n2024-01-29,1.5\n2024-01-30,2.5\n2024-01-31,3.5\n", "value", DAYS),
    "aligned with spaces": ("Title:  Rate\nRange:  2023-11-01 to 2024-01-01\n\nDATE        VALUE\n2023-11-01    1.5\n2023-12-01    2.5\n2024-01-01    3.5\n", "value", MONTHS),
    "a Markdown table": ("| Date | x |\n|:--|--:|\n| 2024-01-29 | 1.5 |\n| 2024-01-30 | 2.5 |\n| 2024-01-31 | 3.5 |\n", "x", DAYS),
    "comments": ("# made 2024-02-01, by hand, 3\n# date,x\n2024-01-29,1.5\n# 2024-01-30,9\n2024-01-30,2.5\n2024-01-31,3.5\n", "x", DAYS),
    "units under the names": ("Date,Close,Volume\n,USD,shares\n2024-01-29,1.5,7\n2024-01-30,2.5,7\n2024-01-31,3.5,7\n", "close", DAYS),
    "groups above repeated names": (",Gold,,Oil,\nDate,Bid,Ask,Bid,Ask\n2024-01-29,1,2,1.5,4\n2024-01-30,1,2,2.5,4\n2024-01-31,1,2,3.5,4\n", "oil_bid", DAYS),
    "summaries below": ('Date,x,y\n2024-01-29,1.5,1\n2024-01-30,2.5,1\n2024-01-31,3.5,1\nTotal,7.5,3\n\n"","Highest:3.5","Lowest:1.5"\n', "x", DAYS),
    "an export date above": ("Date,2024-02-01\nRows,3\n\nDate,x\n2024-01-29,1.5\n2024-01-30,2.5\n2024-01-31,3.5\n", "x", DAYS),
    "two downloads joined": ("Date,x\n2024-01-29,1.5\n2024-01-30,2.5\nDate,x\n2024-01-30,2.5\n2024-01-31,3.5\n", "x", DAYS),
    "the date last": ("x,note,When\n1.5,a,2024-01-29\n2.5,,2024-01-30\n3.5,\"b,\nc\",2024-01-31\n", "x", DAYS),
    "real-time columns": (
        "realtime_start,realtime_end,date,value\n2024-02-01,2024-02-01,2023-11-01,1.5\n2024-02-01,2024-02-01,2023-12-01,2.5\n2024-02-01,2024-02-01,2024-01-01,3.5\n",
        "value", MONTHS,
    ),
    "years beside an update stamp": (
        "LAST UPDATE,geo,TIME_PERIOD,OBS_VALUE\n06/09/24 23:00:00,AT,2021,1.5\n06/09/24 23:00:00,AT,2022,2.5\n06/09/24 23:00:00,AT,2023,3.5\n",
        "obs_value", YEARS,
    ),
    "values that look like years": ("Vuosi,n,x\n2021,2011,1.5\n2022,2012,2.5\n2023,2013,3.5\n", "x", YEARS),
    "years as floats": ("year,x\n2021.0,1.5\n2022.0,2.5\n2023.0,3.5\n", "x", YEARS),
    "a separator line": ("sep=;\nDatum;Kurs\n29.01.24;1,5 €\n30.01.24;2,5 €\n31.01.24;3,5 €\n", "kurs", DAYS),
    "headers in another script": ("日付,終値\n2024年1月29日,1.5\n2024年1月30日,2.5\n2024年1月31日,3.5\n", "value", DAYS),
    "codes under the labels": (
        '"Libellé";"Indice des prix";"Codes"\n"idBank";"001759970";""\n"Dernière mise à jour";"15/02/2024 08:45";""\n"Période";"";""\n'
        '"2024-01";"3.5";"A"\n"2023-12";"2.5";"A"\n"2023-11";"1.5";"A"\n',
        "indice_des_prix", MONTHS,
    ),
    "items down and quarters across": ("Item,Q3 2023,Q4 2023,Q1 2024\nRevenue,1.5,2.5,3.5\nCosts,1,1,1\n\nIn millions\n", "revenue", QUARTERS),
    "years above quarters across": ("Table 1.1\nLine,,2023,,2024\nLine,,Q3,Q4,Q1\n1,Output,1.5,2.5,3.5\n2,Imports,1,1,1\n", "output", QUARTERS),
    "each line in quotes": ('"Date,x"\n"2024-01-29,1.5"\n"2024-01-30,2.5"\n"2024-01-31,3.5"\n', "x", DAYS),
    "year and quarter as floats": ("YEAR,QUARTER,x\n2023.00,3.00,1.5\n2023.00,4.00,2.5\n2024.00,1.00,3.5\n", "x", QUARTERS),
    "a header in a comment": ("# made by hand\n#  year  month  x\n 2023  11  1.5\n 2023  12  2.5\n 2024   1  3.5\n", "x", MONTHS),
    "units under months across": ('"Prices"\n"Products","November 2023","December 2023","January 2024"\n"","2002=100","",""\n"All","1.5","2.5","3.5"\n\n"Footnotes:"\n1,"Text"\n', "all", MONTHS),
    "a ticker and a series code": ("Symbol,Series,Date,Close\nINFY,EQ,29-Jan-2024,1.5\nINFY,EQ,30-Jan-2024,2.5\nINFY,EQ,31-Jan-2024,3.5\n", "close", DAYS),
}  # fmt: skip

PANELS = {
    "countries down and years across": (
        '"Data Source","Indicators",\n\n"Last Updated Date","2024-06-28",\n\n'
        '"Country Name","Country Code","Indicator Name","Indicator Code","2020","2021","2022","2023",\n'
        '"Aruba","ABW","GDP","NY.GDP","","1.5","2.5","3.5",\n"Empty","EMP","GDP","NY.GDP","","","","",\n"Namibia","NAM","GDP","NY.GDP","","4.5","5.5","6.5",\n',
        {}, panel(YEARS, "ABW", "NAM"),
    ),
    "years across with another label": (
        "Series Name,Country Name,Country Code,2021 [YR2021],2022 [YR2022],2023 [YR2023]\nGDP,Aruba,ABW,1.5,2.5,3.5\nGDP,Namibia,NAM,4.5,5.5,6.5\n,,,,,\nLast Updated: 06/28/2024,,,,,\n",
        {"series": "Country Name"}, panel(YEARS, "Aruba", "Namibia"),
    ),
    "flags after values across": (
        "freq,geo\\TIME_PERIOD\t2023-10 \t2023-11 \t2023-12 \t2024-01 \nM,AT\t: \t1.5 b\t2.5 \t3.5 p\nM,BE\t: c\t4.5 \t5.5 e\t6.5 ep\n",
        {"wide": "rate"}, panel(MONTHS, "M,AT", "M,BE"),
    ),
    "a column after the years": (
        "WEO Country Code\tISO\tCountry\tUnits\t2021\t2022\t2023\tEstimates Start After\n512\tAFG\tAfghanistan\tPercent\t1.5\t2.5\t3.5\t2021\n914\tALB\tAlbania\tPercent\t4.5\t5.5\t6.5\t2022\n\nFund, April 2024\n",
        {"series": "ISO"}, panel(YEARS, "AFG", "ALB"),
    ),
    "tickers above fields": (
        "Ticker,A,A,NA,NA\nPrice,Close,Open,Close,Open\nDate,,,,\n2024-01-29,1.5,1,4.5,1\n2024-01-30,2.5,1,5.5,1\n2024-01-31,3.5,1,6.5,1\n",
        {}, panel(DAYS, "A", "NA"),
    ),
    "unlabelled header rows": (
        ",Close,Close,Open,Open\n,A,B,A,B\nDate,,,,\n2024-01-29,1.5,4.5,1,1\n2024-01-30,2.5,5.5,1,1\n2024-01-31,3.5,6.5,1,1\n",
        {}, panel(DAYS, "A", "B"),
    ),
    "numbers as tickers": ("date,7203,2002\n2024-01-29,1.5,4.5\n2024-01-30,2.5,5.5\n2024-01-31,3.5,6.5\n", {"wide": "close"}, panel(DAYS, "7203", "2002")),
    "our own export": (
        "period,series,x\n" + "".join(f"{p},{s},{v}\n" for (s, p), v in panel(QUARTERS, "NA", "null").items()), {}, panel(QUARTERS, "NA", "null"),
    ),
    "numbered series": (
        "PERMNO,date,RET\n" + "".join(f"{s},{p.replace('-', '')},{v}\n" for (s, p), v in panel(DAYS, "10001", "00042").items()),
        {"series": "permno"}, panel(DAYS, "10001", "00042"),
    ),
    "two columns name the series": (
        "geo,sex,time,x\n" + "".join(f"{s},{p},{v}\n" for (s, p), v in panel(YEARS, "AT,F", "AT,M").items()),
        {"series": "geo,sex"}, panel(YEARS, "AT,F", "AT,M"),
    ),
    "entities with codes": (
        "Entity,Code,Year,x\n" + "".join(f"{s},{s[:2]},{p},{v}\n" for (s, p), v in panel(YEARS, "Chad", "Peru").items()), {}, panel(YEARS, "Chad", "Peru"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", SINGLE)
def test_one_series_needs_no_option(files, name):
    text, column, wanted = SINGLE[name]
    first = files.read(text)
    assert files.column(first, column) == wanted
    assert files.values(text, after=first, column=column) == wanted


@pytest.mark.parametrize("name", PANELS)
def test_a_panel_is_read_and_its_options_are_remembered(files, name):
    text, options, wanted = PANELS[name]
    first = files.read(text, **options)
    assert files.column(first) == wanted
    assert files.values(text, after=first) == wanted


def test_tables_side_by_side_keep_their_own_dates(files):
    text = "Date,A,,Date,B\n2024-01-29,1.5,,2024-01-26,7\n2024-01-30,2.5,,2024-01-29,8\n2024-01-31,3.5,,,\n"
    assert "--table" in files.refusal(text)
    assert files.values(text, table=1) == DAYS
    assert files.values(text, columns={"b": "B"}) == {"2024-01-26": 7, "2024-01-29": 8}


def test_two_tables_of_the_same_dates_need_a_choice_once(files):
    text = "Value weighted\n,x\n202311,1.5\n202312,2.5\n\nEqual weighted\n,x\n202311,7\n202312,8\n"
    assert "--table" in files.refusal(text)
    assert files.values(text, after=files.read(text, table=2)) == {"2023-11": 7, "2023-12": 8}


def test_two_columns_of_different_dates_need_a_choice(files):
    text = "x,Start date,End date\n1.5,2023-11-01,2023-12-01\n2.5,2023-12-01,2024-01-01\n3.5,2024-01-01,2024-02-01\n"
    assert "--date" in files.refusal(text)
    assert files.values(text, date="start date") == MONTHS


def test_a_column_can_be_chosen_by_any_header_above_it(files):
    text = (
        "Title,Cash rate,Other\nSeries ID,FIRA,FIRB\n2024-01-29,1.5,1\n2024-01-30,2.5,1\n2024-01-31,3.5,1\n"
    )
    assert files.values(text, columns={"rate": "cash rate"}) == DAYS


def test_awkward_headers_become_distinct_usable_names(files):
    text = "date,class,10 Yr,Close,Close,series,Größe\n2024-01-30,1,2,3,4,5.5,6\n2024-01-31,1,2,3,4,5.5,6\n"
    first = files.read(text)
    assert list(first.headers) == ["class_value", "v_10_yr", "close", "close_5", "series_value", "grosse"]
    assert files.read(text, after=first).headers == first.headers


ROWS = ["date,x,y", "2024-01-24,1.5,1.5", "2024-01-25,2.5,1.5", "2024-01-26,3.5,1.5", "2024-01-29,4.5,1.5"]


@pytest.mark.parametrize("line", [2, 4, 6])
@pytest.mark.parametrize(
    "bad",
    [
        "2024-02-30,1.5,1.5",
        "2O24-01-30,1.5,1.5",
        "30 Jnn 2024,15,15",
        ",1.5,1.5",
        "yesterday,1.5,1.5",
        "2024-01-30,1.5.2,1.5",
        "2024-01-30,one,1.5",
        "2024-01-30,inf,1.5",
        "2024-01-30,1e999,1.5",
        "2024-01-30,#####,1.5",
        "2024-01-30,1,234.5,1.5",
        "2024-01-30,1.5",
        "2024-01-30;1.5;1.5",
        "2024-01,1.5,1.5",
    ],
)
def test_a_line_that_looks_like_data_is_an_error_with_its_number(files, bad, line):
    rows = [*ROWS[: line - 1], bad, *ROWS[line - 1 :]]
    assert f"line {line}" in files.refusal("\n".join(rows), frequency="daily")


def test_a_quotation_mark_left_open_swallows_no_rows(files):
    assert "line 2" in files.refusal('date,x,note\n2024-01-29,1,"a\n2024-01-30,2,b\n2024-01-31,3,c\n')


def test_rows_without_their_empty_last_cells_are_told_from_numbers_cut_in_two(files):
    trimmed = files.read("date,x,y\n2024-01-29,1.5\n2024-01-30,2.5\n2024-01-31,3.5,7\n")
    assert files.column(trimmed) == DAYS
    assert "end early" in trimmed.notes[0]
    assert "line 2" in files.refusal("date,x,y\n2024-01-29,998.5\n2024-01-30,999.5\n2024-01-31,1,000.5\n")


def test_decimal_commas_without_quotes_are_not_cut_off(files):
    assert "line 2" in files.refusal("date,x\n2024-01-29,1,5\n2024-01-30,2,5\n2024-01-31,3,5\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"date,x\n", "no rows"),
        (b"date,x\n2024-01-29,\n2024-01-30,n/a\n", "no rows"),
        (b"<!DOCTYPE html><html>Too many requests</html>", "web page"),
        (b'{"error": "no key"}', "JSON"),
        (bytes(range(256)) * 4, "UTF-8"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut off", "workbook"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(files, content, cause):
    assert cause in files.refusal(content)


def test_a_path_that_cannot_be_opened_is_named(files, tmp_path):
    assert "absent.csv" in files.refusal(tmp_path / "absent.csv")
    assert "cannot be read" in files.refusal(tmp_path)
