"""Each writing command with a registry that is ready for it, for tests that make it fail."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

import registry
from support import DATA
from support.owner import ASHWIN, LEVELS, Owner, method

NOW = "2025-02-02T09:00"
FOREIGN = {"CNAME": "example.org\n", "notes.html": "not written by publish\n"}
MODEL = """
def call(history):
    open({marker!r}, "w").close()
    return history["level"].iloc[-1] > history["level"].mean()
"""
CODE = """
name = "coded"
hypothesis = "A level above its mean goes on rising."
dataset = "nakshatra"
kind = "direction"
cut = "2021-12"
level = "level"
code = "model.py"
"""


class Scene(NamedTuple):
    stage: str
    run: Callable
    repeats: bool = False  # whether a second run logs its entries again


def _init(owner):
    stamps = {"tsa": owner.authority.url, "tsa_roots": owner.authority.root_pem}
    place = {"home": owner.folder / "home", "observer": owner.listener, "clock": lambda: owner.now}
    registry.Registry.init(owner.path, **stamps, **place)


def _january(owner):
    return owner.append("nakshatra", period="2025-01", values={"level": LEVELS[1]})


SCENES = {
    "init": Scene("nothing", _init),
    "first_append": Scene("empty", lambda owner: owner.append("nakshatra", DATA / "nakshatra.csv")),
    "fit": Scene("history", lambda owner: owner.fit(ASHWIN), repeats=True),
    "freeze": Scene("history", lambda owner: owner.freeze(ASHWIN)),
    "evaluate": Scene("frozen", lambda owner: owner.evaluate("ashwin")),
    "evaluate_grid": Scene("frozen", lambda owner: owner.evaluate("ashwin", grid=True)),
    "append": Scene("published", _january),
    "report": Scene("published", lambda owner: owner.report("ashwin"), repeats=True),
    "call": Scene("published", lambda owner: owner.call("views", "up")),
    "note": Scene("published", lambda owner: owner.note("ashwin", "Still running."), repeats=True),
    "withdraw": Scene("published", lambda owner: owner.withdraw("ashwin", reason="It is a coin.")),
    "stamp": Scene("owing", lambda owner: owner.stamp()),
    "publish": Scene("owing", lambda owner: owner.publish(out=owner.site), repeats=True),
    "rotate": Scene("published", lambda owner: owner.rotate_key(), repeats=True),
    "backup": Scene("published", lambda owner: owner.backup(owner.folder / "copy.db")),
    "restore": Scene(
        "restored", lambda owner: owner.note("ashwin", "Back.", reason="Disk died."), repeats=True
    ),
    "code_freeze": Scene("code_ready", lambda owner: owner.freeze(owner.folder / "coded.toml")),
    "code_evaluate": Scene("code_frozen", lambda owner: owner.evaluate("coded")),
    "code_append": Scene("code_frozen", _january),
}


def _publish(owner):
    owner.evaluate("ashwin")
    owner.freeze(method("views", submitted=True, rule=None, parameters=None, cut="none"))
    owner.publish(out=owner.site)
    for name, text in FOREIGN.items():
        (owner.site / name).write_text(text)


def _owe(owner):
    owner.authority.down = True
    _january(owner.at(NOW))
    owner.authority.down = False


def _restore(owner):
    owner.backup(owner.folder / "older.db")
    owner.note("ashwin", "This will be lost.")
    (owner.folder / "older.db").replace(owner.path)


def _write_code(owner):
    owner.write("model.py", MODEL.format(marker=str(owner.folder / "called")))
    owner.write("coded.toml", CODE)


def _freeze_code(owner):
    owner.freeze(owner.folder / "coded.toml")
    (owner.folder / "called").unlink()


STAGES = {  # the stage that each follows, and the step from there
    "empty": ("nothing", _init),
    "history": ("empty", Owner.with_history),
    "frozen": ("history", lambda owner: owner.freeze(ASHWIN)),
    "published": ("frozen", _publish),
    "owing": ("published", _owe),
    "restored": ("published", _restore),
    "code_ready": ("history", _write_code),
    "code_frozen": ("code_ready", _freeze_code),
}


class Stages:
    """Builds each stage once, and hands out fresh copies of it, always in the same folder."""

    def __init__(self, folder, authority):
        self.folder, self.authority = folder, authority
        (folder / "nothing").mkdir()

    def fresh(self, stage):
        live = self.folder / "live"
        if not (self.folder / stage).exists():
            before, step = STAGES[stage]
            step(self.fresh(before).at("2025-01-02T12:00"))
            live.rename(self.folder / stage)
        shutil.rmtree(live, ignore_errors=True)
        shutil.copytree(self.folder / stage, live)
        return Owner(live, self.authority, NOW, init=False)
