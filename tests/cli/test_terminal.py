"""What a person reads. `text` also checks that it fits 80 columns and names the next step."""

import re
from pathlib import Path

import pytest

import registry
from registry_cli.screen import width_of, wrap
from support import DATA
from support.owner import ASHWIN, method

KINDS = ["direction", "position", "forecast", "probability", "ranking"]
HOSTILE = "a\x1b[2Jb\x9b1mc\u202ed\u2066e\x07\rf\ng"


def test_the_short_report_from_draft_to_holdout(cli):
    assert "not fitted yet" in cli.text("draft ashwin.toml")
    fitted = cli.text("fit ashwin.toml")
    assert "In sample 26 of 29 89.7% 58.6% Historical out-of-sample sealed" in fitted
    assert "* -1 26 of 29 89.7%" in fitted and fitted.endswith("registry freeze ashwin.toml")
    frozen = cli.text("freeze ashwin.toml")
    assert "no trusted authority attests it" in frozen and "Froze ashwin as entry" in frozen
    opened = cli.text("evaluate ashwin")
    for part in (
        "Historical out-of-sample 18 of 36 50.0% 55.6%",
        "24 hits needed",
        "0 prospective observations",
        "1 attempt on the holdout (0 refused)",
        "A lower bound",
        "13 under this name",
        "monthly, closing at 24:00 UTC",
        "delay 0",
        "On trust the values of level",
        "It does not beat its baseline",
    ):
        assert part in opened
    assert "Was the cut logged" not in opened and not re.search(r"\blive\b", opened, re.IGNORECASE)
    assert "* -1 26 of 29 89.7% 18 of 36 50.0%" in cli.text("evaluate ashwin --grid")
    assert "Was the cut logged" in cli.text("report ashwin --full")


def test_a_reused_holdout_is_never_called_out_of_sample(cli):
    cli("export nakshatra --all")
    cli("freeze ashwin.toml")
    shown = cli.text("evaluate ashwin --reason 'I had looked.'")
    assert "not out-of-sample 18 of 36" in shown and "Historical out-of-sample" not in shown
    assert '"I had looked."' in shown


def test_a_stamped_record_shows_its_verdict_successor_and_restatement(owner, shell):
    owner.evaluated().append_months()
    owner.freeze(method("bharani", supersedes="ashwin"))
    owner.append("nakshatra", period="2025-07", values={"level": 90}, revise=True, reason="Vendor's fix.")
    owner.published("ashwin")
    Path("root.pem").write_bytes(owner.authority.root_pem)
    shown = shell.text("verify owner/site --tsa-root root.pem")
    for part in (
        "by Test authority",
        "Prospective 3 of 6 50.0% 66.7%",
        "undecided, on whether prospective calls are right more often",
        "The bar is 20, and 40 allowing for the log's 2 frozen experiments",
        "Superseded by",
        "Restated on the latest vintage",
        "1 of 2 frozen experiments",
    ):
        assert part in shown


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_for_a_panel_whatever_is_withheld(empty, kind):
    empty.panel()
    empty.text(f"new idea --kind {kind}")
    assert "Every setting" in empty.text("fit idea.toml --full")
    empty.text("freeze idea.toml")
    assert "Next call for 2020-01" in empty.text("evaluate idea --grid --full")
    typed = " ".join(f"--value {name}=170" for name in "ABCDEFGH")
    assert "idea: for 2020-02" in empty.text(f"append funds --period 2020-01 {typed}")
    assert "Withheld the rule, the data" in empty.text("publish --out site --withhold rule --withhold data")
    shown = empty.text("verify site --full", exits=4)
    assert "Owner-reported, not recomputed" in shown and "Setting withheld" in shown


def test_fitted_numbers_folds_paths_and_a_comparison(empty):
    empty(["append", "cascade", str(DATA / "cascade.csv")])
    common = 'dataset = "cascade"\nkind = "forecast"\ntarget = "margin"\ncut = "2023-Q4"\n'
    empty(["freeze", empty.method("line", f'{common}rule = "trend()"')])
    empty(
        ["freeze", empty.method("ar", f'{common}rule = "ar(1)"\n[validation]\nscheme = "kfold"\nfolds = 3')]
    )
    assert "No holdout is compared" in empty.text("compare line ar")
    fit = empty.json("evaluate line")["fitted"]
    shown = empty.text("report line --full --path 8 --step 4")
    assert f"slope {fit['slope']:.4g} {fit['t']['slope']:.4g}" in shown and f"R2 is {fit['r2']:.4g}" in shown
    assert "Parameter path" in shown and "2023-Q1 to 2024-Q4" in shown
    assert "Validation: kfold" in empty.text("evaluate ar --full")
    assert "line won in sample, but lost to ar on the holdout" in empty.text("compare line ar")


