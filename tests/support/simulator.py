"""A dishonest owner. It takes an honest registry apart, lets a test spoil one thing, and signs it all again.

It has the key, and the test's authority and witness stamp whatever it writes at the original times, as if the
owner had cheated from the start. Results are recomputed from the spoiled log wherever that is possible, so
that the spoiled thing is the record's only fault.
"""

import io
import json
import random
import zipfile
from base64 import b64encode
from contextlib import closing, suppress
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from registry.ledger.cosignature import cosign
from registry.ledger.entries import Opening
from registry.ledger.log import Log
from registry.ledger.merkle import Tree
from registry.ledger.note import SignerKey, VerifierKey, sign_note
from registry.page.drawing import draw_site
from registry.protocol.catalogue import Catalogue
from registry.protocol.disclosure import opened_blobs, opened_entries
from registry.protocol.publication import publication
from registry.protocol.study import Study
from registry.protocol.times import Times
from registry.record.bundle import Record
from registry.record.calls_csv import encode_calls_csv
from registry.record.openings import Openings, encode_openings
from registry.store.database import Database
from registry.store.keys import Keys
from support.owner import moment

POSITIONS = ("draft", "fit", "through")  # the fields of a body that name another entry


def encode(value):
    return (
        value
        if isinstance(value, bytes)
        else json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
    )


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """From pairs, so that a name can be repeated."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@dataclass(frozen=True)
class Pending:
    """A token that is issued once the checkpoint is known."""

    time: float
    authority: object = None


@dataclass(eq=False)
class Item:
    """An entry in the open. Its body names other entries by their items, so entries can come and go."""

    kind: str
    body: dict
    blobs: dict = field(default_factory=dict)
    leaf: dict = field(default_factory=dict)
    signers: tuple = ()  # of a rotation: the old key and the new
    stamps: object = None  # for a stamp: an item before which its tokens' checkpoint ends, if not itself
    rewrite: object = None  # a function of the body's bytes
    rewrite_leaf: object = None

    def copy(self):
        return replace(self, body=dict(self.body), blobs=dict(self.blobs), leaf=dict(self.leaf))

    def numbers(self, role, dtype="<f8"):
        return np.frombuffer(self.blobs[role], dtype).copy()

    def put(self, role, numbers, dtype="<f8"):
        self.blobs[role] = np.asarray(numbers, dtype).tobytes()


@dataclass
class Parts:
    """A record before it is signed. `openings` is by commitment, and `where` gives each item's."""

    key: SignerKey
    manifest: dict
    leaves: list
    note: bytes
    openings: dict
    everything: dict
    where: dict
    results: dict
    files: dict

    @property
    def report(self):
        return self.results["reports"][0]

    def members(self, **replaced):
        results = self.results if isinstance(self.results, bytes) else json.dumps(self.results).encode()
        members = {
            "checkpoint": self.note,
            "leaves.jsonl": b"".join(leaf + b"\n" for leaf in self.leaves),
            "openings.bin": self.openings
            if isinstance(self.openings, bytes)
            else encode_openings(self.openings.items()),
            "results.json": results,
        } | replaced
        self.files["results.json"] = members["results.json"]
        digests = {
            name: {each: sha256(content).hexdigest() for each, content in group.items()}
            for name, group in (("members", members), ("files", self.files))
        }
        return self.signed(encode(digests | self.manifest)) | members

    def signed(self, manifest):
        statement = f"prospective-registry record v1\n{sha256(manifest).hexdigest()}\n"
        return {"manifest.json": manifest, "manifest.note": sign_note(statement, self.key)}

    def zip(self, **replaced):
        return zipped(self.members(**replaced).items())

    def adopt(self, record):
        """Takes the very log of a published record, salts and tokens included."""
        members = unzipped(record)
        self.leaves, self.note = members["leaves.jsonl"].splitlines(), members["checkpoint"]
        self.results, self.openings = json.loads(members["results.json"]), members["openings.bin"]

    def draw(self):
        self.files |= draw_site(json.loads(json.dumps(self.results)))
        return self

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "record.zip").write_bytes(self.zip())
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        return folder


