"""The members of a record, and the signed manifest that binds them and the files beside them to the log."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from registry.errors import InputError, VerificationError
from registry.ledger.entries import FORMAT, canonical
from registry.ledger.log import Log
from registry.ledger.note import SignerKey, VerifierKey, sign_note, verify_note
from registry.ledger.strict_json import decode_object
from registry.protocol import bodies as shape
from registry.protocol.disclosure import Withheld
from registry.protocol.times import Trust
from registry.record.archive import pack, unpack
from registry.record.openings import Openings
from registry.release import VERSION

RECORD, PAGE, RESULTS, CALLS = "record.zip", "index.html", "results.json", "calls.csv"
MANIFEST, SIGNATURE = "manifest.json", "manifest.note"
CHECKPOINT, LEAVES, OPENINGS = "checkpoint", "leaves.jsonl", "openings.bin"
MAX_ENTRIES = 2_000_000
MAX_FILES = 10_000
FREE_ITEMS = 2_000_000  # in all bodies, beyond one for each byte of the zip

_HASHED = (CHECKPOINT, LEAVES, OPENINGS, RESULTS)
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_MAX_MANIFEST, _MAX_RESULTS, _MAX_TRUSTED = 4 << 20, 256 << 20, 256
_texts, _counts = shape.list_of(shape.is_text), shape.list_of(shape.is_count)
_SHAPES = {
    "release": shape.is_text,
    "time": shape.is_moment,
    "experiments": _counts,
    "withheld": shape.fields(rule=shape.is_flag, data=shape.is_flag, columns=_texts, calls=_counts),
    "roots": _texts,
    "witnesses": _texts,
    "members": shape.table_of(shape.is_text),
    "files": shape.table_of(shape.is_text),
}


class LaterFormatError(InputError):
    """A record is of a format that this release does not know. It is neither passed nor failed."""


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _statement(manifest: bytes) -> str:
    """Two lines, so that it can never be taken for a checkpoint."""
    return f"prospective-registry record v1\n{digest(manifest)}\n"


@dataclass(frozen=True)
class Claim:
    """What the owner publishes, and the time and trust under which they computed its figures."""

    time: int
    experiments: tuple[int, ...]
    withheld: Withheld
    trust: Trust
    release: str = VERSION


def write_record(
    claim: Claim,
    leaves: Sequence[bytes],
    note: bytes,
    openings: bytes,
    files: Mapping[str, bytes],
    key: SignerKey,
) -> bytes:
    """`files` are those that will stand beside the zip."""
    members = {
        CHECKPOINT: note,
        LEAVES: b"\n".join([*leaves, b""]),
        OPENINGS: openings,
        RESULTS: files[RESULTS],
    }
    withheld = claim.withheld
    manifest = canonical(
        {
            "format": FORMAT,
            "release": claim.release,
            "time": claim.time,
            "experiments": claim.experiments,
            "withheld": {"rule": withheld.rule, "data": withheld.data}
            | {"columns": sorted(withheld.columns), "calls": sorted(withheld.calls)},
            "roots": [b64encode(root).decode() for root in claim.trust.roots],
            "witnesses": list(map(str, claim.trust.witnesses)),
            "members": {name: digest(content) for name, content in members.items()},
            "files": {name: digest(content) for name, content in files.items()},
        }
    )
    return pack({MANIFEST: manifest, SIGNATURE: sign_note(_statement(manifest), key), **members})


def encode_results(results: Mapping[str, Any]) -> bytes:
    return json.dumps(results, indent=1, allow_nan=False, ensure_ascii=False).encode() + b"\n"


def _claim(manifest: Mapping[str, Any]) -> Claim:
    withheld, chosen = manifest["withheld"], tuple(manifest["experiments"])
    try:
        if not chosen or list(chosen) != sorted(set(chosen)):
            raise ValueError("it lists no experiment, or one twice")
        if len(manifest["roots"]) + len(manifest["witnesses"]) > _MAX_TRUSTED:
            raise ValueError("it lists too many roots and witnesses")
        files = manifest["files"].keys()
        if (
            len(files) > MAX_FILES
            or {PAGE, RESULTS, CALLS} - files
            or not all(map(_FILE_NAME.fullmatch, files))
        ):
            raise ValueError("its list of files is wrong")
        roots = tuple(b64decode(root, validate=True) for root in manifest["roots"])
        trust = Trust(roots, tuple(map(VerifierKey.parse, manifest["witnesses"])))
    except (ValueError, InputError) as error:
        raise VerificationError(f"The manifest is malformed: {error}.") from error
    hidden = Withheld(
        withheld["rule"], withheld["data"], frozenset(withheld["columns"]), frozenset(withheld["calls"])
    )
    return Claim(manifest["time"], chosen, hidden, trust, manifest["release"])


class Record:
    """An opened record whose members are those that its log's key signed. Raises VerificationError."""

    def __init__(self, data: bytes) -> None:
        members = unpack(data)
        manifest = decode_object(members.get(MANIFEST, b"{}"), "The manifest", _MAX_MANIFEST)
        if type(manifest.get("format")) is int and manifest["format"] > FORMAT:
            raise LaterFormatError(
                f"The record has format {manifest['format']}, from a later release.", "Upgrade registry."
            )
        for name in members.keys() ^ {MANIFEST, SIGNATURE, *_HASHED}:
            raise VerificationError(
                f"The record {'has a stray' if name in members else 'lacks the'} member {name[:80]!r}."
            )
        if field := shape.misfit(
            manifest, {"format": lambda value: type(value) is int and value == FORMAT, **_SHAPES}
        ):
            raise VerificationError(f"The manifest's field {field!r} is missing or malformed.")
        for name in _HASHED:
            if manifest["members"].get(name) != digest(members[name]):
                raise VerificationError(f"The member {name} is not the one that the manifest names.")
        if members[LEAVES].count(b"\n") > MAX_ENTRIES or not members[LEAVES].endswith(b"\n"):
            raise VerificationError(f"The leaves are cut short, or more than {MAX_ENTRIES:,}.")

        self.openings = Openings(members[OPENINGS], FREE_ITEMS + len(data))
        self.log = Log(members[LEAVES].split(b"\n")[:-1], self.openings, shape.check_body)
        if verify_note(members[SIGNATURE], self.log.key) != _statement(members[MANIFEST]):
            raise VerificationError("The manifest is not the one that was signed.")
        if manifest["files"].get(RESULTS) != manifest["members"][RESULTS]:
            raise VerificationError(f"The manifest names two different {RESULTS}.")
        self.claim = _claim(manifest)
        self.note = members[CHECKPOINT]
        self.files: Mapping[str, str] = manifest["files"]  # the digest of each file beside it
        self._results = members[RESULTS]

    @cached_property
    def results(self) -> dict[str, Any]:
        return decode_object(self._results, RESULTS, _MAX_RESULTS)
