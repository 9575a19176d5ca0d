"""Reading from a stranger's socket, for only so long and only so much."""

import io
import socket
import time
from typing import Any


class BoundedReader(io.RawIOBase):
    """Raises OSError once the deadline has passed or too much has come, however slowly the bytes drip."""

    def __init__(self, connection: socket.socket, seconds: float, size: int) -> None:
        self._connection = connection
        self._stream = connection.makefile("rb", buffering=0)
        self.allow(seconds, size)

    def allow(self, seconds: float, size: int) -> None:
        """Starts both allowances afresh."""
        self._deadline, self._left = time.monotonic() + seconds, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._connection.settimeout(seconds)
        count = self._stream.readinto(buffer) or 0
        self._left -= count
        if self._left < 0:
            raise ConnectionAbortedError(0, "it sent too much")
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()
