"""Reading methodologies: what is accepted, and that everything else is an error that names its key."""

import datetime
import json
import random
import re

import pytest
import rfc8785

from registry.errors import InputError
from registry.rules.methodology import KEYS, parse_methodology, read_document
from registry.rules.parser import FUNCTIONS
from registry.rules.terms import Terms
from scoring.experiments import method, panel_of, run, walk
from support import ROOT

GOOD = {"name": "m", "hypothesis": "h", "dataset": "d", "kind": "direction", "cut": "2021-12"}
GOOD |= {"level": "close", "rule": "close > lag(close)"}
FORECAST = {"kind": "forecast", "level": None, "target": "close"}
FULL = b"""\xef\xbb\xbf
name = "full"
hypothesis = "It works."
dataset = "funds"
kind = "position"
cut = 2021-12-31
until = 2030
level = "close"
cash = 'pct_change(close["BIL"])'
universe = ["A", "B"]
cost = 0.001
baseline = 0.5
rule = '''
close > mean(close, n)  # the trend
  and rate < bar
'''
sources = { rate = "The bulletin" }
validation = { scheme = "walk_forward", train = "70%", test = 12 }
refit = { every = 12 }

[parameters]
n = { from = 10, to = 3, step = -3 }
bar = { from = 0.1, to = 0.3, step = 0.1 }
"""


def test_a_full_methodology_is_read_and_its_terms_survive_json():
    found = parse_methodology(read_document(FULL))
    found.check(["close", "rate"], ["A", "B", "BIL"])
    assert (found.terms.cut, found.terms.until, found.columns) == ("2021-12-31", "2030", {"close", "rate"})
    assert found.rule_key == "close > mean(close, n) and rate < bar"
    assert (found.grid.values, found.grid.size) == (((10, 7, 4), (0.1, 0.2, 0.3)), 9)
    assert json.dumps(found.grid.setting(5)) == '{"n": 7, "bar": 0.3}'
    public = rfc8785.dumps(found.terms.encode())
    assert Terms.decode(json.loads(public)) == found.terms
    assert b"mean" not in public and found.terms.columns == {"close"}


def test_code_and_submitted_calls_have_keys_of_their_own():
    code = parse_methodology(GOOD | {"rule": None, "code": "m.py", "parameters": {"how": ["a", True]}})
    assert (code.terms.calls_from, code.rule_key, code.grid.setting(1)) == ("code", "", {"how": True})
    submitted = parse_methodology(GOOD | FORECAST | {"rule": None, "submitted": True, "deadline": "40d"})
    assert (submitted.terms.calls_from, submitted.terms.deadline) == ("submitted", 40 * 86_400)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"horizn": 2}, "Did you mean 'horizon'"),
        ({"calls_from": "code"}, "unknown"),
        ({"cut": None}, "`cut` is missing"),
        ({"cut": "170%"}, "`cut`"),
        ({"cut": datetime.datetime(2021, 1, 1)}, "`cut`"),
        ({"name": "../m"}, "`name`"),
        ({"hypothesis": "\ud800"}, "`hypothesis`"),
        ({"kind": "guess"}, "`kind`"),
        ({"horizon": True}, "`horizon`"),
        ({"delay": -1}, "`delay`"),
        ({"cost": 0.01}, "`cost` applies only"),
        ({"kind": "position", "cost": float("nan")}, "`cost`"),
        ({"kind": "position", "horizon": 2, "every": 1}, "`every`"),
        ({"kind": "ranking"}, "`top`"),
        ({"kind": "ranking", "top": 1}, "single series"),
        ({"kind": "forecast"}, "`target`"),
        ({"returns": "close"}, "`level` and `returns`"),
        ({"level": "lag(close, 1)"}, "`level` may not use `lag`"),
        ({"level": "1"}, "`level` reads no column"),
        (FORECAST | {"target": "demean(close)"}, "`target` may not use fitted"),
        ({"deadline": "40d"}, "`deadline`"),
        ({"submitted": True}, "Exactly one"),
        ({"inputs": ["close"]}, "`inputs`"),
        ({"supersedes": "m"}, "`supersedes`"),
        ({"universe": ["A"]}, "`universe` needs a panel"),
        ({"sources": {"signal": "here"}}, "`sources` names the unknown column"),
        ({"validation": {"scheme": "kfold", "train": 5}}, "`validation.train`"),
        ({"validation": {"scheme": "kfold", "folds": 10**9}}, "`validation.folds`"),
        ({"refit": {"window": 5}}, "`refit.every` is missing"),
        ({"rule": "clse > 1"}, "Did you mean 'close'"),
        ({"rule": "meen(close, 3)"}, "Did you mean 'mean'"),
        ({"rule": "mean(close)"}, "mean(x, n)"),
        ({"rule": "lag(close, -1)"}, "later periods"),
        ({"rule": "lag(close, n)", "parameters": {"n": [1, -1]}}, "later periods"),
        ({"rule": "mean(close, 2.5)"}, "whole number"),
        ({"rule": "mean(close, 10 ** 10 ** 10)"}, "whole number"),
        ({"rule": "max(close, lag(close))"}, "depends on the data"),
        ({"rule": "winsorize(close, 5)"}, "share"),
        ({"rule": "close.shift(-1)"}, "not part of the rule language"),
        ({"rule": "close[-1]"}, "bad index"),
        ({"rule": "__import__('os')"}, "unknown function"),
        ({"rule": "close ^ 2"}, "unknown operator"),
        ({"rule": "close] + [close"}, "one expression"),
        ({"rule": "rank(close)"}, "`rule` needs a panel"),
        ({"rule": "-" * 3000 + "close"}, "`rule`"),
        ({"rule": "abs(" * 150 + "close" + ")" * 150}, "nested"),
        ({"rule": "(0 < " * 40 + "close" + " < 1)" * 40}, "operations"),
        ({"rule": "close + " * 600 + "1"}, "longer"),
        ({"rule": "volume", "parameters": {"volume": 1}}, "name of a column"),
        ({"rule": "n", "baseline": "n", "parameters": {"n": 1}}, "only `rule` may use parameters"),
        ({"parameters": {"n": ["a"]}}, "`parameters.n`"),
        ({"parameters": {"n": [1, 1.0]}}, "repeats"),
        ({"parameters": {"n": {"from": 1, "to": 2, "step": 0}}}, "never gets"),
        ({"parameters": {"n": {"from": 0, "to": 1e300, "step": 1e-300}}}, "1,000,000"),
        ({"parameters": {name: {"from": 0, "to": 1000} for name in "ab"}}, "`parameters.b`"),
    ],
)
def test_a_bad_methodology_is_named(changes, said):
    with pytest.raises(InputError, match=re.escape(said)):
        parse_methodology(GOOD | changes).check(["close", "volume"], [""])


