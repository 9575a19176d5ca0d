import fcntl
import sys
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from registry.data.panel import Panel
from registry.data.periods import EXAMPLES, parse_period
from registry.errors import InputError
from registry.runner import Runner, batch
from registry.runner.child import History
from registry.runner.feed import PANDAS_PERIODS, Feed

NAN = np.nan
MARCH = 2024 * 12 + 2
SINGLE = Panel(MARCH + np.arange(8), ("",), {"x": np.arange(8.0)[:, None] + 10, "y": np.ones((8, 1))})
WIDE = Panel(
    MARCH + np.array([0, 1, 3]), ("B", "LATE", "A"), {"x": np.array([[1, NAN, 2], [3, NAN, NAN], [5, 6, 7]])}
)


def runner(source, panel_form=False, limit=30, strict=False, **options):
    return Runner(dedent(source).encode(), "model.py", "monthly", ["x"], panel_form, limit, strict, **options)


def ask(rule, rows, settings=({},)):
    return rule(SINGLE, np.array(rows, np.int64), settings)[:, :, 0]


def history(panel, frequency, panel_form, rows):
    feed, received = (
        Feed(panel, frequency, ["x"], panel_form),
        History(PANDAS_PERIODS[frequency][0], ["x"], panel_form),
    )
    for row in rows:
        request, payload = feed.through(row)
        received.names += request["names"]
        received.rows += payload
    return received.frame()


@pytest.mark.parametrize("frequency", EXAMPLES)
def test_history_is_indexed_by_period_and_only_days_have_no_gaps(frequency):
    panel = Panel(
        parse_period(EXAMPLES[frequency], frequency) + np.array([0, 2, 3]), ("",), {"x": np.c_[[1.0, 2, 3]]}
    )
    frame = history(panel, frequency, False, [0, 1, 1])
    day = "2024-01-01" if frequency == "yearly" else "2024-03-15"
    assert frame.index.name == "period" and frame.index[0] == pd.Period(day, frame.index.freq)
    assert frame.index[-1] == frame.index[0] + 2
    assert_array_equal(frame["x"], [1, 2] if frequency == "daily" else [1, NAN, 2])


def test_a_panel_holds_only_pairs_with_values_and_no_later_names():
    early, whole = history(WIDE, "monthly", True, [1]), history(WIDE, "monthly", True, [0, 1, 2])
    assert [(str(p), s, x) for (p, s), x in early["x"].items()] == [
        ("2024-03", "A", 2),
        ("2024-03", "B", 1),
        ("2024-04", "B", 3),
    ]
    assert list(early.index.levels[1]) == ["A", "B"] and early.index.names == ["period", "series"]
    assert whole["x"].unstack().iloc[-1].to_dict() == {"A": 7, "B": 5, "LATE": 6}
    pd.testing.assert_frame_equal(whole, history(WIDE, "monthly", True, [2]))


def test_later_rows_and_other_columns_are_never_sent():
    request, payload = Feed(SINGLE, "monthly", ["x"], False).through(1)
    assert request == {"names": [""]} and np.frombuffer(payload).tolist() == [650, 0, 10, 651, 0, 11]


def test_calls_come_back_by_setting_and_row():
    rule = runner("def call(history, k): return history.x.iloc[-1] * k + len(history) / 10")
    assert_array_equal(
        ask(rule, [5, 0, 2], [{"k": 1}, {"k": np.int64(2)}]), [[15.6, 10.1, 12.3], [30.6, 20.1, 24.3]]
    )
    assert not rule.failures and ask(rule, []).shape == (1, 0)


@pytest.mark.parametrize("prelude", ["", "import os; vars(os).pop('fork', None)"], ids=["fork", "no fork"])
def test_a_call_is_the_same_alone_or_in_a_batch(prelude):
    source = f"""
        {prelude}
        import os, random, numpy, helper
        seen, start = [], random.random()
        def call(history):
            seen.append(1)
            helper.count += 1
            left = os.path.exists("cache")
            os.makedirs("cache/deep", exist_ok=True)
            open("cache/deep/file", "w").close()
            history.iloc[0, 0] += 1
            noise = start + random.random() + numpy.random.rand() + hash("a") % 1000
            return noise + len(seen) + helper.count + left + history.x.sum()
    """
    rule = runner(source, attachments={"helper.py": b"count = 0"})
    together = ask(rule, range(5), [{}, {}])
    assert not rule.failures and together[0, 4] == together[1, 4] == ask(rule, [4])[0, 0]


def test_an_attachment_that_a_call_rewrites_is_restored():
    source = """
        from pathlib import Path
        def call(history):
            file = Path(__file__).parent / "data" / "n.txt"
            file.write_text(file.read_text() + "0")
            return int(file.read_text())
    """
    assert ask(runner(source, attachments={"data/n.txt": b"7"}), [0, 1]).tolist() == [[70, 70]]


@pytest.mark.parametrize(
    "names", [["../x"], ["/x"], ["a/../../x"], ["..\\x"], ["C:x"], [""], ["a", "a/b"], ["a", "./a"]]
)
def test_attachments_that_escape_or_clash_are_refused(names):
    with pytest.raises(InputError, match="The attachment"):
        runner("", attachments=dict.fromkeys(names, b""))


