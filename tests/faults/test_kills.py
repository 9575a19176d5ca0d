"""A few of the trials of kills.py, each run in a process of its own since it forks."""

import subprocess
import sys

import pytest

from faults import kills


def campaign(*arguments):
    done = subprocess.run([sys.executable, kills.__file__, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"{arguments[0]} trials, 0 broke" in done.stdout


def test_killed_commands_lose_nothing_and_can_be_run_again():
    campaign("10", "--only", "freeze", "append", "publish", "rotate")


def test_commands_that_meet_a_full_disk_say_what_they_wrote():
    if not kills.can_aim():
        pytest.skip("strace is not installed, or may not trace")
    campaign("5", "--fault", "full", "--only", "evaluate", "publish")