class Simulator:
    def __init__(self, owner, *names, **options):
        """Publishes an honest record of `owner`, with the options of `publish`, and opens its whole log."""
        self.owner, self.authority, self.witness = owner, owner.authority, None
        self.recompute = True  # or keep the honest results
        self.honest = (owner.published(*names, **options).site / "record.zip").read_bytes()
        record = Record(self.honest)
        self.claim, self._results, self.items = record.claim, record.results, []
        if self.authority:  # the pinned roots would only make each record larger
            self.trusting(roots=[self.authority.root])
        with closing(Database(owner.path)) as database:
            log = Log(database.new_leaves(), database, lambda *_: None)
            keys = [Keys(owner.folder / "home").signer(key) for _, key in log.key_history()]
            self.key = keys[-1]
            for entry, leaf in zip(log.entries, log.leaves, strict=True):
                body = dict(log.body(entry))
                blobs = {role: log.blob(entry, role) for role in body.pop("blobs")}
                body |= {key: self.items[body[key]] for key in POSITIONS if key in body}
                if entry.kind == "stamp":
                    body["size"] = "here"
                    blobs = {f"token/{n}": Pending(each["time"]) for n, each in enumerate(body["tokens"])}
                item = Item(entry.kind, body, blobs, json.loads(leaf))
                if entry.kind == "rotate":
                    item.signers, keys = tuple(keys[:2]), keys[1:]
                self.items.append(item)

    def fork(self):
        """Another simulator with the same log so far."""
        other = copy(self)
        copies = {item: item.copy() for item in self.items}
        for item in copies.values():
            item.body |= {key: copies[item.body[key]] for key in POSITIONS if key in item.body}
        other.items = list(copies.values())
        return other

    def all(self, kind, **fields):
        return [item for item in self.items if item.kind == kind and fields.items() <= item.body.items()]

    def first(self, kind, **fields):
        return self.all(kind, **fields)[0]

    def last(self, kind, **fields):
        return self.all(kind, **fields)[-1]

    def remove(self, *items):
        self.items = [item for item in self.items if item not in items]

    def insert(self, item, after):
        self.remove(item)
        self.items.insert(self.items.index(after) + 1, item)
        return item

    def following(self, item, kind):
        return next(each for each in self.items[self.items.index(item) + 1 :] if each.kind == kind)

    def _attest(self, item, body, blobs, checkpoint):
        at = self.items.index(item)
        if item.kind == "stamp":
            text = checkpoint(self.items.index(item.stamps or item))
            if body.get("size") == "here":
                body["size"] = at
            for role, token in item.blobs.items():
                if isinstance(token, Pending):
                    blobs[role] = (token.authority or self.authority).token(text.encode(), token.time)
            if self.witness:
                body["cosignatures"] = [cosign(self.witness, text, body["time"]), *body["cosignatures"]]
        if item.signers:
            handover = f"prospective-registry key rotation v1\n{body.get('key')}\n{checkpoint(at)}"
            body["signatures"] = [b64encode(key.sign(handover.encode())).decode() for key in item.signers]

    def parts(self):
        draw, tree, leaves, everything, where = random.Random(1), Tree(), [], {}, {}
        places = {item: at for at, item in enumerate(self.items)}

        def commit(content):
            opening = Opening(draw.randbytes(16), content)
            everything[opening.commitment()] = opening
            return opening.commitment()

        def checkpoint(size):
            return f"{self.key.name}\n{size}\n{b64encode(tree.root(size)).decode()}\n"

        for item in self.items:
            body = {
                key: places.get(each, 0) if type(each) is Item else each for key, each in item.body.items()
            }
            blobs = dict(item.blobs)
            self._attest(item, body, blobs, checkpoint)
            roles = {role: commit(content) for role, content in blobs.items()}
            content = (item.rewrite or bytes)(encode({"blobs": roles} | body))
            where |= {item: commit(content)} | {(item, role): each for role, each in roles.items()}
            blank = {"v": 1, "experiment": None, "datasets": [], "supersedes": None, "needs": []}
            leaf = encode(blank | item.leaf | {"kind": item.kind, "body": where[item]})
            leaves.append((item.rewrite_leaf or bytes)(leaf))
            tree.append(leaves[-1])
        note = sign_note(checkpoint(len(leaves)), self.key)
        files = {"index.html": b"", "calls.csv": b""}
        results = deepcopy(self._results)
        parts = Parts(
            self.key, self._manifest(), leaves, note, dict(everything), everything, where, results, files
        )
        with suppress(
            Exception
        ):  # a log too spoiled to replay opens everything, and keeps the honest results
            self._publish(parts)
        return parts

    def _manifest(self):
        claim, withheld = self.claim, self.claim.withheld
        return {
            "format": 1,
            "release": claim.release,
            "time": claim.time,
            "experiments": list(claim.experiments),
            "withheld": vars(withheld)
            | {"columns": sorted(withheld.columns), "calls": sorted(withheld.calls)},
            "roots": [b64encode(root).decode() for root in claim.trust.roots],
            "witnesses": [str(key) for key in claim.trust.witnesses],
        }

    def _studies(self, parts):
        log = Log(parts.leaves, Openings(encode_openings(parts.openings.items())), lambda *_: None)
        catalogue = Catalogue(log)
        return [
            Study(catalogue, catalogue.experiments[each], self.claim.withheld)
            for each in self.claim.experiments
        ]

    def _publish(self, parts):
        studies = self._studies(parts)
        log, entries = studies[0].log, opened_entries(studies[0].catalogue, self.claim.experiments)
        shown = [entry.commitment.decode() for entry in entries]
        shown += [log.body(entry)["blobs"][role] for entry, role in opened_blobs(entries, studies)]
        parts.openings = {each: parts.everything[each] for each in shown}
        if not self.recompute:
            return
        studies, owners = self._studies(parts), {each["name"]: each for each in self._results["reports"]}
        times = Times(studies[0].log, replace(self.claim.trust, own=False))
        made = publication(studies, times, self.claim.time, owners, studies)
        parts.results = json.loads(json.dumps(made.results(), allow_nan=False))
        parts.files["calls.csv"] = encode_calls_csv(made.calls())

    def trusting(self, *, roots=None, witnesses=None):
        """Changes whom the record says that its figures trust."""
        trust = self.claim.trust
        keys = trust.witnesses if witnesses is None else tuple(map(VerifierKey.parse, map(str, witnesses)))
        trust = replace(trust, roots=trust.roots if roots is None else tuple(roots), witnesses=keys)
        self.claim = replace(self.claim, trust=trust)
        return self

    def dated(self, text):
        """Changes when the record says that it was published."""
        self.claim = replace(self.claim, time=int(moment(text)))

    def restamp(self, stamp, time, authority=None):
        """Gives a stamp one token, of this time."""
        stamp.body["tokens"] = [
            {"time": int(time), "by": int(time) + 1, "authority": "Test authority", "root": None}
        ]
        stamp.blobs = {"token/0": Pending(time, authority)}
        return stamp
