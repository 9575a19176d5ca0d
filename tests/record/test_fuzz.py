"""Seeded damage to records. Each must get a verdict from a real check: no crash, and no catch-all."""

import json
import random

import pytest

from conformance.reading import findings_of
from record import scenarios as made
from record.spoiling import spoil_bytes, spoil_json, spoiled
from registry import VerificationError
from registry.ledger.entries import UNKNOWN, canonical, decode_leaf
from registry.ledger.strict_json import decode_object
from registry.record.archive import unpack
from support.simulator import Simulator, encode

HONEST = {
    "rule": lambda owner: Simulator(made.worked(owner, 1)),
    "submitted": lambda owner: Simulator(made.forecaster(owner, ["up"])),
    "ranking without its rule": lambda owner: Simulator(made.running(owner, "ranking"), withhold="rule"),
    "position without its data": lambda owner: Simulator(made.running(owner, "position"), withhold="data"),
}


@pytest.mark.parametrize("name", HONEST)
def test_signed_damage_meets_a_real_check(offline, tmp_path, name):
    honest, target, failed = HONEST[name](offline), tmp_path / "record.zip", 0
    for seed in range(50):
        target.write_bytes(spoiled(honest, random.Random(f"{name} {seed}")))
        findings = findings_of(target, now=offline.now)
        assert "do not fit together" not in json.dumps(findings["checks"]), seed
        failed += findings["status"] == "failed"
    assert failed > 25


def test_damaged_zip_is_refused_or_unchanged(offline):
    honest, draw, refused = Simulator(offline.evaluated()).honest, random.Random(2), 0
    members, directory = unpack(honest), honest.index(b"PK\x01\x02")
    for _ in range(1000):
        start = draw.choice([0, directory])
        try:
            found = unpack(honest[:start] + spoil_bytes(honest[start:], draw))
        except VerificationError:
            refused += 1
        else:
            assert found.items() <= members.items()
    assert refused > 500


def test_leaf_has_one_spelling(offline):
    leaves, draw, accepted = Simulator(offline.evaluated()).parts().leaves, random.Random(3), 0
    for _ in range(3000):
        leaf = draw.choice(leaves)
        leaf = spoil_bytes(leaf, draw) if draw.random() < 0.5 else encode(spoil_json(json.loads(leaf), draw))
        try:
            entry = decode_leaf(0, leaf)
        except VerificationError:
            continue
        if entry.kind != UNKNOWN:
            accepted += 1
            assert canonical(json.loads(leaf)) == leaf
            assert json.loads(leaf)["body"].encode() == entry.commitment
    assert accepted > 100


def test_json_is_refused_or_read_as_the_standard_parser_reads_it():
    draw, refused = random.Random(4), 0
    text = json.dumps({"a": [1, 2.5, {"b": '\\"[{\U0001f600'}], "c": [[[None]]] * 12, "d": 1e308}).encode()
    for _ in range(3000):
        data = spoil_bytes(text, draw)
        try:
            value = decode_object(data, "It", 1 << 20)
        except VerificationError:
            refused += 1
        else:
            assert value == json.loads(data)
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    assert 500 < refused < 3000
