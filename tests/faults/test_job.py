"""The scheduled job, exactly as docs/operations.md prints it, against bare repositories on this machine."""

import os
import re
import shutil
import subprocess
import sys
import threading
from hashlib import sha256
from pathlib import Path

import pytest

import registry
from faults.kills import Watchful, rows
from support import DATA, ROOT
from support.owner import LEVELS, Owner, method

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

# Counts the pushes to both repositories, and fails the one whose number is in the file `fail`.
HOOK = """#!/bin/sh
echo >> ../pushes
[ "$(($(wc -l < ../pushes)))" != "$(cat ../fail)" ]
"""


class Job:
    def __init__(self, folder, authority, witness):
        self.folder, self.authority = folder, authority
        self.owner = owner = Owner(folder / "owner", authority)
        self.witness = registry.witness_key(home=folder / "witness")
        self.address = witness(owner.show_key()["key"])
        owner.add_witness(self.address, key=self.witness)
        owner.evaluated().at("2025-02-02T09:00")
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "REGISTRY_KEY": owner.export_key(),
            "DATABASE_REPO": str(folder / "private.git"),
            "SITE_REPO": str(folder / "site.git"),
            "DATASET": "nakshatra",
            "FETCH": f"cat '{DATA / 'nakshatra.csv'}'; echo 2025-01,{LEVELS[1]}",
        }
        page = (ROOT / "docs" / "operations.md").read_text()
        (folder / "job.sh").write_text(re.search(r"```sh\n(#!/bin/sh\n.*?)```", page, re.S)[1])
        for name in ("private.git", "site.git"):
            self.git("init", "--bare", name)
        self.git("-C", "owner", "init")
        self.push_by_hand()
        for name in ("private.git", "site.git"):
            (hook := folder / name / "hooks" / "pre-receive").write_text(HOOK)
            hook.chmod(0o755)

    def git(self, *words):
        command = ["git", "-c", "user.name=o", "-c", "user.email=o@localhost", *words]
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, check=True
        ).stdout

    def push_by_hand(self):
        (self.folder / "fail").write_text("0")
        self.git("-C", "owner", "add", "registry.db")
        self.git("-C", "owner", "commit", "--allow-empty", "-m", "By hand")
        self.git("-C", "owner", "push", "--force", "../private.git", "HEAD")

    def run(self, *arguments, fail=0, **variables):
        """Whatever happens, all that anyone has seen must be in the database that was pushed."""
        (self.folder / "pushes").write_text("")
        (self.folder / "fail").write_text(str(fail))
        done = subprocess.run(
            ["sh", self.folder / "job.sh", *arguments],
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr
        assert self.environment["REGISTRY_KEY"] not in done.stdout + done.stderr
        self.pushes = len((self.folder / "pushes").read_text())
        return done

    def pushed(self):
        for name in ("private", "site"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
            self.git("clone", f"{name}.git")
        return self.folder / "private" / "registry.db", self.folder / "site"

    def check_one_history(self):
        database, site = self.pushed()
        notes = rows(database, "SELECT note FROM checkpoints")
        kept = [sha256(note.split("\n\n")[0].encode() + b"\n").digest() for note in notes]
        assert all(any(each in query for each in kept) for query in self.authority.seen)
        since = site if (site / "record.zip").exists() else None
        assert registry.verify(database, since=since, home=self.owner.folder / "home")["ok"]
        return rows(database, "SELECT kind FROM log"), bool(since)


@pytest.fixture
def job(tmp_path):
    servers = []

    def witness(key):
        servers.append(server := registry.witness_server(key, port=0, home=tmp_path / "witness"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_address[1]}"

    with Watchful() as authority:
        yield Job(tmp_path, authority, witness)
    servers[0].shutdown()
    servers[0].server_close()


def test_no_failed_push_forks_the_log_and_a_rerun_finishes(job):
    # Each run fails one step further on: the append, the stamp, the read of `publish`, and the site.
    for fail, last in ((1, "calls"), (2, "calls"), (2, "stamp"), (2, "read")):
        done = job.run(fail=fail)
        assert done.returncode and job.pushes == fail, done.stderr
        assert "No cosignature" not in done.stderr
        kinds, published = job.check_one_history()
        assert (kinds.count("append"), kinds[-1], published) == (1 + (fail > 1), last, False)

    done = job.run()
    assert done.returncode == 0, done.stderr
    kinds, published = job.check_one_history()
    assert published and kinds.count("append") == 2
    site = job.folder / "site"
    found = registry.verify(site, tsa_roots=job.authority.root_pem, witnesses=job.witness)
    assert found["ok"] and found["reports"][0]["restored"] == 0
    assert not list(site.glob("*.db"))

    assert (job.run().returncode, job.pushes) == (0, 0)

    job.push_by_hand()  # which winds the private repository back
    done = job.run(FETCH=f"cat '{DATA / 'nakshatra.csv'}'")
    assert done.returncode == 2 and "fork" in done.stderr and job.pushes == 0


def test_an_outage_fails_the_job_and_is_made_good_even_when_the_data_fails(job):
    job.owner.add_witness(f"{job.address}/gone", key=job.witness)
    job.push_by_hand()
    job.authority.down = True
    done = job.run("ashwin", "--withhold", "rule")
    assert done.returncode == 1 and "No authority answered" in done.stderr
    assert job.check_one_history()[1]
    assert b"pct_change" not in b"".join(path.read_bytes() for path in (job.folder / "site").glob("[!.]*"))

    job.authority.down = False
    assert job.run(FETCH="exit 7").returncode == 7
    assert job.check_one_history()[0][-1] == "stamp"


def test_a_refusal_is_pushed_and_no_site_goes_out(job):
    job.owner.freeze(method("sealed", cut="2022-12"))
    job.push_by_hand()
    assert job.run().returncode == 3
    kinds, published = job.check_one_history()
    assert (kinds[-1], published) == ("refusal", False)
