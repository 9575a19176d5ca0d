"""Options, JSON and exit statuses."""

import json
import sqlite3
from pathlib import Path

import pytest

import registry
from support import DATA

YAHOO = DATA / "exports" / "yahoo_daily.csv"
SUBMITTED = 'dataset = "{}"\nkind = "{}"\ncut = "none"\nsubmitted = true\n{}'


def test_a_first_year_in_json(cli):
    assert len(cli.json("fit ashwin.toml")["grid"]) == 13
    assert cli.json("freeze ashwin.toml --yes")["receipt"]["key"] == cli.json("key show")["key"]
    assert cli.json("evaluate ashwin")["segments"]["holdout"]["hits"] == 18
    appended = cli.json("append nakshatra --period 2025-01 --value level=100 --reason Checked")
    assert appended["next_calls"]["ashwin"]["first"] == "2025-02"
    key = cli.json("publish --out site")["key"]
    assert cli.json(f"verify site --key {key} --against {DATA / 'nakshatra.csv'} --column level")["ok"]
    assert [each["kind"] for each in cli.json("log nakshatra --last 1")["entries"]] == ["read"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("stauts", "Did you mean status?"),
        ("key rotat", "Did you mean rotate?"),
        ("key", "Missing command"),
        ("report", "Missing argument"),
        ("report ashwin --ful", "--full"),
        ("log --last 0", "--last"),
        ("status --db ''", "empty"),
        ("status --db absent.db", "absent.db"),
        ("export nakshatra --all", "--json"),
        ("append nakshatra --period 2025-01 --value 5", "level=104.2"),
        ("append nakshatra --period 2025-01 --value level=5 --value level=6", "twice"),
        ("append prices a.csv --column x=A --column x=B", "twice"),
        ("append prices absent.csv", "absent.csv"),
        ("call ashwin --fro 2025-01", "--for"),
        ("verify absent", "absent"),
    ],
)
def test_bad_usage_is_one_json_document_and_writes_nothing(cli, line, said):
    size = cli.json("status")["size"]
    failure = cli.json(line, exits=2)
    assert said in failure["error"] + failure["next_step"]
    assert cli.json("status")["size"] == size


def test_a_refused_edit_exits_3_with_its_diff(cli):
    cli("freeze ashwin.toml")
    file = Path("ashwin.toml")
    file.write_text(file.read_text().replace("> threshold", "< threshold"))
    assert '+rule = "100 * pct_change(level) < threshold"' in cli.json("freeze ashwin.toml", exits=3)["diff"]
    refused = cli("freeze ashwin.toml", exits=3)
    assert not refused.stdout and "< threshold" in refused.stderr


def test_verify_exits_4_when_unconfirmed_and_1_with_findings_when_false(cli):
    for line in ("freeze ashwin.toml", "evaluate ashwin", "publish --out site --withhold data"):
        cli(line)
    assert cli.json("verify site", exits=4)["status"] == "unconfirmed"
    Path("site/calls.csv").write_text("changed")
    failure = cli.json("verify site", exits=1)
    assert "calls.csv" in failure["error"] and failure["ok"] is False
    assert failure["checks"][0]["status"] == "failed"
    assert "Signature failed" in cli.text("verify site", exits=1)


def test_warnings_stay_out_of_the_json(cli):
    done = cli("freeze ashwin.toml --json")
    assert json.loads(done.stdout)["state"] == "frozen"
    assert done.stderr.startswith("Warning:")


def test_the_database_is_named_before_or_after_the_command_or_in_the_environment(shell):
    key = shell.json("--db 'my data.db' init --offline")["key"]
    assert shell.json("key show --db 'my data.db'", env={"REGISTRY_DB": "other.db"})["key"] == key
    assert shell.json("verify", env={"REGISTRY_DB": "my data.db"})["key"] == key
    assert shell.json("--db 'my data.db' verify")["key"] == key
    assert "registry append NAME FILE --db 'my data.db'" in shell.text("status --db 'my data.db'")
    assert not Path("registry.db").exists()


