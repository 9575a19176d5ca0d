"""A record fetched from a server of our own."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from registry import InputError, UnavailableError, VerificationError


@pytest.fixture
def server(offline):
    """Serves the site under /alice/. `answers` overrides a path with a status, headers and a body."""
    site = offline.evaluated().published().site

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.asked.append(self.path)
            file = site / self.path.removeprefix("/alice/").replace("/", "_")
            usual = (200, {}, file.read_bytes()) if file.is_file() else (404, {}, b"")
            status, headers, body = running.answers.get(self.path, usual)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.answers, running.asked, running.url = {}, [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_folder_page_and_zip_addresses_all_verify(offline, server):
    for path in ("/alice", "/alice/", "/alice/index.html", "/alice/record.zip"):
        server.asked.clear()
        assert offline.verified(server.url + path, since=f"{server.url}/alice/record.zip")["ok"]
        assert ("/alice/index.html" in server.asked) == (not path.endswith(".zip"))


def test_page_that_the_server_changed_fails(offline, server):
    server.answers["/alice/index.html"] = 200, {}, b"<p>36 of 36</p>"
    with pytest.raises(VerificationError, match="not the file that was signed"):
        offline.verified(f"{server.url}/alice/")


def test_redirect_is_followed_on_the_same_host_only(offline, server):
    server.answers["/near.zip"] = 302, {"Location": "/alice/record.zip"}, b""
    server.answers["/far.zip"] = (
        302,
        {"Location": f"http://localhost:{server.server_port}/alice/record.zip"},
        b"",
    )
    assert offline.verified(f"{server.url}/near.zip")["ok"]
    with pytest.raises(UnavailableError, match="sends the request on"):
        offline.verified(f"{server.url}/far.zip")
    assert server.asked[-1] == "/far.zip"


def test_absent_broken_and_endless_answers_are_not_called_false(offline, server):
    for answer, error, words in [
        ((404, {}, b""), UnavailableError, "There is no record"),
        ((503, {}, b""), UnavailableError, "status 503"),
        ((200, {"Content-Length": 5000}, b"PK"), UnavailableError, "cannot be fetched"),
        ((200, {"Content-Length": 2**40}, b"PK"), InputError, "larger than"),
    ]:
        server.answers["/alice/record.zip"] = answer
        with pytest.raises(error, match=words):
            offline.verified(f"{server.url}/alice/")
