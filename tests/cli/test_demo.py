"""The demo tells the truth, and harms nothing."""

import json
import os
from pathlib import Path

DEMO = {"REGISTRY_HOME": "registry-demo/keys", "REGISTRY_DB": "registry-demo/demo.db"}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_story_is_one_screen_and_its_record_verifies(shell):
    lines = shell("demo").stdout.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    shown = " ".join(" ".join(lines).split())
    for part in (
        "constructed",
        "simulated",
        "26 of 29: 90%",
        "18 of 36: 50%",
        "0 prospective observations",
        "It verifies",
    ):
        assert part in shown
    assert shown.count("Refused:") == 2
    (report,) = shell.json("verify registry-demo/site")["reports"]
    assert (report["edits_refused"], report["reads"]["holdout"]["refused"]) == (1, 1)
    assert report["segments"]["prospective"]["n"] == 0 < report["segments"]["self_dated"]["n"]


def test_it_leaves_the_users_registry_and_keys_alone(cli):
    mine = {"REGISTRY_KEY": cli("key export").stdout, "REGISTRY_DB": "registry.db"}
    before = contents(os.environ["REGISTRY_HOME"]), Path("registry.db").read_bytes()
    assert cli.json("demo", env=mine)["verified"]
    assert (contents(os.environ["REGISTRY_HOME"]), Path("registry.db").read_bytes()) == before
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path("registry-demo/keys").iterdir())


def test_a_second_run_replaces_only_its_own_files(shell):
    first = shell.json("demo")["key"]
    Path("registry-demo/site/mine.txt").write_text("mine")
    Path("outside.txt").write_text("")
    listed = Path("registry-demo/.demo-files.json")
    nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    listed.write_text(json.dumps(json.loads(listed.read_text()) | {"../outside.txt": nothing}))
    assert shell.json("demo")["key"] != first
    assert Path("registry-demo/site/mine.txt").read_text() == "mine" and Path("outside.txt").exists()
    assert len(list(Path("registry-demo/keys").glob("*.key"))) == 1


def test_a_demo_registry_that_was_used_is_kept(shell):
    shell("demo")
    shell("note ashwin Mine", env=DEMO)
    before = contents(".")
    assert "has changed" in shell.json("demo", exits=2)["error"]
    assert contents(".") == before


def test_a_file_in_its_way_is_kept(cli):
    before = contents(".")
    assert "ashwin.toml is not the demo's" in cli.json("demo --out .", exits=2)["error"]
    assert "cannot be written" in cli.json("demo --out ashwin.toml", exits=2)["error"]
    assert contents(".") == before
