"""A second verifier, written from docs/format.md. It shares no code with the product.

It checks signatures, the tree, commitments and completeness, and scores the worked example. It reads no token,
and parses no methodology, so it does not take records that withhold some columns.
"""

import base64
import hashlib
import io
import json
import struct
import zipfile

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

HASHED = ["leaves.jsonl", "checkpoint", "openings.bin", "results.json"]


class Refused(Exception):
    pass


def require(holds, what):
    if not holds:
        raise Refused(what)


def sha(data):
    return hashlib.sha256(data).digest()


def parse(data):
    def once(pairs):
        require(len(dict(pairs)) == len(pairs), "a repeated key")
        return dict(pairs)

    return json.loads(data, object_pairs_hook=once)


def root(leaves):
    if len(leaves) == 1:
        return sha(b"\x00" + leaves[0])
    left = 1 << ((len(leaves) - 1).bit_length() - 1)
    return sha(b"\x01" + root(leaves[:left]) + root(leaves[left:]))


def check_signature(key, signature, text):
    name, identity, material = key.split("+", 2)
    material = base64.b64decode(material)
    require(material[0] == 1 and sha(name.encode() + b"\n" + material)[:4].hex() == identity, "a bad key")
    try:
        Ed25519PublicKey.from_public_bytes(material[1:]).verify(signature, text.encode())
    except InvalidSignature:
        raise Refused("a false signature") from None


def text_of(note, key):
    text, _, lines = note.decode().rpartition("\n\n")
    signed = [(line.split(" ")[1], base64.b64decode(line.split(" ")[2])) for line in lines.splitlines()]
    own = [data[4:] for name, data in signed if [name, data[:4].hex()] == key.split("+")[:2]]
    require(own, "no signature")
    check_signature(key, own[0], text + "\n")
    return text + "\n"


class Record:
    def __init__(self, data):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            require(
                sorted(archive.namelist()) == sorted([*HASHED, "manifest.json", "manifest.note"]), "members"
            )
            members = {name: archive.read(name) for name in archive.namelist()}
        self.manifest, self.results = parse(members["manifest.json"]), members["results.json"]
        require(all(self.manifest["members"][name] == sha(members[name]).hex() for name in HASHED), "hashes")
        self.raw = members["leaves.jsonl"].split(b"\n")[:-1]
        self.leaves = [parse(leaf) for leaf in self.raw]
        written = [json.dumps(leaf, sort_keys=True, separators=(",", ":")).encode() for leaf in self.leaves]
        require(written == self.raw, "a leaf is not canonical")
        self.openings, self.used, rest = {}, set(), io.BytesIO(members["openings.bin"])
        while head := rest.read(52):
            self.openings[head[:32].hex()] = head[32:48], rest.read(int.from_bytes(head[48:], "big"))

        require([at for at, _ in self.of_kind("init")] == [0], "one init")
        self.key = self.body(0)["key"]
        for at, _ in self.of_kind("rotate"):
            new = self.body(at)["key"]
            text = f"prospective-registry key rotation v1\n{new}\n{self.checkpoint(at)}"
            for key, signature in zip((self.key, new), self.body(at)["signatures"], strict=True):
                check_signature(key, base64.b64decode(signature), text)
            self.key = new
        statement = f"prospective-registry record v1\n{sha(members['manifest.json']).hex()}\n"
        require(text_of(members["manifest.note"], self.key) == statement, "the manifest")
        require(text_of(members["checkpoint"], self.key) == self.checkpoint(len(self.raw)), "the tree")
        self._check_completeness()

    def of_kind(self, kind):
        return [(at, leaf) for at, leaf in enumerate(self.leaves) if leaf["kind"] == kind]

    def open(self, commitment):
        require(commitment in self.openings, "an opening is missing")
        salt, content = self.openings[commitment]
        require(sha(salt + content).hex() == commitment, "a false opening")
        self.used.add(commitment)
        return content

    def body(self, at):
        return parse(self.open(self.leaves[at]["body"]))

    def checkpoint(self, size):
        return f"{self.body(0)['origin']}\n{size}\n{base64.b64encode(root(self.raw[:size])).decode()}\n"

    def _check_completeness(self):
        chosen, withheld = self.manifest["experiments"], self.manifest["withheld"]
        assert not withheld["columns"]
        dataset_of = {leaf["experiment"]: leaf["datasets"][0] for _, leaf in self.of_kind("draft")}
        freezes = {leaf["experiment"]: at for at, leaf in self.of_kind("freeze")}
        own = {dataset_of[each] for each in chosen}
        linked, links = set(own), [set(leaf["datasets"]) for _, leaf in self.of_kind("link")]
        for _ in links:
            linked = linked.union(*(link for link in links if link & linked))
        has_inputs = not (withheld["rule"] or withheld["data"])
        for at, leaf in enumerate(self.leaves):
            kind, experiment, datasets = leaf["kind"], leaf["experiment"], set(leaf["datasets"])
            if not (
                experiment in chosen
                or (experiment is None and (not datasets or datasets & own))
                or (kind in ("read", "link") and datasets & linked)
            ):
                continue
            body = self.body(at)
            for role, commitment in body["blobs"].items():
                if (
                    kind in ("stamp", "call")
                    or (kind == "append" and (role in ("periods", "series") or not withheld["data"]))
                    or (kind == "draft" and not withheld["rule"])
                    or (kind in ("freeze", "grid") and has_inputs)
                    or (
                        kind == "calls"
                        and body["fit"] == freezes[experiment]
                        and (has_inputs or experiment not in withheld["calls"])
                    )
                ):
                    self.open(commitment)
        require(self.used == self.openings.keys(), "it opens too much")

    def numbers(self, at, role, code):
        return [each for (each,) in struct.iter_unpack("<" + code, self.open(self.body(at)["blobs"][role]))]


def month(text):
    return 12 * int(text[:4]) + int(text[5:]) - 1


def score_worked_example(record):
    """Calls and hits in sample, on the holdout and later. Each logged call must be the rule's."""
    level = {}
    for at, _ in record.of_kind("append"):
        level |= zip(record.numbers(at, "periods", "i"), record.numbers(at, "values/level", "d"), strict=True)
    ((at, _),) = record.of_kind("freeze")
    freeze = record.body(at)
    threshold = parse(record.open(freeze["blobs"]["fit"]))["fit"]["setting"]["threshold"]
    origins = range(month(freeze["anchor"]), max(level) + 1)
    calls = {t: 1 if 100 * (level[t] / level[t - 1] - 1) > threshold else -1 for t in origins}
    for at, _ in record.of_kind("calls"):
        table = record.numbers(at, "calls", "d")
        for base, call in zip(table[::2], table[1::2], strict=True):
            require(calls[base + freeze["lead"]] == call, "a call against the rule")
    scores = {"in_sample": [0, 0], "holdout": [0, 0], "later": [0, 0]}
    for origin in origins[:-1]:
        if move := level[origin + 1] - level[origin]:
            historical = "in_sample" if origin < month(freeze["cut"]) else "holdout"
            score = scores[historical if origin < month(freeze["last"]) else "later"]
            score[0] += 1
            score[1] += move * calls[origin] > 0
    return scores
