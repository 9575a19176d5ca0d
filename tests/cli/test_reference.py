"""The help and docs/commands.md say all that there is, and nothing that there is not."""

import dataclasses
import re
import shlex

import click
import pytest

import registry
from registry.attest.pinned import DEFAULT_AUTHORITIES
from registry_cli.invocation import Invocation
from registry_cli.main import main
from support import ROOT

PAGE = (ROOT / "docs" / "commands.md").read_text()
SECTIONS = dict(re.findall(r"^#{2,3} (.+)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE))
SHARED = SECTIONS["Options that commands share"]


def leaves(group, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from leaves(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(leaves(main))


def flags(command):
    return {flag for option in command.params if isinstance(option, click.Option) for flag in option.opts}


def mentioned(text):
    return set(re.findall(r"`(--?[a-z][a-z-]*)", text))


def parse(name, line):
    words = shlex.split(re.split(r" [>|] ", line)[0])
    assert words[: len(name.split())] == name.split()
    COMMANDS[name].make_context(name, words[len(name.split()) :], obj=Invocation(json=False))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    section = SECTIONS[name]
    reading = SECTIONS["Reading options"] * ("(#reading-options)" in section)
    assert flags(COMMANDS[name]) <= mentioned(section + reading + SHARED)
    assert set(re.findall(r"^\| `(--[a-z-]+)", section + reading, re.MULTILINE)) <= flags(COMMANDS[name])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_examples_that_parse(name, shell):
    shown = shell(f"{name} --help").stdout
    assert max(map(len, shown.splitlines())) <= 80
    for text in (shown.partition("\nExample")[2], SECTIONS[name]):
        examples = re.findall(r"^ *registry (.+)", text, re.MULTILINE)
        assert examples
        for example in examples:
            parse(name, example)


def test_the_top_help_lists_every_command(shell):
    shown = shell("--help").stdout
    assert all(f"\n  {name} " in shown for name in main.commands)
    assert "..." not in shown.partition("\n")[2]
    assert flags(main) <= mentioned(SHARED)


@pytest.mark.parametrize("name", ["append", "verify"])
def test_every_reading_option_can_be_given(name):
    fields = {field.name for field in dataclasses.fields(registry.ReadOptions)} - {"headers"}
    assert fields <= {option.name for option in COMMANDS[name].params}


def test_the_command_line_uses_only_the_public_api():
    source = "".join(path.read_text() for path in (ROOT / "cli").rglob("*.py"))
    assert not re.search(r"^\s*(from registry[. ]|import registry\.)", source, re.MULTILINE)
    assert set(re.findall(r"\bregistry\.(?!db\b)(\w+)", source)) <= set(registry.__all__)


def test_the_way_online_names_the_default_authorities():
    for text in (COMMANDS["stamp"].help, SECTIONS["stamp"]):
        assert tuple(re.findall(r"https?://[\w./]+", text)) == DEFAULT_AUTHORITIES
