"""Seeded damage to notes, checkpoints, keys and tokens: it is rejected with our error, or changes nothing."""

import random

import pytest

from registry.errors import InputError, VerificationError
from registry.ledger.chains import chain_of
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.cosignature import check_cosignature, cosign
from registry.ledger.note import COSIGNATURE, ED25519, SignerKey, sign_note, verify_note
from registry.ledger.tokens import check_token
from support.authority import Authority

KEY = SignerKey("log.example", ED25519, bytes(range(32)))
WITNESS = SignerKey("witness.example", COSIGNATURE, bytes(range(1, 33)))
TEXT = Checkpoint("log.example", 1234, bytes(range(32))).text
PIECES = [b"", b"\n", b"\n\n", b" ", b"+", b"=", b"\0", b"\x80", b"\xff", b"0", "— ".encode(), b"9" * 30]


def damaged(data, count):
    chance = random.Random(6962)
    for _ in range(count):
        result = bytearray(data)
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            at, other = chance.randrange(len(result)), chance.randrange(len(data))
            if chance.random() < 0.7:
                result[at] ^= chance.choice([1 << chance.randrange(8), chance.randrange(1, 256)])
            else:
                result[at : at + chance.randrange(4)] = chance.choice([*PIECES, data[other : other + 40]])
        yield bytes(result)


def outcome(parse, data, error=VerificationError):
    try:
        return parse(data)
    except error:
        return None


def texts(text, count):
    return (each.decode(errors="surrogateescape") for each in damaged(text.encode(), count))


def test_a_damaged_note_never_verifies_as_another_text():
    notes = damaged(sign_note(TEXT, KEY) + cosign(WITNESS, TEXT, 5).encode(), 4000)
    assert {outcome(lambda note: verify_note(note, KEY.verifier), each) for each in notes} == {None, TEXT}


def test_a_checkpoint_has_one_spelling():
    parsed = [(each, found) for each in texts(TEXT, 4000) if (found := outcome(Checkpoint.parse, each))]
    assert parsed
    assert all(text.startswith(found.text) for text, found in parsed)


def test_a_damaged_cosignature_never_gives_another_time():
    lines = texts(cosign(WITNESS, TEXT, 5), 3000)
    assert {
        outcome(lambda line: check_cosignature(line, TEXT, WITNESS.verifier), each) for each in lines
    } <= {None, 5}


@pytest.mark.parametrize(
    ("key", "written"), [(KEY, KEY.encode()), (KEY.verifier, str(KEY.verifier))], ids=["private", "public"]
)
def test_a_damaged_key_is_never_another_key(key, written):
    assert {outcome(type(key).parse, each, InputError) for each in texts(written, 3000)} <= {None, key}


def test_a_damaged_token_is_never_trusted_for_anything_else_whatever_was_checked_before(capfd):
    authority = Authority(1_700_000_000)
    response = authority.token(b"message")

    def check(data):
        return outcome(lambda each: check_token(each, b"message", [authority.root]), data)

    true = check(response)
    tokens = list(damaged(response, 2500))
    remembered = [check(each) for each in tokens]
    assert {each for each in remembered if each and each.root} <= {true}
    assert None in remembered and any(each and not each.root for each in remembered)
    for data, expected in zip(tokens, remembered, strict=True):
        chain_of.cache_clear()
        assert check(data) == expected
    assert not capfd.readouterr().err
