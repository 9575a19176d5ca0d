"""Builds the vectors and fixtures that are absent. It never overwrites one: they stand for published records.

python tests/conformance/build.py
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

from conformance import dishonest, honest, malformed  # noqa: F401  (importing them declares their recipes)
from conformance.reading import FIXTURES, VECTORS, assert_outcome, index, run
from conformance.recipe import RECIPES, Brought
from record import scenarios
from registry.workflows import publishing
from support.authority import Authority
from support.owner import Owner
from support.simulator import Simulator

RELEASE = "0"  # which no release is, so that rewording a sentence never invalidates a vector


def _bytes(record):
    if isinstance(record, bytes):
        return record
    parts = record.parts() if isinstance(record, Simulator) else record
    parts.manifest["release"] = RELEASE
    for report in parts.results["reports"]:  # no other release compares these, and they are half the size
        for key in ("checks", "events", "detail"):
            report.pop(key, None)
    return parts.zip()


def _build(name, make, expected, authority, scratch):
    """Returns the vector's line in the index. Its files are kept only if it comes out as declared."""
    authority.down = False
    owner = Owner(scratch / "owner", authority)
    made = make(owner)
    brought = made if isinstance(made, Brought) else Brought(made)
    root = f"root-{sha256(authority.root).hexdigest()[:8]}.pem"
    files = {f"{name}.zip": _bytes(brought.record), root: authority.root_pem}
    reader = {"now": f"{datetime.fromtimestamp(owner.now, UTC):%Y-%m-%dT%H:%M:%SZ}", "roots": [root]}
    reader |= brought.options
    for key, suffix, encode in (("since", "since.zip", _bytes), ("against", "csv", str.encode)):
        if key in reader:
            files[f"{name}.{suffix}"], reader[key] = encode(reader[key]), f"{name}.{suffix}"
    for file, content in files.items():
        (scratch / file).write_bytes(content)
    assert_outcome(run(name, reader, scratch), expected)
    for file in files:
        if not (VECTORS / file).exists():
            shutil.copy(scratch / file, VECTORS / file)
    return {"reader": reader, **expected}


def _build_fixtures(authority, scratch):
    """Written by the product itself, with no simulator between."""
    authority.down = False
    owner = scenarios.worked(Owner(scratch / "owner", authority), 2)
    owner.evaluate("ashwin", grid=True)
    owner.rotate_key()
    owner.append_months(range(3, 7)).note("ashwin", "A note, with a character from afar: \u0905.")
    with mock.patch.object(publishing, "Claim", partial(publishing.Claim, release=RELEASE)):
        owner.published()
    FIXTURES.mkdir(parents=True)
    shutil.copyfile(owner.path, FIXTURES / "registry.sqlite")
    shutil.copyfile(owner.site / "record.zip", FIXTURES / "record.zip")
    (FIXTURES / "root.pem").write_bytes(authority.root_pem)
    (FIXTURES / "test-only.key").write_text(owner.export_key() + "\n")


def main():
    os.environ.pop("REGISTRY_KEY", None)
    lines, faults = index(), 0
    with Authority() as authority:
        for name, (make, expected) in RECIPES.items():
            if not (VECTORS / f"{name}.zip").exists():
                with tempfile.TemporaryDirectory() as scratch:
                    try:
                        lines[name] = _build(name, make, expected, authority, Path(scratch))
                    except Exception as error:
                        faults += 1
                        print(f"{name} was not kept: {error!r}")
                (VECTORS / "index.json").write_text(json.dumps(lines, indent=1, sort_keys=True) + "\n")
        if not FIXTURES.exists():
            with tempfile.TemporaryDirectory() as scratch:
                _build_fixtures(authority, Path(scratch))
    print(f"{len(lines)} vectors.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
