"""The command as a real process: terminals, pipes, signals and what it imports."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")

START = "from registry_cli.main import run; run()"
TYPED = ["append", "nakshatra", "--period", "2025-01", "--value", "level=100", "--reason", "Checked"]


def start(*words, before="", env=None, **streams):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {
        "TERM": "xterm"
    }
    return subprocess.Popen(
        [sys.executable, "-c", before + START, *words], env=environment | (env or {}), **streams
    )


def finish(process):
    out, err = process.communicate(timeout=60)
    assert b"Traceback" not in (err or b"") and b"Exception" not in (err or b"")
    return process.returncode, out, err


def on_a_terminal(*words, answer=None, **options):
    """Its exit status and all that it showed. `answer` is text to type at the question, or a signal."""
    ours, theirs = pty.openpty()
    process = start(*words, stdin=theirs, stdout=theirs, stderr=theirs, **options)
    os.close(theirs)
    shown = b""
    with open(ours, "r+b", buffering=0) as terminal:
        try:
            while chunk := terminal.read(4096):
                shown += chunk
                if shown.endswith(b"[y/N] "):
                    terminal.write(answer) if isinstance(answer, bytes) else process.send_signal(
                        answer or signal.SIGKILL
                    )
        except OSError:  # how Linux says that the other side has closed
            pass
    return process.wait(60), shown.decode()


@pytest.mark.parametrize(("answer", "status"), [(b"\n", 2), (signal.SIGINT, 130)])
def test_a_terminal_is_asked_and_anything_but_yes_writes_nothing(cli, answer, status):
    size = cli.json("status")["size"]
    before = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code, shown = on_a_terminal("freeze", "ashwin.toml", answer=answer, before=before)
    assert code == status and "2022-01 to 2024-12" in shown and "Traceback" not in shown
    assert cli.json("status")["size"] == size


def test_yes_goes_ahead_and_colour_respects_no_color(cli):
    code, shown = on_a_terminal(*TYPED, answer=b"y\n")
    assert code == 0 and "1 added" in shown and "\x1b[1m" in shown
    code, shown = on_a_terminal("freeze", "ashwin.toml", "--yes", env={"NO_COLOR": "1"})
    assert code == 0 and "26 of 29" in shown and not re.search(r"\x1b\[[\d;]*m", shown)


def test_evaluate_and_call_show_what_they_are_about_to_do(cli):
    cli("freeze ashwin.toml")
    code, shown = on_a_terminal("evaluate", "ashwin", answer=b"n\n")
    assert code == 2 and "2022-01 to 2024-12" in shown and "18" not in shown
    text = 'dataset = "nakshatra"\nkind = "direction"\nlevel = "level"\ncut = "none"\nsubmitted = true'
    cli(["freeze", cli.method("own", text)])
    code, shown = on_a_terminal("call", "own", "down", answer=b"yes\n")
    assert code == 0 and "down for" in shown.partition("[y/N]")[0]


def test_long_work_gets_a_bar_on_a_terminal_only(cli):
    at_once = "import registry_cli.progress as p; p.DELAY = 0; "
    words = ["fit", "ashwin.toml"]
    assert "Fitting" in on_a_terminal(*words, before=at_once)[1]
    assert finish(start(*words, before=at_once))[::2] == (0, b"")


@pytest.mark.parametrize("words", [["--help"], ["log"], ["export", "nakshatra", "--all"]])
def test_a_closed_pipe_is_quiet_and_is_not_called_damage(cli, words):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*words, stdout=writer)
    os.close(writer)
    assert finish(process) == (141, None, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_named_and_a_lost_warning_stops_nothing(cli):
    with open("/dev/full", "w") as full:
        code, _, err = finish(start("status", "--json", stdout=full))
        assert code == 2 and b"No space left" in err
        code, out, _ = finish(start("freeze", "ashwin.toml", "--json", stderr=full))
        assert code == 0 and json.loads(out)["state"] == "frozen"


def test_a_terminal_that_is_not_utf8_gets_question_marks_but_csv_stays_whole(empty):
    empty.panel(series="\u682a\u4fa1")
    empty("new idea")
    empty("draft idea.toml")
    empty("note idea \u682a")
    legacy = {"PYTHONIOENCODING": "ascii"}
    assert b"Note: ?" in finish(start("log", env=legacy))[1]
    assert "\u682a".encode() in finish(start("export", "funds", env=legacy))[1]


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [(["--help"], {"numpy", "cryptography", "sqlite3"}), (["status"], {"numpy"}), (TYPED, set())],
)
def test_everyday_commands_import_nothing_heavy(cli, words, unwanted):
    cli("freeze ashwin.toml")
    at_exit = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
    code, _, err = finish(start(*words, before=at_exit))
    assert code == 0 and "click" in err.decode().split()
    assert not set(err.decode().split()) & {"pandas", "rich", "jinja2", "sqlite_utils", *unwanted}


def test_a_witness_serves_until_interrupted(empty, tmp_path):
    before = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    words = ["witness", "serve", "--port", "0", "--allow", empty.json("status")["key"], "--json"]
    process = start(*words, before=before, env={"REGISTRY_HOME": str(tmp_path / "witness")})
    try:
        serving = json.loads(process.stdout.readline())
        assert serving["url"].startswith("http://127.0.0.1:")
        empty(["witness", "add", serving["url"], "--key", serving["key"]])
        assert len(empty.json("stamp")["witnesses"]) == 1
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process) == (0, b"", b"")
