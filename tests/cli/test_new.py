"""`new` writes a methodology that fits the data as it stands."""

import random
import tomllib
from datetime import date, timedelta
from pathlib import Path

import pytest

from support import DATA

KINDS = ["direction", "position", "forecast", "probability"]


def table(dates, header="date,x", skip=lambda at, place: False, centre=100):
    draw, width = random.Random(1), header.count(",")
    rows = [
        ",".join(
            [
                str(when),
                *("" if skip(at, place) else f"{centre + draw.gauss(0, 3):.2f}" for place in range(width)),
            ]
        )
        for at, when in enumerate(dates)
    ]
    return "\n".join([header, *rows, ""])


MONTHS = [f"{2010 + at // 12}-{at % 12 + 1:02}" for at in range(90)]
DAYS = [day for at in range(900) if (day := date(2020, 1, 1) + timedelta(at)).weekday() < 5]
WIDE = "date," + ",".join("ABCDEFGHIJKLM")
SHAPES = {
    "three periods": (table(MONTHS[:3]), ""),
    "eight years": (table(range(2010, 2018)), ""),
    "daily": (table(DAYS), ""),
    "weekly": (table(DAYS[::5]), "--frequency weekly"),
    "full of gaps": (table(MONTHS, skip=lambda at, place: at % 5 == 0), ""),
    "around zero": (table(MONTHS, centre=0), ""),
    "named like operators": (table(MONTHS, "date,change,lookback"), ""),
    "a short pair": (table(MONTHS[:4], "date,A,B"), "--wide close"),
    "series that enter late": (
        table(MONTHS[:24], WIDE, skip=lambda at, place: at < 20 and place > 1),
        "--wide close",
    ),
    "a daily panel": (table(DAYS[:200], WIDE), "--wide close"),
}


def written(name="idea"):
    return tomllib.loads(Path(f"{name}.toml").read_text())


@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_fits_as_written(empty, shape):
    text, options = SHAPES[shape]
    empty(f"append data - {options}", input=text)
    for kind in KINDS + ["ranking"] * ("--wide" in options):
        empty(f"new {kind} --kind {kind}")
        assert empty.json(f"fit {kind}.toml")["segments"]["in_sample"]["n"] > 0


def test_it_prefers_the_adjusted_close_and_says_what_it_assumes(empty):
    empty(["append", "spy", str(DATA / "exports" / "yahoo_daily.csv")])
    size = empty.json("status")["size"]
    empty("new idea")
    assert written()["level"] == "adj_close" and "If it holds returns" in Path("idea.toml").read_text()
    assert empty.json("status")["size"] == size


def test_no_value_shapes_the_file(empty):
    texts = []
    for centre in (100, 0):
        empty(f"init --offline --db {centre}.db")
        empty(f"append data - --db {centre}.db", input=table(MONTHS, centre=centre))
        empty(f"new idea --db {centre}.db")
        texts.append(Path("idea.toml").read_text())
        Path("idea.toml").unlink()
    assert texts[0] == texts[1]


def test_it_keeps_out_of_another_experiments_holdout(cli):
    cli("draft ashwin.toml")
    cli("append later -", input=table(MONTHS))
    assert cli.json("new other")["dataset"] == "later"
    cli("new idea --dataset nakshatra")
    assert written()["cut"] == "2021-12"
    assert cli.json("fit idea.toml")["reads"]["holdout"]["attempts"] == 0


@pytest.mark.parametrize("kind", [*KINDS, "ranking"])
def test_without_a_dataset_it_leaves_a_template(empty, kind):
    assert empty.text(f"new idea --kind {kind}").endswith("registry append prices FILE")
    empty.panel()
    Path("idea.toml").write_text(Path("idea.toml").read_text().replace('"prices"', '"funds"'))
    assert empty.json("fit idea.toml")["kind"] == kind


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("new ashwin", "already exists"),
        ("new ../escape", "cannot name"),
        ("new idea --kind ranking", "several series"),
        ("new idea --dataset nakshtra", "Did you mean nakshatra?"),
    ],
)
def test_it_refuses_and_leaves_the_folder_as_it_was(cli, line, said):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert said in cli.text(line, exits=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_frozen_name_is_not_offered_for_editing(cli):
    cli("freeze ashwin.toml")
    Path("ashwin.toml").unlink()
    assert "already frozen" in cli.json("new ashwin", exits=2)["error"]
