import csv
import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from registry.data.cells import as_text
from registry.data.panel import Panel
from registry.errors import InputError, UnavailableError
from registry.export import database
from registry.export.csv_text import write_csv
from registry.export.database import check_target, write_sqlite
from registry.export.table import to_frame

NAN = np.nan
MARCH = 2024 * 12 + 2


def frame(names=("NA", "=1+1"), **columns):
    columns = columns or {
        "close": [[1.5, -2], [NAN, NAN], [NAN, 0.1 + 0.2]],
        "volume": [[NAN, 7], *[[NAN] * 2] * 2],
    }
    arrays = {name: np.array(values, float).reshape(-1, len(names)) for name, values in columns.items()}
    periods = MARCH + np.arange(len(next(iter(arrays.values()))))
    return to_frame(Panel(periods, tuple(names), arrays), "monthly")


def text(table):
    write_csv(table, stream := io.StringIO())
    return stream.getvalue()


def test_rows_go_by_period_then_name_and_empty_ones_are_dropped():
    assert text(frame()).splitlines() == [
        "period,series,close,volume",
        "2024-03,'=1+1,-2.0,7.0",
        "2024-03,NA,1.5,",
        "2024-05,'=1+1,0.30000000000000004,",
    ]


def test_the_frame_keeps_names_as_they_are():
    assert frame()["series"].tolist() == ["=1+1", "NA", "=1+1"]


def test_one_series_has_no_series_column():
    assert text(frame(["SPY"], x=[1])) == "period,x\n2024-03,1.0\n"


def test_no_rows_give_a_header():
    assert text(frame(x=[])) == "period,series,x\n"


def test_a_column_called_period_does_not_replace_the_periods():
    assert text(frame([""], period=[7])) == "period,period_\n2024-03,7.0\n"


def test_every_float_reads_back_the_same_across_chunks():
    values = np.random.default_rng(0).integers(0, 2**64, 80_000, np.uint64).view(float)
    values = np.where(np.isfinite(values), values, 5e-324)
    table = frame([f"s{place:03}" for place in range(400)], x=values)
    assert [float(row["x"]) for row in csv.DictReader(io.StringIO(text(table)))] == values.tolist()


def test_awkward_text_survives_quoting():
    names = ["a,b", 'say "hi"', "two\nlines", "a;b", "cr\rlf", "München"]
    written = text(pd.DataFrame({"x,y": names, "@v": 1.0}))
    assert list(csv.reader(io.StringIO(written, newline=""))) == [
        ["x,y", "'@v"],
        *([n, "1.0"] for n in names),
    ]


@pytest.mark.parametrize(
    "cell", ["=A1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "-1\n=2"]
)
def test_a_formula_is_defused(cell):
    assert as_text(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["", "BRK-B", "^GSPC", "EURUSD=X", "2024-03", "-1.5", "-1e-05"])
def test_harmless_text_is_left_alone(cell):
    assert as_text(cell) == cell


@pytest.mark.parametrize("table", ["prices", 'a"; drop [table] x'])
def test_the_database_is_one_plain_table_with_a_key(tmp_path, table):
    write_sqlite(frame(), tmp_path / "out.db", table)
    with closing(sqlite3.connect(tmp_path / "out.db")) as db:
        assert db.execute("select name from sqlite_master where type = 'table'").fetchall() == [(table,)]
        assert db.execute("select name, type, pk from pragma_table_info(?)", [table]).fetchall() == [
            ("period", "TEXT", 1),
            ("series", "TEXT", 2),
            ("close", "REAL", 0),
            ("volume", "REAL", 0),
        ]
        assert db.execute('select * from "{}"'.format(table.replace('"', '""'))).fetchall() == [
            ("2024-03", "=1+1", -2, 7),
            ("2024-03", "NA", 1.5, None),
            ("2024-05", "=1+1", 0.1 + 0.2, None),
        ]
    assert [path.name for path in tmp_path.iterdir()] == ["out.db"]


def test_a_bad_target_is_known_in_advance(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for name, cause in [("link", "already exists"), (".", "already exists"), ("no/out.db", "no folder")]:
        with pytest.raises(InputError, match=cause):
            check_target(tmp_path / name)
    with pytest.raises(UnavailableError, match="too long"):
        check_target(tmp_path / ("x" * 300))
    check_target(tmp_path / "out.db")
    assert [path.name for path in tmp_path.iterdir()] == ["link"]


def test_a_file_that_appears_during_the_export_is_kept(tmp_path, monkeypatch):
    fill, target = database._fill, tmp_path / "out.db"
    monkeypatch.setattr(database, "_fill", lambda *given: (fill(*given), target.write_text("mine")))
    with pytest.raises(InputError, match="already exists"):
        write_sqlite(frame(), target, "prices")
    assert target.read_text() == "mine"


def test_a_failed_export_leaves_nothing(tmp_path):
    with pytest.raises(UnavailableError, match="UNIQUE"):
        write_sqlite(pd.concat([frame(), frame()]), tmp_path / "out.db", "prices")
    assert not list(tmp_path.iterdir())
