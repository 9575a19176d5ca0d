"""A file read in blocks must give what it gives when read cell by cell, errors included."""

import io
import random
from datetime import date, timedelta

import pytest

from registry.errors import InputError
from registry.ingest import bulk, grid, merging
from registry.ingest.options import ReadOptions
from registry.ingest.reader import read


def long_rows():
    draw = random.Random(1)
    days = [date(2020, 1, 1) + timedelta(day) for day in range(150)]
    rows = [
        f"{day},{name},{draw.gauss(0, 1)!r},{draw.randrange(999)}"
        for day in days
        for name in ("A", "NA", "007")
    ]
    return ["date,ticker,x,n", *rows]


@pytest.fixture
def both_ways(files, monkeypatch):
    """Returns the common outcome, and how many blocks were read in bulk."""

    def outcome(text, options):
        try:
            reading = files.read(text, **options)
        except InputError as error:
            return str(error)
        columns = {name: files.column(reading, name) for name in reading.headers}
        return (
            columns,
            reading.observations.names,
            reading.rows,
            sorted(reading.skipped),
            reading.notes,
            reading.layout,
        )

    def compare(text, **options):
        plain, blocks, parse = outcome(text, options), [], bulk._parse
        monkeypatch.setattr(bulk, "_parse", lambda *given: blocks.append(parse(*given)) or blocks[-1])
        for name, size in {"BULK_FROM": 0, "BLOCK": 4_000, "EDGE": 500}.items():
            monkeypatch.setattr(bulk, name, size)
        assert outcome(text, options) == plain
        return plain, sum(block is not None for block in blocks)

    return compare


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("2020-03-01,A,", "2020-03-01,A name that is far longer than any before,"),
        lambda text: text.replace(",A,", ',"Ä, Inc.",'),
        lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"') + '"',
        lambda text: f"A title\n\n{text}\nTotal,,1,2\nSource: someone\n",
    ],
)
def test_floats_come_through_blocks_exactly(both_ways, saved):
    rows = long_rows()
    (columns, *_), blocks = both_ways(saved("\n".join(rows)))
    assert blocks >= 3
    assert sorted(columns["x"].values()) == sorted(float(row.split(",")[2]) for row in rows[1:])


@pytest.mark.parametrize(
    "line",
    [
        "",
        "a remark",
        "date,ticker,x,n",
        "2020-02-30,B,1,1",
        ",B,1,1",
        "2020-03-01,,1,1",
        "2020-03-01,B,1",
        "2020-03-01,B,1,2,3",
        "2020-03-01,B,,",
        "2020-03-01,B,n/a,.",
        "2020-03-01,B,oops,1",
        "2020-03-01,B,inf,1",
        "2020-03-01,B,1e999,1",
        "2020-03-01,B,1.2M,1",
        '2020-03-01,B,"1,5",1',
        '2020-03-01,B,"1,234",1',
        "2020-03-01,B,True,1",
        "2020-03-01,B,-999,1",
        "2020-01-01,A,1,1",
        '2020-03-01,"B\nC",1,1',
        '2020-03-01,"B,1,1',
        '2020-03-01,B",1,1',
        "2020-03-01,B,1_0,1",
        "2020-03-01,B,0x1,1",
        "2020-03-01, B ,1 ,1",
        "2020-03,B,1,1",
        "2020-03-01,B,1\x0b2,1",
    ],
)
def test_an_odd_line_in_the_middle_has_the_same_outcome(both_ways, line):
    rows = long_rows()
    rows.insert(230, line)
    both_ways("\n".join(rows))


def test_a_decimal_comma_with_no_decimals_has_the_same_outcome(both_ways):
    rows = [row.replace(",", ";").replace(".", ",") for row in long_rows()]
    rows.insert(230, "2020-03-01;B;25,;1")
    both_ways("\n".join(rows))


def test_a_wide_file_with_late_starters_and_a_second_table(both_ways):
    def table(offset):
        rows = (
            f"{date(2020, 1, 1) + timedelta(n)},{n + offset}.5,{n if n > 200 else ''}\n" for n in range(600)
        )
        return "date,A,B\n" + "".join(rows)

    (columns, *_), blocks = both_ways(f"{table(0)}\nOthers\n{table(1)}", wide="x", table=2)
    assert blocks >= 3
    assert len(columns["x"]) == 999
    assert columns["x"]["A", "2020-01-01"] == 1.5


def test_progress_rises_to_its_total(monkeypatch):
    for name, size in {"BULK_FROM": 0, "BLOCK": 4_000, "EDGE": 500}.items():
        monkeypatch.setattr(bulk, name, size)
    calls = []
    read(
        [io.BytesIO("\n".join(long_rows()).encode())],
        ReadOptions(),
        progress=lambda *call: calls.append(call),
    )
    assert len(calls) > 3
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


@pytest.mark.parametrize(
    ("module", "limit"), [(grid, "MAX_TEXT_CELLS"), (merging, "MAX_CELLS"), (merging, "MAX_SERIES")]
)
def test_a_file_past_a_limit_is_refused(files, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    assert "limit" in files.refusal("\n".join(long_rows()))


def test_the_list_of_skipped_lines_is_bounded(files):
    reading = files.read("\n\n".join(long_rows()))
    assert len(reading.skipped) == 51
    assert reading.skipped[-1] == ("400 more places", "blank")
