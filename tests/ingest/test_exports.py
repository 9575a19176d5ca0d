"""The sample exports, as downloaded and as saved again."""

import codecs
import gzip
import io
import json
import subprocess
import sys
import zipfile

import pytest

from support import DATA

EXPORTS = DATA / "exports"
CASES = {
    folder / name: case
    for folder in (EXPORTS, EXPORTS / "panel")
    for name, case in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
}
READABLE = [path for path, case in CASES.items() if "refuse" not in case]
TEXT = [path for path in READABLE if path.suffix != ".xls"]
SEVERAL_FREQUENCIES = ("ons_three_frequencies.csv", "french_factors.CSV")


def check(files, path, source):
    case = CASES[path]
    header = "5" if path.name.startswith("binance") else case["column"]
    frequency = case["frequency"] if path.name in SEVERAL_FREQUENCIES else None
    reading = files.read(source, columns={"value": header}, frequency=frequency)
    if "assets" in case:
        wanted = {(name, period): value for name, rows in case["assets"].items() for period, value in rows}
    elif path.name == "yfinance_download.csv":
        wanted = {("AAAX", period): value for period, value in case["rows"]}
    else:
        wanted = dict(case["rows"])
    assert reading.frequency == case["frequency"]
    assert files.column(reading) == {key: value for key, value in wanted.items() if value is not None}
    return reading


def zipped(text):
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", text)
        archive.writestr("Metadata.csv", "code,name\nX,Example\n")
    return held.getvalue()


SAVED = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16, big end first": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "doubled carriage returns": lambda text: text.replace("\n", "\r\r\n"),
    "no last line end": str.rstrip,
    "titled": lambda text: f"Export of 2024\n\n{text}\nSource: the vendor\n",
    "fenced": lambda text: f"```csv\n{text}```\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": zipped,
}


@pytest.mark.parametrize("path", READABLE, ids=lambda path: path.name)
def test_an_export_is_read_as_downloaded_and_again_from_its_layout(files, path):
    first = check(files, path, path)
    again = files.read(path, after=first)
    assert files.column(again) == files.column(first)
    assert again.layout == first.layout


@pytest.mark.parametrize("path", TEXT, ids=lambda path: path.name)
@pytest.mark.parametrize("way", SAVED)
def test_an_export_saved_again_reads_the_same(files, path, way):
    check(files, path, SAVED[way](path.read_text("cp1252" if "cp1252" in path.name else "utf-8-sig")))


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("slash_dates.csv", "--date-order"),
        ("repeated_date.csv", "2024-07-19"),
        ("ons_three_frequencies.csv", "--frequency"),
        ("french_factors.CSV", "--table"),
    ],
)
def test_an_ambiguous_export_is_refused_with_its_cause(files, name, named):
    assert named in files.refusal(EXPORTS / name)


def test_every_line_of_a_file_with_two_tables_is_accounted_for(files):
    reading = files.read(EXPORTS / "french_factors.CSV", frequency="monthly")
    assert reading.rows == 13
    assert {(where.split(", ")[-1], why) for where, why in reading.skipped} == {
        ("lines 1-2", "above the table"),
        ("line 3", "blank"),
        ("line 18", "blank"),
        ("line 19", "above the table"),
        ("lines 20-22", "another table"),
        ("line 23", "blank"),
        ("line 24", "below the table"),
    }


def test_columns_are_named_after_their_headers(files):
    assert files.read(EXPORTS / "investing_daily.csv").headers == {
        "price": "Price",
        "open": "Open",
        "high": "High",
        "low": "Low",
        "vol": "Vol.",
        "change_pct": "Change %",
    }


def test_a_small_file_is_read_without_pandas():
    program = (
        "import sys; from registry.ingest.options import ReadOptions; assert 'numpy' not in sys.modules;"
        "from registry.ingest.reader import read; read([sys.argv[1]], ReadOptions());"
        "print(sorted({'pandas', 'charset_normalizer', 'python_calamine'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program, EXPORTS / "yahoo_daily.csv"], capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr
