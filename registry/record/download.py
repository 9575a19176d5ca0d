"""Fetching a published file. No host but the one in the address is ever contacted."""

import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from registry.errors import InputError, UnavailableError
from registry.record.archive import MAX_BYTES
from registry.release import VERSION

SILENCE, DEADLINE = 30, 600  # seconds without a byte, and for one whole file


class _SameHost(HTTPRedirectHandler):
    def redirect_request(self, request: Request, *rest: Any) -> Request | None:
        old, new = urlsplit(request.full_url), urlsplit(rest[-1])
        if new.netloc != old.netloc or new.scheme not in (old.scheme, "https"):
            message = f"{old.hostname} sends the request on to {rest[-1][:300]!r}."
            raise UnavailableError(
                message, "Give that address if you trust it, or download the record yourself."
            )
        return super().redirect_request(request, *rest)


def split_name(url: str) -> tuple[str, str]:
    """The address of the folder, and the last part of the path."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(f"{url[:200]!r} is not an address.", "Check it.") from None
    folder, _, name = parts.path.rpartition("/")
    return f"{parts.scheme}://{parts.netloc}{folder}/", name


def download(url: str) -> bytes | None:
    """None if the server says that there is no such file."""
    end, held = time.monotonic() + DEADLINE, bytearray()
    try:
        request = Request(url, headers={"User-Agent": f"prospective-registry/{VERSION}"})
        with build_opener(_SameHost).open(request, timeout=SILENCE) as answer:
            while chunk := answer.read1(1 << 20):
                held += chunk
                if len(held) + (answer.length or 0) > MAX_BYTES:
                    raise InputError(f"{url} is larger than {MAX_BYTES >> 20:,} MB, the limit for a record.")
                if time.monotonic() > end:
                    raise TimeoutError("it is too slow")
            if answer.length:
                raise ConnectionError("the connection broke")
    except HTTPError as error:
        error.close()
        if error.code in (404, 410):
            return None
        raise UnavailableError(f"{url} answered with the status {error.code}.", "Try again later.") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise UnavailableError(
            f"{url} cannot be fetched: {cause}.", "Check the address and the network."
        ) from None
    return bytes(held)
