"""The command line in this process, in a folder of its own."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from registry_cli.main import main
from support import DATA


def _no_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Shell:
    def __call__(self, line, exits=0, **options):
        words = shlex.split(line) if isinstance(line, str) else line
        done = CliRunner().invoke(main, words, catch_exceptions=False, **options)
        assert done.exit_code == exits, done.output
        return done

    def json(self, line, exits=0, **options):
        return json.loads(self(f"{line} --json", exits, **options).stdout, parse_constant=_no_constant)

    def text(self, line, exits=0):
        """What it shows, as one line. It must fit the screen, and end with the next step."""
        done = self(line, exits)
        lines = done.output.splitlines()
        assert not [
            each for each in lines if len(each) > 80 and " " in each.strip() and "  registry " not in each
        ]
        assert any(each.startswith("Next: ") for each in lines[-4:]), done.output
        assert not re.search(r"None(?! is)", done.output) and "\x1b" not in done.output
        return " ".join(done.output.split())

    def method(self, name, text):
        Path(f"{name}.toml").write_text(f'name = "{name}"\nhypothesis = "It beats its baseline."\n{text}')
        return f"{name}.toml"

    def panel(self, periods=60, series="ABCDEFGH"):
        rows = [
            f"{2015 + at // 12}-{at % 12 + 1:02},"
            + ",".join(str(100 + at + (at * at * (place + 3) + place) % 17) for place in range(len(series)))
            for at in range(periods)
        ]
        self(
            "append funds - --wide close --frequency monthly",
            input="\n".join([f"date,{','.join(series)}", *rows]),
        )


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture
def empty(shell):
    shell("init --offline --name example.org/test")
    return shell


@pytest.fixture
def cli(empty):
    """With the worked example's history appended, and its methodology in ashwin.toml."""
    empty(["append", "nakshatra", str(DATA / "nakshatra.csv")])
    empty.method(
        "ashwin",
        'dataset = "nakshatra"\nkind = "direction"\ncut = "2021-12"\nlevel = "level"\n'
        'rule = "100 * pct_change(level) > threshold"\n[parameters]\nthreshold = { from = -6, to = 6 }\n',
    )
    return empty
