"""Damaged files, odd options and forged layouts give a sound reading or an InputError, and nothing else."""

import json
import random

import numpy as np
import pytest

from registry.data.periods import bounds
from registry.errors import InputError
from registry.ingest.options import check_column_name, check_series_name
from support import DATA

SAMPLES = [
    path.read_bytes() for path in sorted((DATA / "exports").rglob("*")) if path.suffix.lower() == ".csv"
]
SAMPLES += [
    b"Country,Code,2021,2022,2023\nChad,TD,1.5,2.5,3.5\nPeru,PE,4.5,..,6.5\n",
    b"Year,Month,x\n2023,11,1.5\n,12,2.5\n2024,1,3.5\n",
    b"Year,Q1,Q2,Q3,Q4\n2023,1,2,3,4\n2024,5,,,\n",
    b"Date,A,,Date,B\n2024-01-29,1.5,,2024-01-26,7\n2024-01-30,2.5,,2024-01-29,8\n",
    b'"date" "x"\n"1" 2024-01-29T22:00Z 1.5\n"2" 2024-01-30T22:00Z 2.5\n',
]
PIECES = [bytes([mark]) for mark in b',;\t "\n\r.-/%#\0\xff\x1b0'] + [b"9" * 30, "²٣".encode()]
PIECES += b"2024 1001-01-02 2998-12-31 Q1 Jan 1e308 -999 Date Ticker Year".split()
OPTIONS = {
    "columns": [{"x": "2"}, {"x": "Close"}, {"x": "1", "y": "99"}, {"x": ""}],
    "frequency": ["daily", "weekly", "monthly", "quarterly", "yearly"],
    "series": ["1", "2", "geo", "Ticker", "geo,unit"],
    "wide": ["x"],
    "aggregate": ["last", "mean", "sum"],
    "date": ["1", "2", "Date"],
    "date_order": ["dmy", "mdy", "ymd"],
    "decimal": ["point", "comma"],
    "table": [1, 2],
    "timezone": ["Asia/Tokyo"],
    "missing": [("0", "x")],
    "name": ["A"],
}


def damaged(draw, data):
    for _ in range(draw.randrange(4)):
        at, lines = draw.randrange(len(data) + 1), data.splitlines(keepends=True) or [b""]
        line = draw.randrange(len(lines))
        data = draw.choice(
            [
                data[:at] + draw.choice(PIECES) + data[at + draw.randrange(12) :],
                data[:at],
                data.replace(draw.choice(PIECES), draw.choice(PIECES)),
                b"".join(lines[:line] + lines[line + draw.randrange(1, 9) :]),
                b"".join([*lines[:line], draw.choice(lines), *lines[line:]]),
                data + draw.choice(SAMPLES),
            ]
        )
    return data


def check_sound(reading):
    rows = reading.observations
    values = np.array(list(rows.columns.values()))
    first, last = bounds(reading.frequency)
    assert not np.isinf(values).any()
    assert not np.isnan(values).all(axis=0).any()
    assert len(set(zip(rows.periods, rows.series, strict=True))) == len(rows.periods) == values.shape[1]
    assert ((first <= rows.periods) & (rows.periods <= last)).all()
    assert rows.periods.dtype == rows.series.dtype == np.int32
    assert len(set(rows.names)) == len(rows.names)
    for name in rows.columns:
        check_column_name(name)
    for name in rows.names if rows.names != ("",) else ():
        check_series_name(name)
    assert all(text.isprintable() for text in [*reading.notes, *map("".join, reading.skipped)])
    json.dumps(reading.layout)


@pytest.mark.parametrize("seed", range(4))
def test_only_input_errors_escape(files, seed):
    draw, layouts, sound = random.Random(seed), [None], 0
    for _ in range(400):
        sources = [damaged(draw, draw.choice(SAMPLES)) for _ in range(draw.choice([1, 1, 1, 2]))]
        options = {key: draw.choice(values) for key, values in OPTIONS.items() if draw.random() < 0.08}
        try:
            reading = files.read(*sources, after=draw.choice([None, None, draw.choice(layouts)]), **options)
        except InputError as error:
            assert str(error).isprintable()
            continue
        check_sound(reading)
        layouts.append(reading.layout)
        sound += 1
    assert sound > 40
