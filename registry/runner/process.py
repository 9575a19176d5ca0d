"""The parent's end of a rule's process: start it, ask it within a time limit, and kill it.

A request is one line of JSON and then any bytes that it announces. A reply is one line of JSON.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, cast

MAX_REPLY_BYTES = 64_000_000
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class StoppedError(Exception):
    """The process ended, or answered with something that is no reply."""


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith("REGISTRY_")}
    # Thread pools do not survive a fork, and their size changes the order in which sums are taken.
    return kept | dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


class Process:
    """Runs `child.py` in a folder, as the leader of a process group of its own."""

    def __init__(self, folder: Path) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=_environment(),
            start_new_session=True,
        )
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._exchange, daemon=True).start()

    def ask(self, request: Mapping[str, Any], payload: bytes, seconds: float) -> dict[str, Any]:
        """Returns the reply. After TimeoutError or StoppedError, the process can only be killed."""
        self._requests.put(json.dumps({**request, "bytes": len(payload)}).encode() + b"\n" + payload)
        try:
            reply = json.loads(self._replies.get(timeout=seconds))
        except Empty:
            raise TimeoutError from None
        except (ValueError, RecursionError):
            raise StoppedError from None
        if not isinstance(reply, dict):
            raise StoppedError
        return reply

    def kill(self) -> None:
        """Ends the process, and those that it started."""
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._requests.put(b"")

    def _exchange(self) -> None:
        """Does all the reading and writing, either of which a rule could make wait for ever."""
        requests, replies = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        with suppress(OSError), replies, requests:
            while request := self._requests.get():
                requests.write(request)
                requests.flush()
                self._replies.put(replies.readline(MAX_REPLY_BYTES))
        self._replies.put(b"")
