"""The pages' commands are run as they are written, with a loopback authority in place of the public ones."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

EXAMPLES = ROOT / "docs" / "examples"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REGISTRY = Path(sys.executable).with_name("registry")

SHELL = """
set -e
registry() {
    case "$1 $*" in
        init*--offline*) "$REGISTRY" "$@" ;;
        init*) "$REGISTRY" "$@" --tsa "$TSA" --tsa-root root.pem ;;
        verify*) "$REGISTRY" "$@" --tsa-root root.pem ;;
        *) "$REGISTRY" "$@" ;;
    esac
}
uv() { if [ "$1 $2" = "run registry" ]; then shift; "$@"; fi; }  # installing and testing are CI's own steps
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def files_shown(page):
    shown = (re.fullmatch(r"# (\S+\.\w+)\n(.*)", block, re.S) for block in blocks(page, "(?:toml|python)"))
    return {match[1]: match[2] for match in shown if match}


@pytest.fixture
def folder(tmp_path, authority):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "root.pem").write_bytes(authority.root_pem)
    return tmp_path


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is absent")
@pytest.mark.parametrize(
    ("page", "last_words"),
    [
        ("README.md", "1 of 1 frozen"),
        ("docs/tutorial.md", "agree with yours"),
        ("docs/studies.md", "7 of 10 frozen"),
    ],
)
def test_the_commands_run_and_print_what_the_page_shows(folder, authority, page, last_words):
    for name, text in files_shown(page).items():
        (folder / name).write_text(text)
    key = f'"$({shlex.quote(str(REGISTRY))} key show --json | grep -o \'[^"]*+[^"]*+[^"]*\' | head -1)"'
    script = SHELL + "".join(blocks(page, "sh")).replace("--key KEY", f"--key {key}")
    environment = os.environ | {"REGISTRY": str(REGISTRY), "TSA": authority.url}
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-1000:]
    printed = " ".join(done.stdout.split())
    for line in [last_words, *"".join(blocks(page, "text")).splitlines()]:
        assert " ".join(line.split()) in printed


def test_the_studies_page_shows_every_example_as_it_is():
    shipped = {path.name: path.read_text() for path in EXAMPLES.iterdir() if path.suffix in (".toml", ".py")}
    assert files_shown("docs/studies.md") == shipped


@pytest.mark.filterwarnings("ignore::registry.RegistryWarning")
def test_the_python_page_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec("".join(blocks("docs/python.md", "python")), {})
    assert re.search(r"holdout +36", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
