import json
import subprocess
import sys

import pytest
import rfc8785

from registry.errors import InputError, VerificationError
from registry.ledger.checkpoint import Checkpoint, parse_hash
from registry.ledger.cosignature import check_cosignature, cosign
from registry.ledger.merkle import leaf_hash, verify_inclusion
from registry.ledger.note import (
    COSIGNATURE,
    MAX_NOTE,
    SignerKey,
    VerifierKey,
    check_name,
    decode_base64,
    encode_base64,
    sign_note,
    split_note,
    verify_note,
)
from support import shared

KEY, NAMESAKE = SignerKey.generate("log.example/é"), SignerKey.generate("log.example/é")
WITNESS = SignerKey.generate("witness.example", COSIGNATURE)
ROOT = encode_base64(bytes(32))
TEXT = f"log.example/é\n12\n{ROOT}\n"
NOTE = sign_note(TEXT, KEY)


@pytest.mark.parametrize("key", [KEY, WITNESS])
def test_keys_survive_being_written(key):
    assert SignerKey.parse(key.encode() + "\n") == key
    assert VerifierKey.parse(f" {key.verifier}\n") == key.verifier


def test_a_private_key_shows_in_no_repr_or_error():
    written = KEY.encode()
    assert repr(KEY) == "SignerKey(name='log.example/é', kind=1)"
    for parse, text in [
        (VerifierKey.parse, written),
        (VerifierKey.parse, written.removeprefix("PRIVATE+KEY+")),
        (SignerKey.parse, written[:-1]),
        (SignerKey.parse, written.replace("log", "dog", 1)),
        (SignerKey.parse, str(KEY.verifier)),
    ]:
        with pytest.raises(InputError) as caught:
            parse(text)
        assert written[-30:-20] not in str(caught.value)
        assert caught.value.__context__ is None


def test_public_keys_with_a_false_id_or_unknown_kind_rejected():
    unknown_kind = VerifierKey("a", 0x02, bytes(32))
    for text in ["", "a+b+c", "x" + str(KEY.verifier), str(KEY.verifier)[:-4], str(unknown_kind)]:
        with pytest.raises(InputError, match="not a public key"):
            VerifierKey.parse(text)


def test_secrets_differ_by_key_and_purpose():
    secrets = {key.secret(purpose) for key in (KEY, NAMESAKE) for purpose in (b"a", b"b")}
    assert [len(each) for each in secrets] == [32] * 4
    assert SignerKey.parse(KEY.encode()).secret(b"a") == KEY.secret(b"a")


@pytest.mark.parametrize(
    "name", ["", "a b", "a+b", "a\n", "a\xa0b", "\x1b[2J", "a\x7f", "a\x9b", "a\u202e", "\udc80", "a" * 201]
)
def test_bad_names_rejected(name):
    for use in (check_name, SignerKey.generate):
        with pytest.raises(InputError, match="cannot name a key"):
            use(name)


def test_signatures_by_others_are_ignored_and_prove_nothing():
    post_quantum = f"— other.example {encode_base64(bytes(4700))}\n".encode()
    assert verify_note(sign_note(TEXT, NAMESAKE, KEY) + post_quantum * 16, KEY.verifier) == TEXT
    with pytest.raises(VerificationError, match="not signed by"):
        verify_note(NOTE, NAMESAKE.verifier)


def test_a_text_may_hold_blank_lines():
    assert verify_note(sign_note("one\n\ntwo\n\n", KEY), KEY.verifier) == "one\n\ntwo\n\n"


@pytest.mark.parametrize("text", ["", "no newline", "a\ttab\n"])
def test_a_text_that_no_note_can_hold_is_not_signed(text):
    with pytest.raises(InputError):
        sign_note(text, KEY)


BAD_NOTES = {
    "changed text": NOTE.replace(b"\n12\n", b"\n13\n"),
    "a false signature beside a true one": NOTE + KEY.verifier.line(bytes(64)).encode(),
    "no signature": TEXT.encode() + b"\n",
    "no last newline": NOTE[:-1],
    "a trailing blank line": NOTE + b"\n",
    "a stray line": NOTE + b"hello\n",
    "carriage returns": NOTE.replace(b"\n", b"\r\n"),
    "no padding": NOTE[:-2] + b"\n",
    "not UTF-8": b"\xff" + NOTE,
    "a signed control character": f"\a\n\n{KEY.verifier.line(KEY.sign(bytes([7, 10])))}".encode(),
    "too many signatures": sign_note(TEXT, *[KEY] * 101),
    "too long": sign_note("a" * MAX_NOTE + "\n", KEY),
}