def test_a_column_without_a_name_is_named_after_its_header(empty):
    found = empty.json(f"append spy {YAHOO} --column 'Adj Close' --column 2 --column top=High")
    assert found["headers"] == {"adj_close": "Adj Close", "open": "Open", "top": "High"}


def test_a_column_without_a_name_keeps_the_one_it_has_and_takes_no_others(empty):
    empty(f"append spy {YAHOO} --column 'close=Adj Close'")
    assert empty.json(f"append spy {YAHOO} --column 'Adj Close'")["columns"] == ["close"]
    assert "NAME=HEADER" in empty.json(f"append spy {YAHOO} --column Close --revise", exits=2)["next_step"]


def test_reading_options_reach_the_reader_through_standard_input(empty):
    text = "when;x\n01/02/2024;1.234\n01/03/2024;-9\n01/04/2024;2.345\n"
    options = "--date when --date-order dmy --decimal comma --missing -9 --as one --frequency monthly"
    assert empty.json(f"append d - {options}", input=text)["series_names"] == ["one"]
    rows = empty("export d --all").stdout.splitlines()
    assert (rows[1], rows[-1]) == ("2024-02,1234.0", "2024-04,2345.0")


def test_export_to_sqlite_prints_no_csv(cli):
    assert cli("export nakshatra --through 2019-12 --sqlite out.db").stdout == ""
    database = sqlite3.connect("out.db")
    assert database.execute("select count(*) from nakshatra").fetchone() == (13,)
    database.close()


def test_a_negative_number_is_a_call(cli):
    cli(["freeze", cli.method("own", SUBMITTED.format("nakshatra", "forecast", 'target = "level"'))])
    assert cli.json("call own -1.5e-1")["value"] == -0.15
    assert cli.json("call own --for 2025-06 -2")["value"] == -2


def test_a_panels_call_is_typed_or_read_from_a_file(empty):
    empty.panel()
    empty(["freeze", empty.method("own", SUBMITTED.format("funds", "position", 'level = "close"'))])
    assert empty.json("call own A=0.5 B=-0.25")["value"].items() >= {"A": 0.5, "B": -0.25}.items()
    assert empty.json("call own --for 2025-06 --file -", input="ticker;weight\nC;0,4\n")["value"]["C"] == 0.4


def test_an_exported_key_signs_on_another_machine(cli, tmp_path):
    secret = cli("key export").stdout
    assert secret == cli.json("key export")["private_key"] + "\n"
    elsewhere = {"REGISTRY_HOME": str(tmp_path / "elsewhere")}
    cli("draft ashwin.toml", exits=2, env=elsewhere)
    cli("draft ashwin.toml", env=elsewhere | {"REGISTRY_KEY": secret})


def test_a_defect_is_not_mistaken_for_a_false_record(empty, monkeypatch):
    monkeypatch.setattr(registry.Registry, "status", lambda self: 1 / 0)
    assert "ZeroDivisionError" in empty.json("status", exits=70)["error"]


def test_cryptographys_deprecations_are_not_shown(empty, monkeypatch, recwarn):
    import warnings

    from cryptography.utils import CryptographyDeprecationWarning

    def status(self):
        warnings.warn("An old certificate.", CryptographyDeprecationWarning, stacklevel=1)
        return {}

    monkeypatch.setattr(registry.Registry, "status", status)
    assert empty.json("status") == {} and not recwarn.list


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rep", "report"),
        ("report a", "ashwin"),
        ("export n", "nakshatra"),
        ("new x --kind r", "ranking"),
        ("key ro", "rotate"),
    ],
)
def test_a_shell_completes(cli, typed, offered):
    cli("draft ashwin.toml")
    asked = {
        "_REGISTRY_COMPLETE": "bash_complete",
        "COMP_WORDS": f"registry {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert cli("", env=asked).stdout.split() == [f"plain,{offered}"]


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_each_shell_gets_its_script(shell, name):
    script = shell("", env={"_REGISTRY_COMPLETE": f"{name}_source"}).stdout
    assert f"_REGISTRY_COMPLETE={name}_complete" in script
