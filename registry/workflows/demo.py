"""`demo`: the whole job, really run, on constructed data and a simulated clock.

It is run aside and then copied into place. A list of digests left there tells a later run which files are
still the demo's own; it replaces no other.
"""

import json
import os
import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from hashlib import file_digest
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from registry.errors import InputError, RefusedError, UnavailableError
from registry.workflows.api import Registry, verify
from registry.workflows.observer import Observer

_DATABASE, _KEYS, _SITE, _DIGESTS = "demo.db", "keys", "site", ".demo-files.json"
_METHODOLOGY = """\
name = "ashwin"
hypothesis = "Last month's change calls this month's direction. (A demo on constructed data.)"
dataset = "nakshatra"
kind = "direction"
cut = "2021-12"
level = "level"
rule = "100 * pct_change(level) > threshold"

[parameters]
threshold = { from = -6, to = 6, step = 1 }
"""
_LATER_MOVES = (-0.03, -0.02, 0.02, 0.03, -0.04, 0.01, 0.02)  # constructed, for January to July 2025


class _Quiet(Observer):
    def warn(self, message: str) -> None:
        """The freeze's advice on withholding the rule is no part of the story."""


def _second_of(month: int) -> float:
    return datetime(2025, month, 2, 12, tzinfo=UTC).timestamp()


def _refusal(request: Callable[[], object]) -> str:
    try:
        request()
    except RefusedError as error:
        return error.message
    raise AssertionError("the protocol allowed what it must refuse")


def _run(folder: Path) -> dict[str, Any]:
    now = _second_of(1)
    home, history, method = folder / _KEYS, folder / "nakshatra.csv", folder / "ashwin.toml"
    history.write_bytes((files("registry") / "examples" / history.name).read_bytes())
    method.write_text(_METHODOLOGY)
    owner = Registry.init(
        folder / _DATABASE,
        name="example.org/demo",
        offline=True,
        home=home,
        observer=_Quiet(),
        clock=lambda: now,
    )
    steps: dict[str, Any] = {"append": owner.append("nakshatra", history, source="Constructed for the demo.")}
    owner.fit(method)
    owner.freeze(method)
    owner.evaluate("ashwin")

    method.write_text(_METHODOLOGY.replace("> threshold", "< threshold"))
    steps["refused_edit"] = _refusal(lambda: owner.freeze(method))
    method.write_text(_METHODOLOGY)
    steps["refused_look"] = _refusal(lambda: owner.evaluate("ashwin"))

    level = float(history.read_text().rpartition(",")[2])
    for month, move in enumerate(_LATER_MOVES, 1):
        now, level = _second_of(month + 1), round(level * (1 + move), 2)
        owner.append("nakshatra", period=f"2025-{month:02}", values={"level": level})
    owner.note("ashwin", "This is a demo: the data is constructed, and the clock was simulated.")
    key = owner.publish(out=folder / _SITE)["key"]
    found = verify(folder / _SITE, key=key, now=now, home=home)
    return steps | {
        "months": len(_LATER_MOVES),
        "key": key,
        "verified": found["ok"],
        "report": found["reports"][0],
    }


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _earlier_files(out: Path) -> dict[str, str]:
    """What an earlier demo wrote there. Names that lead out of the folder are not believed."""
    if not os.path.lexists(out / _DIGESTS):
        return {}
    try:
        listed = dict(json.loads((out / _DIGESTS).read_bytes()))
        return {name: listed[name] for name in listed if (out / name).resolve().is_relative_to(out.resolve())}
    except (TypeError, ValueError):
        raise InputError(
            f"{out / _DIGESTS} is not the demo's list of files.", "Choose another --out."
        ) from None


def _install(made: Path, out: Path) -> None:
    new = {path.relative_to(made).as_posix(): _digest(path) for path in made.rglob("*") if path.is_file()}
    earlier = _earlier_files(out)
    present = [name for name in sorted(earlier.keys() | new.keys()) if os.path.lexists(out / name)]
    for name in present:
        if name not in earlier or _digest(out / name) != earlier[name]:
            why = "has changed since the last demo" if name in earlier else "is not the demo's"
            raise InputError(f"{out / name} {why}, so it will not be replaced.", "Choose another --out.")
    (out / _SITE).mkdir(parents=True, exist_ok=True)
    (out / _KEYS).mkdir(0o700, exist_ok=True)
    for name in present:
        (out / name).unlink()
    (out / _DIGESTS).write_text(json.dumps(new, indent=1))
    for name in new:
        shutil.copy(made / name, out / name)


def demo(out: str | os.PathLike[str] = "registry-demo") -> dict[str, Any]:
    """Leaves a registry, its key and its record in `out`, and returns what happened. It opens no connection.

    `report` is the one that a reader of the record confirms. Raises InputError if a file in `out` would be lost.
    """
    folder = Path(out)
    try:
        with TemporaryDirectory(prefix="registry-demo-") as scratch:
            story = _run(Path(scratch))
            _install(Path(scratch), folder)
    except OSError as error:
        raise UnavailableError(
            f"{folder} cannot be written: {error.strerror}.", "Choose another --out."
        ) from None
    places = {"out": folder, "site": folder / _SITE, "database": folder / _DATABASE, "home": folder / _KEYS}
    return (
        {key: str(path) for key, path in places.items()}
        | {"data": "constructed", "clock": "simulated"}
        | story
    )