def test_a_large_grid_shows_its_best_rows(cli):
    file = Path("ashwin.toml")
    file.write_text(file.read_text().replace("to = 6", "to = 6, step = 0.25"))
    shown = cli.text("fit ashwin.toml")
    assert re.search(r"The best 10 of 49 settings in sample, by hit rate threshold In sample \* ", shown)


def test_submitted_calls_show_their_deadline(cli):
    text = 'dataset = "nakshatra"\nkind = "forecast"\ntarget = "level"\ncut = "none"\nsubmitted = true'
    text += '\ndeadline = "10d"'
    assert "deadline 10 days" in cli.text(f"freeze {cli.method('own', text)}")
    assert "Call 101.5 for" in cli.text("call own 101.5")


def test_append_accounts_for_what_it_read(empty):
    file = DATA / "exports" / "yahoo_daily.csv"
    line = f"append spy {file} --column 'close=Adj Close'"
    shown = empty.text(f"{line} --dry-run")
    for part in (
        "nothing was written",
        "close (from Adj Close)",
        "daily",
        "2024-02-05 to 2024-02-16",
        "9 added",
        "line 5",
    ):
        assert part in shown
    assert "Created the dataset spy" in empty.text(line)
    assert "0 added, 9 unchanged, 0 revised" in empty.text(line)


def test_every_other_command_says_what_it_did(shell, authority):
    Path("root.pem").write_bytes(authority.root_pem)
    assert "It is offline" in shell.text("init --offline")
    shell.panel()
    shell("new idea")
    shell("freeze idea.toml")
    witness = shell.json("witness key")["key"]
    for line, said in {
        "stamp": "no authority was asked",
        f"stamp --tsa {authority.url} --tsa-root root.pem": "by Test authority",
        "status": "funds lacks",
        "note idea Hello": "Added a note",
        "withdraw idea --reason Enough": "It stays in the record",
        "log": "Note: Hello",
        "export funds --sqlite out.db": "The read was logged",
        "key rotate": "has a new key",
        "key show": "Earlier keys",
        "backup copy.db": "keep it private",
        "verify copy.db --tsa-root root.pem": "It is intact",
        "witness key": witness,
        f"witness add http://127.0.0.1:9 --key {witness}": "Added the witness",
    }.items():
        assert said in shell.text(line)


def test_no_text_can_steer_the_terminal(offline, shell):
    offline.with_history().freeze(ASHWIN | {"hypothesis": HOSTILE}, reason=HOSTILE)
    offline.evaluate("ashwin")
    offline.note("ashwin", HOSTILE)
    offline.published()
    place = {"REGISTRY_HOME": str(offline.folder / "home"), "REGISTRY_DB": str(offline.path)}
    for words, exits in (
        (["report", "ashwin", "--full"], 0),
        (["log"], 0),
        (["verify", str(offline.site), "--full"], 0),
        (["fit", HOSTILE], 2),
        (["status", f"--{HOSTILE}"], 2),
    ):
        shown = shell(words, exits, env=place, color=True).output
        assert "[2Jb" in shown and shown.replace("\n", "").isprintable()
    assert shell("log --json", env=place).stdout.strip().isprintable()


def test_wide_characters_wrap_and_long_words_do_not():
    assert max(map(width_of, wrap("\u682a\u4fa1" * 100, 40))) <= 40
    assert wrap(f"see {'k' * 90} now", 40) == ["see", "k" * 90, "now"]


def test_a_lone_experiment_has_one_bar_and_its_lost_edge_is_shown_beside_the_baseline(cli):
    cli("freeze ashwin.toml")
    shown = cli.text("evaluate ashwin")
    assert "The bar is 20." in shown
    assert "50.0% on the holdout, and the baseline's from 58.6% to 55.6%, so it kept none" in shown


@pytest.mark.parametrize(
    ("value", "shown"), [(0.0123, "1.23%"), (0.00052, "0.052%"), (-1e-9, "0.000%"), (1e200, "1e+202%")]
)
def test_a_mean_return_of_any_size_is_legible(value, shown):
    assert registry.figure({"kind": "ranking", "headline": {"percent": True}}, value) == shown
