"""Go's sumdb/note and sumdb/tlog, from Debian's golang-golang-x-mod-dev, as an independent implementation."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from registry.ledger.checkpoint import Checkpoint, parse_hash
from registry.ledger.cosignature import cosign
from registry.ledger.merkle import Tree
from registry.ledger.note import COSIGNATURE, SignerKey, sign_note

GOPATH = Path("/usr/share/gocode")


def test_go_opens_our_notes_and_writes_the_same_checkpoints_and_proofs():
    if not shutil.which("go") or not (GOPATH / "src/golang.org/x/mod/sumdb").is_dir():
        pytest.skip("golang-go and golang-golang-x-mod-dev are not installed")
    key, witness = SignerKey.generate("log.example/é"), SignerKey.generate("witness.example", COSIGNATURE)
    leaves = [f"leaf {number}" for number in range(70)]
    tree = Tree(leaf.encode() for leaf in leaves)
    texts = [Checkpoint(key.name, size, tree.root(size)).text for size in range(1, 71)]
    notes = [sign_note(text, key).decode() + cosign(witness, text, 1) for text in texts]
    done = subprocess.run(
        ["go", "run", Path(__file__).with_name("sumdb_check.go")],
        input=json.dumps(
            {"Private": key.encode(), "Public": str(key.verifier), "Leaves": leaves, "Notes": notes}
        ),
        env=os.environ | {"GOPATH": str(GOPATH), "GO111MODULE": "off", "GOPROXY": "off", "GOFLAGS": ""},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    for size, (text, line) in enumerate(zip(texts, done.stdout.splitlines(), strict=True), 1):
        theirs = json.loads(line)
        assert (theirs["opened"], theirs["signed"].encode()) == (text, sign_note(text, key))
        for index in range(size):
            inclusion, consistency = (theirs[kind][index] or [] for kind in ("inclusion", "consistency"))
            assert list(map(parse_hash, inclusion)) == tree.inclusion_proof(index, size)
            assert list(map(parse_hash, consistency)) == tree.consistency_proof(index + 1, size)
