import json
import subprocess
from datetime import UTC, datetime

import pytest
import rfc3161_client
from cryptography.x509.oid import ExtendedKeyUsageOID as Purpose

from registry.attest.pinned import pinned_roots
from registry.errors import InputError, VerificationError
from registry.ledger.der import SEQUENCE, Response, children, encode, integer
from registry.ledger.tokens import MAX_TOKEN, Token, check_token, fingerprint, request, roots_from_pem
from support import shared
from support.authority import Authority, Identity, OpensslAuthority

MESSAGE = b"a checkpoint\n"
REAL = ["sigstore", "sigstage", "identrust", "digicert", "globalsign", "freetsa"]


def year(number):
    return datetime(number, 6, 1, tzinfo=UTC).timestamp()


@pytest.fixture
def authority():
    return Authority(year(2025))


def signing_as(authority, signer, *others):
    authority.signer, authority.carried = signer, [each.der for each in (signer, *others)]
    return authority


def root_of(authority, roots=None, time=None):
    return check_token(authority.token(MESSAGE, time), MESSAGE, roots or [authority.root]).root


def real(name):
    """A real authority's case, token, message and root."""
    folder = shared("vectors/rfc3161")
    (case,) = [
        each for each in json.loads((folder / "index.json").read_text()) if each["token"] == f"{name}.tsr"
    ]
    message = (folder / case["message"]).read_bytes() if case["message"] else b"test"
    return (
        case,
        (folder / case["token"]).read_bytes(),
        message,
        roots_from_pem((folder / case["root"]).read_bytes()),
    )


def test_a_token_gives_its_time_authority_and_root(authority):
    roots = [*pinned_roots(), authority.root]
    expected = Token(year(2025), 1.0, "Test authority", fingerprint(authority.root))
    assert check_token(authority.token(MESSAGE), MESSAGE, roots) == expected


def test_fractions_of_a_second_count(authority):
    authority.accuracy = encode(SEQUENCE, integer(2), encode(0x80, (500).to_bytes(2)))
    token = check_token(authority.token(MESSAGE, 1e9 + 0.75), MESSAGE, [])
    assert (token.time, token.accuracy, token.root) == (1e9 + 0.75, 2.5, None)


def test_a_token_that_embeds_its_own_root_earns_nothing(authority):
    authority.carried.append(authority.root)
    assert root_of(authority) == fingerprint(authority.root)
    assert root_of(authority, pinned_roots()) is None
    assert root_of(authority, [Authority().root]) is None  # a root of the same name


def test_a_self_signed_signer_earns_nothing_under_the_roots_name(authority):
    assert root_of(signing_as(authority, Identity("Test root", None, Purpose.TIME_STAMPING))) is None


def test_a_certificate_for_another_purpose_earns_nothing_even_beside_a_decoy(authority):
    signer = Identity("Web site", authority.issuer, Purpose.SERVER_AUTH, serial=7)
    decoy = Identity("Decoy", Identity("Test root"), Purpose.TIME_STAMPING, serial=7)
    for carried in ([signer], [signer, decoy], [decoy, signer]):
        authority.signer, authority.carried = signer, [each.der for each in carried]
        assert root_of(authority) is None


def test_a_certificate_that_is_no_ca_cannot_issue_a_signer(authority):
    link = Identity("Not a CA", authority.issuer, Purpose.TIME_STAMPING)
    assert root_of(signing_as(authority, Identity("Signer", link, Purpose.TIME_STAMPING), link)) is None


@pytest.mark.parametrize("brief", ["root", "link", "signer"])
def test_every_certificate_is_checked_at_the_tokens_time(authority, brief):
    years = {"root": (2000, 2100), "link": (2000, 2100), "signer": (2000, 2100), brief: (2010, 2012)}
    root = Identity("Root", years=years["root"])
    link = Identity("Link", root, years=years["link"])
    signing_as(authority, Identity("Signer", link, Purpose.TIME_STAMPING, years["signer"]), link)
    trusted = [
        root_of(authority, [root.der], year(each)) is not None for each in (2009, 2011, 2010, 2012, 2009)
    ]
    assert trusted == [False, True, True, False, False]


def test_a_signer_left_out_of_the_token_may_come_with_the_roots_but_is_no_root(authority):
    authority.carried = []
    assert root_of(authority) is None
    assert root_of(authority, [authority.signer.der]) is None
    assert root_of(authority, [authority.signer.der, authority.root]) == fingerprint(authority.root)


def test_a_chain_is_checked_once_and_every_signature_always(authority, monkeypatch):
    built, build = [], rfc3161_client.VerifierBuilder.build
    monkeypatch.setattr(rfc3161_client.VerifierBuilder, "build", lambda self: built.append(1) or build(self))
    assert all(root_of(authority, time=year(each)) for each in range(2020, 2030))
    assert len(built) == 1
    back_dated = authority.token(MESSAGE).replace(b"20250601", b"20150601")
    assert check_token(back_dated, MESSAGE, [authority.root]).root is None
    authority.signer.key = Identity("Forger").key
    assert root_of(authority) is None


