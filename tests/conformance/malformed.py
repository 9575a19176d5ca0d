"""Records that are damaged, or built to hurt the reader."""

import warnings
import zipfile

from conformance.dishonest import short
from conformance.recipe import fails
from record import scenarios as made
from registry.ledger.note import SignerKey, sign_note
from support.owner import method
from support.simulator import Simulator, encode, zipped

OLD = {"release": "0"}


def parts_of(owner):
    parts = short(owner).parts()
    parts.manifest |= OLD
    return parts


def members(owner):
    return parts_of(owner).members()


@fails("signature", "cut short")
def zip_cut_short(owner):
    return parts_of(owner).zip()[:2000]


@fails("signature", "lacks the member 'openings.bin'")
def member_missing(owner):
    return zipped((name, each) for name, each in members(owner).items() if name != "openings.bin")


@fails("signature", "has a stray member")
def member_added(owner):
    return zipped([*members(owner).items(), ("readme.txt", b"Trust me.")])


@fails("signature", "not the one that the manifest names")
def member_changed(owner):
    return zipped((members(owner) | {"results.json": b"{}"}).items())


@fails("signature", "two members have one name")
def member_repeated(owner):
    with warnings.catch_warnings(action="ignore"):
        return zipped([("results.json", b"{}"), *members(owner).items()])


@fails("signature", "a member has a path")
def member_that_escapes(owner):
    return zipped([*members(owner).items(), ("../../escaped", b"x")])


@fails("signature", "neither stored nor deflated")
def member_in_bzip2(owner):
    return zipped(members(owner).items(), zipfile.ZIP_BZIP2)


@fails("signature", "past the limit")
def zip_bomb(owner):
    return zipped([("manifest.json", bytes(20 << 20))])


@fails("signature", "not the one that was signed")
def manifest_changed(owner):
    found = members(owner)
    return zipped((found | {"manifest.json": found["manifest.json"].replace(b'"0"', b'"1"')}).items())


@fails("signature", "a key is repeated")
def manifest_with_a_repeated_key(owner):
    parts = parts_of(owner)
    found = parts.members()
    return zipped((found | parts.signed(b'{"time":0,' + found["manifest.json"][1:])).items())


@fails("signature", "list of files is wrong")
def manifest_that_names_a_path(owner):
    parts = parts_of(owner)
    parts.files["../../secret"] = b""
    return parts


@fails("log", "is not signed by")
def checkpoint_signed_by_another_key(owner):
    parts = parts_of(owner)
    parts.note = sign_note(parts.note.decode().split("\n\n")[0] + "\n", SignerKey.generate(parts.key.name))
    return parts


@fails("log", "do not hash to the root")
def leaves_reordered(owner):
    parts = parts_of(owner)
    parts.leaves[-2:] = parts.leaves[:-3:-1]
    return parts


@fails("log", "The checkpoint signs")
def leaf_removed(owner):
    parts = parts_of(owner)
    parts.leaves.pop()
    return parts


@fails("signature", "not a canonical leaf")
def leaf_with_spaces(owner):
    simulator = short(owner)
    simulator.first("freeze").rewrite_leaf = lambda leaf: leaf.replace(b",", b", ")
    return simulator


@fails("signature", "a key is repeated")
def leaf_with_a_second_reading(owner):
    owner.evaluated().freeze(method("other", cut="none"))
    simulator = Simulator(owner, "ashwin")
    smuggled = b'{"body":"","kind":"note","x":"'.ljust(73, b"0")
    simulator.last("freeze").rewrite_leaf = lambda leaf: smuggled + leaf[73:]
    return simulator


@fails("completeness", "does not match its leaf")
def body_changed(owner):
    simulator = short(owner)
    parts = simulator.parts()
    name = parts.where[simulator.first("draft")]
    salt, content = parts.openings[name]
    parts.openings[name] = salt, content.replace(b"2021-12", b"2021-11")
    return parts


@fails("completeness", "does not match its commitment")
def past_value_changed(owner):
    simulator = short(owner)
    parts = simulator.parts()
    name = parts.where[simulator.first("append"), "values/level"]
    salt, content = parts.openings[name]
    parts.openings[name] = salt, bytes(8) + content[8:]
    return parts


@fails("completeness", "a key is repeated")
def body_with_a_repeated_key(owner):
    simulator = short(owner)
    simulator.first("draft").rewrite = lambda body: b'{"cut":"2020-01",' + body[1:]
    return simulator


@fails("completeness", "nested more than 32 deep")
def body_nested_deep(owner):
    simulator = short(owner)
    simulator.first("layout").rewrite = lambda body: (
        b'{"x":' + b"[" * 50_000 + b"]" * 50_000 + b"," + body[1:]
    )
    return simulator


@fails("completeness", "surrogates not allowed")
def body_with_half_a_character(owner):
    simulator = short(owner)
    simulator.first("layout").body["layout"] = {"\ud800": 1}
    return simulator


@fails("completeness", "field 'first'")
def body_without_a_field(owner):
    simulator = short(owner)
    del simulator.first("read").body["first"]
    return simulator


@fails("replay", "has the wrong length")
def blob_of_the_wrong_length(owner):
    simulator = short(owner)
    simulator.first("append").blobs["values/level"] += bytes(3)
    return simulator


@fails("replay", "no place among the series")
def rank_out_of_range(owner):
    simulator = Simulator(made.running(owner, "ranking"), withhold="rule")
    calls = simulator.last("calls")
    calls.put("calls", [*calls.numbers("calls")[:-1], 99])
    return simulator


@fails("results", "not a finite number")
def results_with_nan(owner):
    parts = parts_of(owner)
    return parts.zip(**{"results.json": encode({"size": float("nan")})})