@pytest.mark.parametrize(
    "data",
    [
        b"a = ",
        b"\xff\xfe",
        b"a = " + b"[" * 50_000,
        b"a" + b".a" * 200_000 + b"=1",
        b"#" * 2**21,
        b"a=" + b"9" * 9000,
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused(data):
    with pytest.raises(InputError, match="The methodology is"):
        read_document(data)


def random_rule(draw, depth):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice(["x", "x", "x", "x['A']", "n", "0", "-1", "1e300", "0.25"])
    a, b, c = (random_rule(draw, depth - 1) for _ in range(3))
    name = draw.choice(list(FUNCTIONS))
    given = {"x": a, "low": b, "high": c, "...": b, "n": draw.choice(["n", "2", "5", "99"])}
    given["p"] = "n" if name == "ar" else "n / 10"
    call = f"{name}({', '.join(given[argument] for argument in FUNCTIONS[name])})"
    operator = draw.choice(["+", "-", "*", "/", "**", ">", "<=", "==", "and", "or"])
    return draw.choice([call, call, f"({a} {operator} {b})", f"({a} if {b} else {c})"])


def test_any_rule_runs_or_is_refused():
    draw, x, ran = random.Random(0), walk(40, 3), 0
    x[17, 1] = x[30:, 2] = float("nan")
    for _ in range(250):
        rule = f"{random_rule(draw, 3)} + n"
        if draw.random() < 0.2:
            place = draw.randrange(len(rule))
            rule = rule[:place] + draw.choice("()[],.'\"\\\0\n#=:*é") + rule[place + draw.randrange(2) :]
        kind = draw.choice(["direction", "position", "forecast", "probability", "ranking"])
        keys = {"top": 2, "permutations": 10} if kind == "ranking" else {}
        keys |= draw.choice([{}, {"refit": {"every": 4, "window": 12}}, {"validation": {"scheme": "kfold"}}])
        keys |= {"horizon": draw.choice([1, 1, 3]), "delay": draw.choice([0, 2])}
        try:
            study = run(method(kind, rule, parameters={"n": [2, 3]}, **keys), panel_of(x, "ABC"), 27)
        except InputError:
            continue
        assert study.summary(tests=ran % 10 == 0)["n"] >= 0
        assert abs(study.card.bets(study.card.scales(study.rows(0, 27)))).max() <= 1
        ran += 1
    assert ran > 60


def test_any_document_is_read_or_refused():
    draw, read = random.Random(1), 0
    junk = [
        None,
        True,
        -1,
        0,
        3,
        10**5000,
        0.5,
        float("inf"),
        "",
        "close",
        "70%",
        "\ud800",
        [],
        [[]],
        [1],
        ["A"],
    ]
    junk += [
        {},
        {"every": 2},
        {"scheme": []},
        {"n": {"from": 1}},
        {1: 2},
        datetime.date(1, 1, 1),
        datetime.time(),
    ]
    for _ in range(3000):
        changes = {draw.choice([*KEYS, "calls_from"]): draw.choice(junk) for _ in range(draw.randrange(1, 3))}
        for parse, base in [
            (lambda table: parse_methodology(table).terms, {}),
            (Terms.decode, {"calls_from": "rule", "rule": None}),
        ]:
            try:
                terms = parse(GOOD | base | changes)
            except InputError:
                continue
            assert Terms.decode(json.loads(rfc8785.dumps(terms.encode()))) == terms
            read += 1
    assert read > 100


def test_the_reference_names_every_key_and_function():
    text = (ROOT / "docs" / "methodology.md").read_text()
    assert [word for word in (*KEYS, *FUNCTIONS) if not re.search(rf"`\[?{word}\b", text)] == []
