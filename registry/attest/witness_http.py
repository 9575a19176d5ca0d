"""The witness's HTTP server. It bounds how many callers it holds, and how much and how long each may send."""

import io
import re
import socket
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from registry.attest.bounded import BoundedReader
from registry.ledger.note import MAX_NOTE

MAX_BODY = MAX_NOTE + 4096  # a note, and the longest proof
MAX_HEADERS = 16 * 1024
MAX_CONNECTIONS = 128
REQUEST_SECONDS = 10.0


class Reply(NamedTuple):
    status: int
    body: str
    content_type: str = "text/plain; charset=utf-8"


class WitnessServer(ThreadingTCPServer):
    """Bound once made. Run `serve_forever`; stop with `shutdown`, from another thread, and `server_close`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, host: str, port: int, add_checkpoint: Callable[[bytes], Reply]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.add_checkpoint = add_checkpoint
        self._callers: set[object] = set()
        super().__init__((host, port), _Handler)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._callers.add(request)
        return len(self._callers) <= MAX_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._callers.discard(request)
        super().shutdown_request(request)


class _Handler(BaseHTTPRequestHandler):
    server: WitnessServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        reader = BoundedReader(self.connection, 0, 0)
        self.rfile.close()
        self.rfile = io.BufferedReader(reader)
        self.close_connection = False
        with suppress(OSError):  # the caller left, or outstayed its allowance
            while not self.close_connection:
                reader.allow(REQUEST_SECONDS, MAX_HEADERS + MAX_BODY)
                self.handle_one_request()

    def do_POST(self) -> None:
        length = ",".join(self.headers.get_all("Content-Length", []))
        if "Transfer-Encoding" in self.headers or not re.fullmatch(r"[0-9]{1,18}", length):
            self._send(Reply(411, "The request needs one Content-Length.\n"), close=True)
        elif int(length) > MAX_BODY:
            self._send(Reply(413, f"The request is longer than {MAX_BODY} bytes.\n"), close=True)
        elif len(body := self.rfile.read(int(length))) < int(length):
            self.close_connection = True
        elif self.path != "/add-checkpoint":
            self._send(Reply(404, "This witness answers POST /add-checkpoint.\n"))
        else:
            self._send(self.server.add_checkpoint(body))

    def do_GET(self) -> None:
        status = 405 if self.path == "/add-checkpoint" else 404
        self._send(Reply(status, "This witness answers POST /add-checkpoint.\n"), close=True)

    def _send(self, reply: Reply, *, close: bool = False) -> None:
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body)))
        if reply.status == 405:
            self.send_header("Allow", "POST")
        if close:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def version_string(self) -> str:
        return "witness"

    def log_message(self, format: str, *args: Any) -> None:
        """Strangers' requests stay out of the keeper's terminal."""
