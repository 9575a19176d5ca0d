import http.client
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest

from registry.attest import witness_http
from registry.attest.client import Witness, ask
from registry.attest.witness import add_checkpoint, witness_key, witness_server
from registry.errors import InputError, UnavailableError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.cosignature import check_cosignature
from registry.ledger.merkle import Tree
from registry.ledger.note import COSIGNATURE, SignerKey, VerifierKey, encode_base64, sign_note

KEY, ROTATED = SignerKey.generate("log.example"), SignerKey.generate("log.example")
NEIGHBOUR = SignerKey.generate("neighbour.example")
ALLOWED = [str(key.verifier) for key in (KEY, ROTATED, NEIGHBOUR)]
LEAVES = [bytes([number]) for number in range(20)]
TREE, FORK = Tree(LEAVES), Tree([*LEAVES[:3], b"fork", *LEAVES[4:]])
HASH_LINE = encode_base64(bytes(32)).encode() + b"\n"


def note(size, tree=TREE, key=KEY):
    return sign_note(Checkpoint(key.name, size, tree.root(size)).text, key)


def body(old, size, tree=TREE, key=KEY):
    proof = "".join(encode_base64(each) + "\n" for each in tree.consistency_proof(old, size))
    return f"old {old}\n{proof}\n".encode() + note(size, tree, key)


@contextmanager
def serving(home):
    server = witness_server(home, ALLOWED, 0)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path) as running:
        yield running


def post(server, data, path="/add-checkpoint"):
    with closing(http.client.HTTPConnection(*server.server_address, timeout=30)) as connection:
        connection.request("POST", path, data)
        answer = connection.getresponse()
        return answer.status, answer.read().decode(), answer.getheader("Content-Type")


def connect(server):
    return socket.create_connection(server.server_address, timeout=30)


def test_the_key_is_made_once_privately_and_is_unique(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        (key,) = set(pool.map(witness_key, [tmp_path / "new ?#% home"] * 16))
    assert [each.stat().st_mode & 0o777 for each in (tmp_path / "new ?#% home").iterdir()] == [0o600]
    assert VerifierKey.parse(key).kind == COSIGNATURE
    assert VerifierKey.parse(key).name != VerifierKey.parse(witness_key(tmp_path)).name


def test_a_growing_log_is_cosigned_at_the_witnesss_time(server, tmp_path, monkeypatch):
    key = VerifierKey.parse(witness_key(tmp_path))
    monkeypatch.setattr(time, "time", lambda: 1_700_000_000.5)
    for old, size in [(0, 0), (0, 1), (1, 5), (5, 5), (5, 8), (8, 20)]:
        status, line, _ = post(server, body(old, size))
        assert status == 200 and line.endswith("\n")
        assert check_cosignature(line, Checkpoint(KEY.name, size, TREE.root(size)).text, key) == 1_700_000_000


def test_extension_lines_are_cosigned_and_strangers_signatures_ignored(server, tmp_path):
    text = Checkpoint(KEY.name, 5, TREE.root(5)).text + "extension\n"
    _, line, _ = post(server, b"old 0\n\n" + sign_note(text, SignerKey.generate(KEY.name), KEY))
    assert check_cosignature(line, text, VerifierKey.parse(witness_key(tmp_path)))


REFUSALS = {
    "an unknown log": (404, body(0, 9, key=SignerKey.generate("stranger.example"))),
    "an unknown key": (403, body(5, 9, key=SignerKey.generate(KEY.name))),
    "another log's key": (
        403,
        b"old 5\n\n" + sign_note(Checkpoint(KEY.name, 5, TREE.root(5)).text, NEIGHBOUR),
    ),
    "a false signature": (403, body(5, 9).replace(b"\n9\n", b"\n8\n")),
    "a rollback": (400, b"old 5\n\n" + note(4)),
    "a rollback from the start": (409, body(0, 4)),
    "a stale old size": (409, body(4, 9)),
    "an old size never seen": (409, body(6, 9)),
    "a fork of the same size": (409, body(5, 5, FORK)),
    "a longer fork": (422, body(5, 9, FORK)),
    "a fork under the other key": (422, body(5, 9, FORK, ROTATED)),
    "no proof": (422, b"old 5\n\n" + note(9)),
    "a proof of nothing": (422, b"old 5\n" + HASH_LINE + b"\n" + note(5)),
    "a proof from zero": (422, b"old 0\n" + HASH_LINE + b"\n" + note(5, key=NEIGHBOUR)),
    "64 proof lines": (400, b"old 5\n" + HASH_LINE * 64 + b"\n" + note(9)),
    "a short hash": (400, b"old 5\nAAAA\n\n" + note(9)),
    "a leading zero": (400, body(5, 9).replace(b"old 5", b"old 05")),
    "no checkpoint": (400, b"old 5\n\n" + sign_note("hello\n", KEY)),
    "nothing": (400, b""),
    "nonsense": (400, bytes(range(256))),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_refusal_has_the_specified_status_and_changes_nothing(server, fault):
    status, data = REFUSALS[fault]
    post(server, body(0, 5))
    answer = post(server, data)
    assert answer[0] == status
    assert status != 409 or answer[1:] == ("5\n", "text/x.tlog.size")
    assert post(server, body(5, 9))[0] == 200


def test_keys_of_one_name_share_a_history_and_other_logs_do_not(server):
    requests = [body(0, 5), body(0, 9, key=ROTATED), body(5, 9, key=ROTATED), body(0, 7, FORK, NEIGHBOUR)]
    assert [post(server, each)[0] for each in requests] == [200, 409, 200, 200]


def test_what_was_cosigned_survives_a_kill(tmp_path):
    script = (
        "import pathlib, sys; from registry.attest.witness import witness_server\n"
        "server = witness_server(pathlib.Path(sys.argv[1]), sys.argv[2:], 0)\n"
        "print(server.url, flush=True); server.serve_forever()"
    )
    key = VerifierKey.parse(witness_key(tmp_path))
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path, *ALLOWED], stdout=subprocess.PIPE
    ) as child:
        try:
            url = child.stdout.readline().decode().strip()
            assert ask(note(5), TREE, [], [], [Witness(url, key, 0)]).cosignatures
        finally:
            child.kill()
    with serving(tmp_path) as server:
        assert [post(server, each)[0] for each in (body(0, 9, FORK), body(5, 9, FORK))] == [409, 422]
        assert ask(note(9), TREE, [], [], [Witness(server.url, key, 5)]).cosignatures