@pytest.mark.parametrize("fault", BAD_NOTES)
def test_bad_notes_rejected(fault):
    with pytest.raises(VerificationError):
        verify_note(BAD_NOTES[fault], KEY.verifier)


def test_checkpoints_round_trip_and_pass_over_extensions():
    checkpoint = Checkpoint("log.example/é", 12, bytes(32))
    assert checkpoint.text == TEXT
    assert Checkpoint.parse(TEXT) == Checkpoint.parse(TEXT + "extension\n") == checkpoint


@pytest.mark.parametrize(
    "text",
    [
        *(f"a\n{size}\n{ROOT}\n" for size in ("012", "-1", "+1", "1_0", " 1", "\u0661", 2**63, "9" * 5000)),
        *(f"a\n1\n{root}\n" for root in ("AAAA", ROOT[:-1], ROOT[:-2] + "B=", "é")),
        f"\n1\n{ROOT}\n",
        f"a\n1\n{ROOT}",
        f"a\n1\n{ROOT}\n\nextension\n",
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_bad_checkpoints_rejected(text):
    with pytest.raises(VerificationError):
        Checkpoint.parse(text)


def test_a_cosignature_has_the_specified_bytes():
    dash, name, encoded = cosign(WITNESS, TEXT, 1679315147).removesuffix("\n").split(" ")
    data = decode_base64(encoded)
    assert (dash, name) == ("—", "witness.example")
    assert data[:12] == WITNESS.verifier.id + bytes.fromhex("00000000641850cb")
    WITNESS.verifier.verify(b"cosignature/v1\ntime 1679315147\n" + TEXT.encode(), data[12:])


def test_a_cosignature_binds_its_key_time_and_checkpoint():
    key, line = WITNESS.verifier, cosign(WITNESS, TEXT, 1000)
    assert check_cosignature(line, TEXT, key) == check_cosignature(line[:-1], TEXT, key) == 1000
    assert check_cosignature(line, TEXT, SignerKey.generate(key.name, COSIGNATURE).verifier) is None
    back_dated = key.line((999).to_bytes(8) + key.signature_in(line)[8:])
    for false in [
        (line, TEXT + "extension\n", key),
        (back_dated, TEXT, key),
        (key.line(b"short"), TEXT, key),
        (line + line, TEXT, key),
        (cosign(WITNESS, TEXT, 0), TEXT, key),
        (cosign(WITNESS, TEXT, 2**63), TEXT, key),
        (cosign(KEY, TEXT, 1000), TEXT, KEY.verifier),
    ]:
        with pytest.raises(VerificationError):
            check_cosignature(*false)


def test_the_specifications_example_note():
    folder = shared("vectors/signed-note")
    key = VerifierKey.parse((folder / "example.vkey").read_text())
    assert verify_note((folder / "example.note").read_bytes(), key) == "This is an example message.\n"


def test_a_real_logs_cosigned_checkpoint_and_proof():
    folder = shared("vectors/signed-note")
    key = VerifierKey.parse((folder / "rekor-staging.vkey").read_text())
    head, note = (folder / "rekor-staging.tlog-proof").read_bytes().split(b"\n\n", 1)
    checkpoint = Checkpoint.parse(verify_note(note, key))
    assert (checkpoint.size, len(split_note(note)[1])) == (736, 2)
    proof = [parse_hash(line) for line in head.decode().split("\n")[2:]]
    verify_inclusion(
        735, 736, leaf_hash((folder / "rekor-staging.leaf").read_bytes()), checkpoint.root, proof
    )


@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_canonical_json_vectors(name):
    given, expected = (
        shared(f"vectors/rfc8785/{side}/{name}.json").read_bytes() for side in ("input", "output")
    )
    assert rfc8785.dumps(json.loads(given)) == expected


def test_start_up_loads_no_heavy_module():
    script = (
        "import sys, registry.ledger.checkpoint, registry.ledger.tokens, registry.attest.client\n"
        "import registry.attest.pinned; registry.attest.pinned.pinned_roots(); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "cryptography.x509", "rfc3161_client", "http.client"} & set(loaded.split())
