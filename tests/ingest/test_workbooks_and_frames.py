import gzip
import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from registry.ingest import sources, workbook

DAYS = {"2024-01-29": 1.234, "2024-01-30": 2.5, "2024-01-31": 3.5}
ROWS = [["Date", "x"], *([date.fromisoformat(day), value] for day, value in DAYS.items())]


def saved(**sheets):
    book, held = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(held)
    return held.getvalue()


def test_the_one_visible_sheet_with_a_table_is_read(files):
    offset = [[], [None, "Prices"], *([None, *row] for row in ROWS)]
    assert files.values(saved(notes=[["Read me"]], empty=[], data=offset, hidden=ROWS)) == DAYS


def test_two_sheets_need_a_choice_once(files):
    book = saved(one=[["Date", "x"], ["2024-01", 1]], two=ROWS)
    assert "--sheet" in files.refusal(book)
    assert "'one', 'two'" in files.refusal(book, sheet="three")
    assert files.values(book, after=files.read(book, sheet="two")) == DAYS


def test_a_stored_number_is_not_subject_to_the_decimal_mark(files):
    assert files.values(saved(data=[*ROWS[:2], ["30.01.2024", "2,5"], ROWS[3]])) == DAYS


def test_a_bad_cell_is_named_by_sheet_and_row(files):
    assert "sheet 'data', row 5" in files.refusal(saved(data=[*ROWS, [date(2024, 2, 1), "soon"]]))


def test_one_far_cell_is_refused_before_the_sheet_is_loaded(files):
    book, held = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(held)
    assert "limit" in files.refusal(held.getvalue())


def open_document(repeats):
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="date" office:date-value="{day}"/>'
        f'<table:table-cell office:value-type="float" office:value="{value}"/></table:table-row>'
        for day, value in DAYS.items()
    )
    empty = '<table:table-row table:number-rows-repeated="{}"><table:table-cell table:number-columns-repeated="99"/></table:table-row>'  # noqa: E501
    sheet = f'<table:table table:name="data">{empty.format(repeats)}{rows}{empty.format(10**6)}</table:table>'
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")
    return held.getvalue()


def test_an_ods_workbook_is_read_unless_its_repeats_pass_the_limit(files):
    assert files.values(open_document(2)) == DAYS
    assert "limit" in files.refusal(open_document(10**8))


def test_limits_on_size_hold_after_unpacking(files, monkeypatch, tmp_path):
    monkeypatch.setattr(sources, "MAX_BYTES", 20_000)
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1_000)
    (path := tmp_path / "large.csv").write_bytes(large := b"1" * 20_001)
    for source in (path, large, gzip.compress(large), saved(data=ROWS)):
        assert "limit" in files.refusal(source)


INDEX = pd.DatetimeIndex(list(DAYS))
VALUES = list(DAYS.values())


@pytest.mark.parametrize(
    "frame",
    [
        pd.Series(VALUES, INDEX),
        pd.Series(VALUES, INDEX.to_period("D")),
        pd.Series(VALUES, INDEX.date),
        pd.Series(VALUES, INDEX.tz_localize("Asia/Tokyo")),
        pd.Series(VALUES, INDEX.tz_localize("UTC")),
        pd.Series(VALUES, (INDEX + pd.Timedelta(hours=16)).tz_localize("Europe/London")),
        pd.Series(DAYS, dtype="Float64"),
        pd.DataFrame({"when": INDEX, "x": VALUES, "note": ["a", None, "c"]}),
        pd.DataFrame({"x": VALUES, "date": [20240129, 20240130, 20240131]}, index=[7, 3, 5]),
        pd.DataFrame({0: VALUES, 1: VALUES}, INDEX),
        pd.DataFrame([VALUES], ["x"], INDEX),
    ],
)
def test_a_frame_is_read_whatever_holds_its_dates(files, frame):
    assert files.values(frame) == DAYS


@pytest.mark.parametrize(
    ("rule", "periods"),
    [
        ("M", ["2024-01", "2024-02"]),
        ("W", ["2024-W01", "2024-W02"]),
        ("Q-MAR", ["2024-Q1", "2024-Q2"]),
        ("Y", ["2024", "2025"]),
    ],
)
def test_periods_keep_their_meaning(files, rule, periods):
    assert (
        list(files.values(pd.Series([1, 2], pd.period_range("2024-01-01", periods=2, freq=rule)))) == periods
    )


@pytest.mark.parametrize("count", [3, 400])
def test_a_panel_is_read_from_either_kind_of_multiindex(files, count):
    index = pd.bdate_range("2020-01-01", periods=count)
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(count, 2)), index, ["A", "NA"])
    wanted = {(name, str(day.date())): value for (day, name), value in wide.stack().items()}
    assert files.values(wide, wide="close") == wanted
    assert files.values(wide.stack()) == wanted
    assert files.values(wide.stack().swaplevel()) == wanted
    assert (
        files.values(pd.concat({"Close": wide, "Open": wide + 1}, axis=1, names=["Price", "Ticker"]))
        == wanted
    )


@pytest.mark.parametrize("row", [1, 300])
def test_an_infinite_value_or_a_missing_date_in_a_frame_is_named(files, row):
    frame = pd.DataFrame({"date": pd.bdate_range("2020-01-01", periods=400), "x": np.arange(400) + 0.5})
    assert f"row {row + 1}" in files.refusal(frame.assign(x=frame.x.mask(frame.index == row, np.inf)))
    assert f"row {row + 1}" in files.refusal(frame.assign(date=frame.date.mask(frame.index == row)))


def test_an_empty_frame_is_refused(files):
    assert "no rows" in files.refusal(pd.DataFrame())