def test_prints_secrets_and_folders_stay_apart(capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("REGISTRY_KEY", "secret")
    source = f"""
        import os, sys
        print("importing", flush=True)
        def call(history):
            print('{{"call": 5.0}}' * 20_000, flush=True)
            os.write(1, b"raw\\n"), os.write(2, b"raw\\n")
            open({str(tmp_path / "folder")!r}, "w").write(os.getcwd())
            return len(sys.stdin.read()) + sum(name.startswith("REGISTRY_") for name in os.environ)
    """
    assert ask(runner(source), [0, 1]).tolist() == [[0, 0]]
    assert capfd.readouterr() == ("", "")
    assert not (tmp_path / (tmp_path / "folder").read_text()).exists()


EVALUATES = """
    import decimal, os, sys, numpy as np, pandas as pd
    def call(history, text):
        return eval(text)
"""


def test_what_counts_as_a_number():
    wanted = {"True": 1, "np.False_": 0, "np.float32(0.5)": 0.5, "np.int8(-3)": -3, "'up'": 1, "'down'": -1}
    wanted |= {"0.1 + 0.2": 0.1 + 0.2, "np.array([2.5])": 2.5, "decimal.Decimal('1.5')": 1.5}
    wanted |= {"None": NAN, "np.nan": NAN, "pd.NA": NAN}
    rule = runner(EVALUATES)
    assert_array_equal(ask(rule, [3], [{"text": text} for text in wanted])[:, 0], list(wanted.values()))
    assert not rule.failures


def test_a_failed_call_is_missed_and_the_rest_go_on():
    causes = {
        "1 / 0": "model.py, line 4: ZeroDivisionError",
        "history['y']": "KeyError: 'y'",
        "sys.exit('\\x1b[2Jbye\\n' * 999)": "SystemExit: [2Jbye [2Jbye",
        "os._exit(3)": "exit code 3",
        "os.kill(os.getpid(), 9)": "signal 9",
        "os.killpg(0, 9)": "ended its process",
        "'sideways'": "returned 'sideways'",
        "history.x": "type Series",
        "1j": "type complex",
        "np.inf": "not finite",
        "10 ** 400": "OverflowError",
    }
    rule = runner(EVALUATES, strict=True)
    calls = ask(rule, [3], [{"text": text} for text in [*causes, "len(history)"]])[:, 0]
    assert_array_equal(calls, [NAN] * len(causes) + [4])
    for failure, cause in zip(rule.failures, causes.values(), strict=True):
        assert cause in failure.message and len(failure.message) <= batch.MAX_MESSAGE
        assert failure.period == MARCH + 3


def test_a_panel_is_called_by_series_name():
    texts = ["history.x.groupby('series').last()", "{'A': 'up', 'B': None}", "None"]
    texts += ["1.0", "{'LATE': 1}", "history.x"]
    rule = runner(EVALUATES, panel_form=True)
    calls = rule(WIDE, np.array([1, 2]), [{"text": text} for text in texts])
    assert_array_equal(calls[:2], [[[3, NAN, 2], [5, 6, 7]], [[NAN, NAN, 1]] * 2])
    assert_array_equal(calls[4], [[NAN] * 3, [NAN, 1, NAN]])
    assert np.isnan(calls[[2, 3, 5]]).all() and len(rule.failures) == 5
    for failure, cause in zip(
        rule.failures, ["Series or dict", "not in the history", "series name"], strict=False
    ):
        assert cause in failure.message


def test_three_time_outs_end_the_batch_and_kill_what_the_rule_started(tmp_path):
    source = f"""
        import fcntl, os, time
        def call(history):
            if len(history) % 2 == 0:
                return len(history)
            lock = open({str(tmp_path / "lock")!r}, "w")
            fcntl.flock(lock, fcntl.LOCK_SH)
            os.fork()
            time.sleep(600)
    """
    rule = runner(source, limit=0.7)
    assert_array_equal(ask(rule, range(8))[0], [NAN, 2, NAN, 4, NAN, NAN, NAN, NAN])
    assert [failure.period - MARCH for failure in rule.failures] == [0, 2, 4, 5, 6, 7]
    assert "within 0.7 s" in rule.failures[2].message and "not run" in rule.failures[3].message
    with open(tmp_path / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for as long as any of those processes lives


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nimport no_such_package", r"model\.py, line 2: ModuleNotFoundError"),
        ("call = 3", "does not define a function `call`"),
        ("def call(h):\n if len(h) > 1: h.z", r"At 2024-05: model\.py, line 2: AttributeError"),
    ],
)
def test_a_strict_rule_that_cannot_work_is_an_error(source, cause):
    with pytest.raises(InputError, match=cause):
        ask(runner(source, strict=True), range(3))


@pytest.mark.parametrize("source", ["def call(:", "import os; os._exit(1)", "while True: pass"])
def test_a_module_that_does_not_load_misses_every_call(source, monkeypatch):
    monkeypatch.setattr(batch, "IMPORT_SECONDS", 1)
    rule = runner(source, limit=1)
    assert np.isnan(ask(rule, range(8))).all() and len(rule.failures) == 8


def test_scikit_learn_trains_at_import_and_in_calls():
    source = """
        from sklearn.ensemble import HistGradientBoostingRegressor as Trees
        Trees(max_iter=2).fit([[0], [1]], [0, 1])
        def call(history):
            from sklearn.linear_model import LinearRegression
            x = history[["x"]].to_numpy()
            Trees(max_iter=2).fit(x, history.x)
            return LinearRegression().fit(x[:-1], x[1:, 0]).predict(x[-1:])
    """
    rule = runner(source, strict=True)
    assert ask(rule, [0, 4, 7])[0, 1:] == pytest.approx([15, 18])
    assert [failure.period for failure in rule.failures] == [MARCH] and "frozen_rule" not in sys.modules