def test_of_racing_histories_one_is_cosigned_even_across_servers(tmp_path):
    with serving(tmp_path) as one, serving(tmp_path) as two, ThreadPoolExecutor(16) as pool:
        post(one, body(0, 3))
        forks = [body(3, 4 + each, Tree([*LEAVES[:3], *[bytes([each])] * 17])) for each in range(16)]
        statuses = [answer[0] for answer in pool.map(post, [one, two] * 8, forks)]
        assert sorted(statuses) == [200] + [409] * 15
        assert post(two, body(0, 20))[1] == f"{4 + statuses.index(200)}\n"


def test_a_witness_that_loses_its_memory_loses_its_key(tmp_path):
    key = witness_key(tmp_path)
    (tmp_path / "witness.db").unlink()
    assert add_checkpoint(tmp_path, [KEY.verifier], body(0, 5)).status == 500
    assert witness_key(tmp_path) != key


def test_the_client_catches_up_and_explains_refusals(server, tmp_path):
    def cosigned(size, known, tree=TREE, key=KEY):
        witness = Witness(server.url, VerifierKey.parse(witness_key(tmp_path)), known)
        answers = ask(note(size, tree, key), tree, [], [], [witness])
        return "yes" if answers.cosignatures else answers.warnings[0]

    assert [cosigned(*each) for each in [(5, 0), (7, 0), (8, 2), (9, 15), (9, 9)]] == ["yes"] * 5
    assert "has cosigned 9 entries" in cosigned(6, 5)
    assert "another history" in cosigned(9, 0, FORK)
    assert "another history" in cosigned(12, 9, FORK)
    assert "allow the current one" in cosigned(12, 9, key=SignerKey.generate(KEY.name))


def test_a_connection_is_kept_alive(server):
    with connect(server) as connection, connection.makefile("rb") as answers:
        for data in (body(0, 5), body(5, 9)):
            connection.sendall(
                b"POST /add-checkpoint HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(data) + data
            )
            assert answers.readline().split()[1] == b"200"
            answers.read(int(http.client.parse_headers(answers)["Content-Length"]))


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("POST /add-checkpoint HTTP/1.1\r\nContent-Length: 99999999", b"413"),
        ("POST /add-checkpoint HTTP/1.1\r\nContent-Length: -1", b"411"),
        ("POST /add-checkpoint HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2", b"411"),
        ("POST /add-checkpoint HTTP/1.1\r\nTransfer-Encoding: chunked", b"411"),
        ("POST /other HTTP/1.1\r\nContent-Length: 0", b"404"),
        ("GET /add-checkpoint HTTP/1.1", b"405"),
    ],
)
def test_bad_http_is_refused_before_any_body_is_read(server, head, status):
    with connect(server) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(100).split()[1] == status


def test_a_dripping_caller_is_dropped_quietly(server, monkeypatch, capfd):
    monkeypatch.setattr(witness_http, "REQUEST_SECONDS", 0.2)
    with connect(server) as connection, pytest.raises(ConnectionError):
        for _ in range(1000):
            connection.sendall(b"P")
            time.sleep(0.02)
    assert not capfd.readouterr().err


def test_callers_past_the_limit_are_turned_away_until_one_leaves(server, monkeypatch):
    monkeypatch.setattr(witness_http, "MAX_CONNECTIONS", 3)
    with ExitStack() as stack:
        first, _, _, extra = (stack.enter_context(connect(server)) for _ in range(4))
        assert extra.recv(1) == b""
        first.shutdown(socket.SHUT_WR)
        assert first.recv(1) == b""
        assert post(server, body(0, 5))[0] == 200


def test_bad_settings_give_clear_errors(server, tmp_path):
    for allowed, port in [([], 0), (["nonsense"], 0), ([witness_key(tmp_path)], 0), (ALLOWED, 70_000)]:
        with pytest.raises(InputError):
            witness_server(tmp_path, allowed, port)
    with pytest.raises(UnavailableError, match="cannot listen"):
        witness_server(tmp_path, ALLOWED, server.server_address[1])
    (tmp_path / "witness.db").write_bytes(b"damaged" * 100)
    with pytest.raises(UnavailableError, match="cannot use"):
        witness_key(tmp_path)
