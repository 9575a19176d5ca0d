"""Runs one vector as its index says."""

import json
import math
from datetime import datetime
from pathlib import Path

import registry

VECTORS = Path(__file__).parent / "vectors"
FIXTURES = Path(__file__).parent / "fixtures" / "format-1"


def index():
    return json.loads((VECTORS / "index.json").read_text()) if (VECTORS / "index.json").exists() else {}


def findings_of(target, **options):
    try:
        return registry.verify(target, **options)
    except registry.VerificationError as error:
        return error.findings


def run(name, reader, folder=VECTORS):
    files = {key: folder / reader[key] for key in ("since", "against") if key in reader}
    return findings_of(
        folder / f"{name}.zip",
        now=datetime.fromisoformat(reader["now"]).timestamp(),
        tsa_roots=[folder / root for root in reader["roots"]],
        **{key: reader[key] for key in ("key", "witnesses", "run_code") if key in reader},
        **files,
    )


def assert_holds(found, wanted, where="report"):
    """`wanted` may leave fields out."""
    if isinstance(wanted, dict) and wanted:
        for key, value in wanted.items():
            assert_holds(found[key], value, f"{where}.{key}")
    else:
        close = isinstance(wanted, float) and math.isclose(found, wanted, rel_tol=1e-9)
        assert close or found == wanted, f"{where} is {found!r}, not {wanted!r}"


def assert_outcome(findings, expected):
    notes = {each["name"]: (each["status"], " ".join(each["notes"])) for each in findings["checks"]}
    status, text = notes[expected["check"]]
    wanted = expected["outcome"]
    assert (findings["status"], status) == (wanted, wanted) and expected["reason"] in text, {
        name: note for name, note in notes.items() if note[1] != "Not reached."
    }
    if wanted == "failed":
        assert findings["reports"] == []
    if expected["report"]:
        assert_holds(findings["reports"][0], expected["report"])