def test_a_token_over_another_message_or_nonce_rejected(authority):
    response = authority.reply(request(MESSAGE, 2**63))
    assert check_token(response, MESSAGE, [authority.root], 2**63).root
    with pytest.raises(VerificationError, match="another message"):
        check_token(response, b"another", [])
    for other in (response, authority.token(MESSAGE)):
        with pytest.raises(VerificationError, match="another request"):
            check_token(other, MESSAGE, [authority.root], 5)


def test_refusals_and_nonsense_rejected(authority):
    token, refused = authority.token(MESSAGE), encode(SEQUENCE, integer(2))
    for response in [
        b"",
        b"<html>",
        token[:-1],
        token + b"\0\0",
        encode(SEQUENCE, refused),
        encode(SEQUENCE, refused, children(token)[1]),
    ]:
        with pytest.raises(VerificationError, match="grant"):
            check_token(response, MESSAGE, [authority.root])


def test_tokens_past_the_limits_rejected(authority):
    crowded = Response(authority.token(MESSAGE)).carrying([authority.signer.der] * 17)
    far_off = authority.token(MESSAGE, year(9999))
    authority.accuracy = encode(SEQUENCE, integer(10**12))
    for response, cause in [
        (bytes(MAX_TOKEN + 1), "longer than"),
        (far_off, "1970 and 2999"),
        (crowded, "16 certificates"),
        (authority.token(MESSAGE), "within a day"),
    ]:
        with pytest.raises(VerificationError, match=cause):
            check_token(response, MESSAGE, [authority.root])


def test_a_signers_name_cannot_drive_a_terminal(authority):
    signing_as(authority, Identity("a\x1b[2J\nb", authority.issuer, Purpose.TIME_STAMPING))
    assert check_token(authority.token(MESSAGE), MESSAGE, []).authority == "a?[2J?b"


def test_pem_files(authority):
    assert roots_from_pem(authority.signer.pem + authority.root_pem) == [authority.signer.der, authority.root]
    for pem in (b"", authority.root, authority.root_pem.replace(b"MII", b"AAA"), authority.signer.pem):
        with pytest.raises(InputError):
            roots_from_pem(pem)


def test_we_accept_openssls_tokens_and_it_accepts_the_test_authoritys(tmp_path):
    theirs, ours = OpensslAuthority(), Authority()
    for _ in range(2):
        token = check_token(theirs.reply(request(MESSAGE, 99)), MESSAGE, [theirs.root], 99)
        assert (token.accuracy, token.root) == (1.0, fingerprint(theirs.root))
    for name, content in {"data": MESSAGE, "token": ours.token(MESSAGE), "root": ours.root_pem}.items():
        (tmp_path / name).write_bytes(content)
    command = ["openssl", "ts", "-verify", "-data", "data", "-in", "token", "-CAfile", "root"]
    assert b"Verification: OK" in subprocess.run(command, cwd=tmp_path, capture_output=True).stdout


@pytest.mark.parametrize("name", REAL)
def test_real_tokens_verify_under_their_own_root_only(name):
    case, response, message, roots = real(name)
    for _ in range(2):
        token = check_token(response, message, [*pinned_roots(), *roots])
        assert token.root == case["root_sha256"]
        assert int(token.time) == datetime.fromisoformat(case["gen_time"]).timestamp()
    pinned = case["root_sha256"] if name in ("sigstore", "digicert") else None
    assert check_token(response, message, pinned_roots()).root == pinned


@pytest.mark.parametrize("name", REAL)
def test_real_tokens_earn_nothing_once_changed(name):
    case, response, message, roots = real(name)
    roots += pinned_roots()
    assert check_token(response, message, roots).root
    written = f"{datetime.fromisoformat(case['gen_time']):%Y%m%d%H%M}".encode()
    earlier = response.replace(written, str(int(written) - 1).encode(), 1)
    for changed in (earlier, response[:-1] + bytes([response[-1] ^ 1])):
        assert check_token(changed, message, roots).root is None


def test_the_pinned_certificates_are_the_announced_ones():
    assert [fingerprint(each) for each in pinned_roots()] == [
        "2aca8fea5d3ce48b01cc77076293c280e6c23ffe44034757ee7833ca9f45d633",
        "552f7bdcf1a7af9e6ce672017f4f12abf77240c78e761ac203d1d9d20ac89988",
        "85f927bc07ab62cac3b44356c10efc81b2c6883fda7ab9e6d870d9d13acd05b7",
    ]
