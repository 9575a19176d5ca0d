import hashlib
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from registry.attest.client import Witness, ask, check_url
from registry.attest.pinned import DEFAULT_AUTHORITIES
from registry.errors import InputError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.cosignature import cosign
from registry.ledger.merkle import Tree
from registry.ledger.note import COSIGNATURE, SignerKey, sign_note
from registry.ledger.tokens import check_token, fingerprint
from support.authority import Authority, Loopback, OpensslAuthority

TREE = Tree([b"a", b"b", b"c"])
TEXT = Checkpoint("log.example", 3, TREE.root()).text
NOTE = sign_note(TEXT, SignerKey.generate("log.example"))
WITNESS = SignerKey.generate("witness.example", COSIGNATURE)
OK = b"HTTP/1.1 200 OK\r\n"


def answering(status, body):
    return Loopback(lambda handler, _: handler.answer(status, body))


def endless(start, piece, pause):
    """A server that sends until the caller hangs up, and then sets `dropped`."""

    def serve(handler, _):
        with suppress(OSError):
            handler.wfile.write(start)
            while True:
                handler.wfile.write(piece)
                time.sleep(pause)
        server.dropped.set()

    server = Loopback(serve)
    server.dropped = threading.Event()
    return server


@pytest.mark.parametrize("kind", [Authority, OpensslAuthority])
def test_the_checkpoints_text_is_stamped(kind):
    with kind() as authority:
        answers = ask(NOTE, TREE, [authority.url], [authority.root], [])
    ((response, token),) = answers.tokens
    assert token == check_token(response, TEXT.encode(), [authority.root])
    assert (token.root, answers.warnings) == (fingerprint(authority.root), [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https_works_only_with_a_certificate_that_the_system_trusts(tmp_path, monkeypatch):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
    )
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    authority = Authority()
    authority.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with authority:
        assert "certificate verify failed" in ask(NOTE, TREE, [authority.url], [], []).warnings[0]
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        assert len(ask(NOTE, TREE, [authority.url], [], []).tokens) == 1


def test_an_untrusted_token_is_kept():
    with Authority(1e9) as authority:
        ((_, token),) = ask(NOTE, TREE, [authority.url], [], []).tokens
    assert (token.time, token.root) == (1e9, None)


def test_an_authority_sees_only_a_hash_and_a_fresh_nonce():
    seen = []
    with Loopback(
        lambda handler, body: (seen.append((handler.headers, body)), handler.answer(503, b""))
    ) as server:
        for _ in range(2):
            ask(NOTE, TREE, [server.url], [], [])
    (headers, first), (_, second) = seen
    assert headers["Content-Type"] == "application/timestamp-query"
    assert hashlib.sha256(TEXT.encode()).digest() in first
    assert b"log.example" not in first and first != second


def test_all_are_asked_side_by_side():
    authority, everyone = Authority(), threading.Barrier(3, timeout=5)

    def serve(handler, body):
        everyone.wait()
        handler.answer(
            200, cosign(WITNESS, TEXT, 7).encode() if body[:3] == b"old" else authority.reply(body)
        )

    with Loopback(serve) as server:
        answers = ask(NOTE, TREE, [server.url] * 2, [], [Witness(server.url, WITNESS.verifier, 0)])
    assert (len(answers.tokens), len(answers.cosignatures), answers.warnings) == (2, 1, [])


FAULTS = {
    "down": (lambda: answering(503, b"\x1b[2J"), "status 503"),
    "a web page": (lambda: answering(200, b"<html>"), "not a granted"),
    "a refusal": (lambda: answering(200, bytes.fromhex("30053003020102")), "not a granted"),
    "another message": (lambda: answering(200, Authority().token(b"other")), "another message"),
    "a replayed token": (lambda: answering(200, Authority().token(TEXT.encode())), "another request"),
    "not HTTP": (lambda: Loopback(lambda handler, _: handler.wfile.write(b"\x1b[2J\r\n")), "not HTTP"),
    "a hang-up": (lambda: Loopback(lambda *_: None), "connection failed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_authority_is_a_warning_and_the_other_still_counts(fault):
    make, cause = FAULTS[fault]
    with make() as bad, Authority() as good:
        answers = ask(NOTE, TREE, [bad.url + "secret?key=secret", good.url], [good.root], [])
    (warning,) = answers.warnings
    assert len(answers.tokens) == 1
    assert cause in warning and "127.0.0.1" in warning
    assert warning.isprintable() and "secret" not in warning


@pytest.mark.parametrize(
    ("start", "piece", "pause"),
    [
        (OK + b"Slow: ", b"a", 0.02),
        (OK + b"\r\n", b"a", 0.02),
        (OK + b"Content-Length: 999999999999\r\n\r\n", bytes(65536), 0),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n-1\r\n", bytes(65536), 0),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n", 0),
    ],
    ids=["dripping headers", "dripping body", "megabytes", "a negative chunk", "endless preliminaries"],
)
def test_an_endless_answer_is_cut_off(start, piece, pause):
    with endless(start, piece, pause) as server:
        answers = ask(NOTE, TREE, [server.url], [], [], timeout=0.3)
        assert server.dropped.wait(10)
    assert (answers.tokens, len(answers.warnings)) == ([], 1)


def test_a_silent_server_costs_no_other_answer():
    with socket.create_server(("127.0.0.1", 0)) as silent, Authority() as good:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        answers = ask(NOTE, TREE, [url, good.url], [], [Witness(url, WITNESS.verifier, 0)], timeout=1)
    assert len(answers.tokens) == 1
    assert ["in time" in warning for warning in answers.warnings] == [True, True]


def test_a_look_up_that_hangs_holds_up_neither_the_caller_nor_the_exit():
    script = f"""
import socket, threading
from registry.attest.client import ask
socket.getaddrinfo = lambda *_, **__: threading.Event().wait()
print(*ask({NOTE!r}, None, ["http://localhost:1"], [], [], timeout=0.3).warnings)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    assert "did not answer in time" in done.stdout


def test_a_closed_port_is_a_warning():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (warning,) = ask(NOTE, TREE, [f"http://127.0.0.1:{closed.getsockname()[1]}"], [], []).warnings
    assert "refused" in warning


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(status):
    with Authority() as target:
        head = f"HTTP/1.0 {status} Moved\r\nLocation: {target.url}\r\n\r\n".encode()
        with Loopback(lambda handler, _: handler.wfile.write(head)) as server:
            answers = ask(NOTE, TREE, [server.url], [], [])
    assert not answers.tokens and f"status {status}" in answers.warnings[0]


def test_the_users_proxy_is_used(monkeypatch):
    with Authority() as proxy, answering(503, b"") as direct:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.delenv("no_proxy")
        assert len(ask(NOTE, TREE, [direct.url], [], []).tokens) == 1


def test_only_plain_web_addresses_pass_and_none_is_quoted():
    for url in (*DEFAULT_AUTHORITIES, "http://[::1]:80/a?b=c", "HTTPS://localhost"):
        check_url(url)
    for url in [
        *("", "secret", "file:///secret", "ftp://localhost/secret", "http:///secret", "http://[1.2]/secret"),
        *("http://localhost:99999/secret", "http://localhost/a secret", "http://localhost/secret\n"),
        *("http://me:secret@localhost/", "http://localhost/#secret", "http://a..secret"),
    ]:
        with pytest.raises(InputError) as caught:
            check_url(url)
        assert "secret" not in str(caught.value).replace("keep secret", "")


def test_an_unusable_address_is_a_warning():
    answers = ask(NOTE, TREE, ["no address"], [], [Witness("nor this", WITNESS.verifier, 0)])
    assert ["unusable address" in warning for warning in answers.warnings] == [True, True]


def test_other_keys_in_a_witnesss_answer_are_passed_over():
    line = cosign(WITNESS, TEXT, 7)
    body = cosign(SignerKey.generate(WITNESS.name, COSIGNATURE), TEXT, 1) + line
    with answering(200, body.encode()) as server:
        answers = ask(NOTE, TREE, [], [], [Witness(server.url, WITNESS.verifier, 0)])
    assert answers.cosignatures == [(WITNESS.verifier, line, 7)]


@pytest.mark.parametrize(
    ("status", "body", "cause", "requests"),
    [
        (200, b"", "not signed by", 1),
        (200, b"\xff\x1b[2J\n", "not a signature line", 1),
        (200, cosign(WITNESS, TEXT + "other\n", 7).encode(), "is false", 1),
        (409, b"2\n", "another history", 2),
        (409, b"4\n", "has cosigned 4 entries", 1),
        (409, b"9" * 5000 + b"\n", "not the size", 1),
        (422, b"", "another history", 1),
        (500, b"", "status 500", 1),
    ],
    ids=["empty", "nonsense", "false", "conflict for ever", "ahead", "absurd size", "bad proof", "broken"],
)
def test_a_faulty_witness_is_a_warning(status, body, cause, requests):
    paths = []
    with Loopback(lambda handler, _: (paths.append(handler.path), handler.answer(status, body))) as server:
        answers = ask(NOTE, TREE, [], [], [Witness(server.url + "prefix/", WITNESS.verifier, 0)])
    (warning,) = answers.warnings
    assert not answers.cosignatures and cause in warning and warning.isprintable()
    assert paths == ["/prefix/add-checkpoint"] * requests
