"""One POST to a server that is not trusted to be quick, brief or sane. Redirects are never followed."""

import io
import socket
import time
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.error import URLError
from urllib.request import AbstractHTTPHandler, OpenerDirector, ProxyHandler, Request, UnknownHandler

from registry.attest.bounded import BoundedReader
from registry.errors import UnavailableError
from registry.release import VERSION

MAX_ANSWER = 128 * 1024


class _Handler(AbstractHTTPHandler):
    """HTTP and HTTPS whose answers, headers included, end at the deadline."""

    def __init__(self, deadline: float) -> None:
        super().__init__()
        self._deadline = deadline

    def http_open(self, request: Request) -> HTTPResponse:
        deadline = self._deadline

        class Response(HTTPResponse):
            def __init__(self, connection: socket.socket, *rest: Any, **options: Any) -> None:
                super().__init__(connection, *rest, **options)
                self.fp.close()
                self.fp = io.BufferedReader(
                    BoundedReader(connection, deadline - time.monotonic(), MAX_ANSWER)
                )

        def connect(host: str, *_: Any, **options: Any) -> HTTPConnection:
            connection = (HTTPSConnection if request.type == "https" else HTTPConnection)(host, **options)
            connection.response_class = Response
            return connection

        return self.do_open(connect, request)

    https_open = http_open
    http_request = https_request = AbstractHTTPHandler.do_request_


def post(url: str, body: bytes, content_type: str, deadline: float) -> tuple[int, bytes]:
    """The status and body of the answer, by a `time.monotonic` deadline. Honours the user's proxy settings.

    Raises UnavailableError, whose message quotes neither the address nor the server.
    """
    opener = OpenerDirector()
    for handler in (ProxyHandler(), _Handler(deadline), UnknownHandler()):
        opener.add_handler(handler)
    request = Request(
        url, body, {"Content-Type": content_type, "User-Agent": f"prospective-registry/{VERSION}"}
    )
    try:
        with opener.open(request, timeout=max(deadline - time.monotonic(), 0.001)) as answer:
            return answer.status, answer.read(MAX_ANSWER)
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            raise UnavailableError("It did not answer in time.") from None
        reason = getattr(cause, "strerror", None)
        raise UnavailableError(f"The connection failed{f' ({reason})' if reason else ''}.") from None
    except (HTTPException, ValueError):
        raise UnavailableError("Its answer was not HTTP.") from None
