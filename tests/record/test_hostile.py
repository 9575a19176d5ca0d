"""Files built to exhaust the reader are refused, in a process that could not survive them."""

import io
import json
import os
import sqlite3
import struct
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

import registry
from conformance.reading import VECTORS
from support.simulator import Item, Simulator, zipped

CHILD = """
import json, resource, sys
import registry, registry.workflows.verifying

with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + (200 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(json.dumps(registry.verify(path)["status"]))
    except registry.VerificationError as error:
        print(json.dumps(error.message))
"""


def bomb():
    stream = io.BytesIO()
    archive = zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("manifest.json", "w") as member:
        for _ in range(256):
            member.write(bytes(1 << 20))
    return stream.getvalue()


def understated(data):
    """The same zip, whose directory says that the member is small."""
    data = bytearray(data)
    struct.pack_into("<I", data, data.rfind(b"PK\x01\x02") + 24, 100)
    return bytes(data)


def padded_bodies(simulator):
    """Each body is within its own limits, and a log would keep them all."""
    padding = b'{"x":[' + b"[]," * 400_000 + b"0],"
    for _ in range(12):
        note = Item(
            "note", {"time": 0, "text": ""}, leaf={"experiment": 0}, rewrite=lambda body: padding + body[1:]
        )
        simulator.insert(note, simulator.first("freeze"))
    simulator.recompute = False
    return simulator.parts().zip()


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_hostile_records_are_refused_under_a_cap_on_memory(offline, tmp_path):
    simulator, large = Simulator(offline.evaluated()), bomb()
    parts = simulator.parts()
    cases = [
        ("past the limit", large),
        ("Bad CRC", understated(large)),
        ("more than 64 members", zipped((str(n), b"") for n in range(2000))),
        ("nested more than 32", zipped([("manifest.json", b"[" * 200_000)])),
        ("more than 262,144 items", zipped([("manifest.json", b'{"x":[' + b"[]," * 1_000_000 + b"0]}")])),
        ("more than 5,000,000 items", parts.zip(**{"results.json": b'{"x":[' + b"{}," * 4_000_000 + b"0]}"})),
        ("more than 2,000,000", parts.zip(**{"leaves.jsonl": b"\n" * 9_000_000})),
        ("cut short", parts.zip(**{"openings.bin": bytes(48) + b"\xff" * 4})),
        ("repeated", parts.zip(**{"openings.bin": bytes(52 * 200_000)})),
        ("too many items for a record", padded_bodies(simulator)),
        ("a member has a path", (VECTORS / "member-that-escapes.zip").read_bytes()),
        ("two members have one name", (VECTORS / "member-repeated.zip").read_bytes()),
        ("a key is repeated", (VECTORS / "body-with-a-repeated-key.zip").read_bytes()),
        ("nested more than 32", (VECTORS / "body-nested-deep.zip").read_bytes()),
        ("passed", simulator.honest),
    ]
    folder = tmp_path / "a" / "b"
    folder.mkdir(parents=True)
    for number, (_, data) in enumerate(cases):
        (folder / f"{number}.zip").write_bytes(data)
    command = [sys.executable, "-c", CHILD, *(f"{number}.zip" for number in range(len(cases)))]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert done.returncode == 0, done.stderr.decode()
    said = map(json.loads, done.stdout.splitlines())
    assert [(wanted, text) for (wanted, _), text in zip(cases, said, strict=True) if wanted not in text] == []
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_pipe_as_a_target_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "record.zip")
    for target in (tmp_path, tmp_path / "record.zip"):
        with pytest.raises(registry.UnavailableError, match="not a file"):
            registry.verify(target)


def test_database_whose_log_is_a_view_is_refused(offline):
    with closing(sqlite3.connect(offline.path)) as database:
        database.executescript(
            "ALTER TABLE entries RENAME TO kept; CREATE VIEW entries AS SELECT * FROM kept;"
        )
    with pytest.raises(registry.VerificationError, match="a table is a view"):
        offline.verify()
