"""The process in which a Python rule runs. It is started as a script, and imports nothing of the registry's.

The first request brings the rule's bytes. Each later one brings any new rows and one setting, and is answered
with `{"call": ...}` or `{"error": ...}`.
"""

import gc
import importlib
import json
import math
import os
import random
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from numbers import Real
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

MODULE = "frozen_rule"
DIRECTIONS = {"up": 1.0, "down": -1.0}


class RuleError(Exception):
    """The rule did not raise, but broke its side of the bargain."""


class History:
    """The rows received so far."""

    def __init__(self, frequency: str, columns: list[str], panel_form: bool) -> None:
        self.frequency, self.columns, self.panel_form = frequency, columns, panel_form
        self.names: list[str] = []
        self.rows = bytearray()

    def frame(self) -> pd.DataFrame:
        """A new frame that shares no memory with the rows."""
        table = np.frombuffer(self.rows).reshape(-1, 2 + len(self.columns))
        ordinals, values = table[:, 0].astype(np.int64), table[:, 2:].copy(order="F")
        index: pd.Index[Any]
        if self.panel_form:
            starts = np.diff(ordinals, prepend=ordinals[:1] - 1) > 0
            series = pd.Index(sorted(self.names), dtype=str)
            codes = series.get_indexer(pd.Index(self.names, dtype=str))[table[:, 1].astype(np.int64)]
            levels: Any = [self._periods(ordinals[starts]), series]
            places: Any = [np.cumsum(starts) - 1, codes]
            index = pd.MultiIndex(levels, places, names=["period", "series"], verify_integrity=False)
        elif self.frequency == "D":  # a day without a row is no gap
            index = self._periods(ordinals)
        else:
            index = self._periods(np.arange(ordinals[0], ordinals[-1] + 1))
            known, values = values, np.full((len(index), len(self.columns)), np.nan, order="F")
            values[ordinals - ordinals[0]] = known
        return pd.DataFrame(values, index, self.columns, copy=False)

    def _periods(self, ordinals: Any) -> "pd.Index[Any]":
        return pd.PeriodIndex(pd.arrays.PeriodArray(ordinals, pd.PeriodDtype(self.frequency)), name="period")


class Rule:
    """The frozen bytes, and the `call` that they define."""

    call: Callable[..., object]

    def __init__(self, source: bytes, name: str, path: str) -> None:
        self.source, self.name = source, name
        self.folder, self.path = os.getcwd(), os.path.abspath(path)
        sys.path[:0] = [os.path.dirname(self.path), self.folder]
        sys.argv = [self.path]

    def load(self) -> None:
        """Runs the module afresh, and with it any attached module that it imports."""
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and str(vars(module).get("__file__")).startswith(self.folder):
                del sys.modules[name]
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__ = self.path
        seed(0)
        exec(compile(self.source, self.path, "exec", dont_inherit=True, optimize=0), vars(module))
        if not callable(getattr(module, "call", None)):
            raise RuleError("does not define a function `call`")
        self.call = module.call

    def answer(self, work: Callable[[], object]) -> bytes:
        """The reply that gives the work's result, or the rule's exception and line."""
        try:
            reply = {"call": work()}
        except RuleError as error:
            reply = {"error": f"{self.name} {error}"}
        except BaseException as error:
            place, cause = self.name, f"{type(error).__name__}: {error}".removesuffix(": ")
            for frame, line in traceback.walk_tb(error.__traceback__):
                if (file := frame.f_code.co_filename).startswith(self.folder):
                    shown = self.name if file == self.path else os.path.relpath(file, self.folder)
                    place = f"{shown}, line {line}"
            reply = {"error": f"{place}: {cause}"}
        return json.dumps(reply).encode() + b"\n"


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number)


def as_number(value: object) -> float | None:
    if isinstance(value, np.ndarray | pd.Series) and value.size == 1:  # what `predict` gives for one row
        value = value.item()
    if value is None or value is pd.NA:
        return None
    if isinstance(value, str) and value.lower() in DIRECTIONS:
        return DIRECTIONS[value.lower()]
    if not isinstance(value, Real | Decimal | np.bool_):
        raise RuleError(
            f'returned {describe(value)} where a number, True, False, "up", "down" or None belongs'
        )
    return None if math.isnan(number := float(value)) else number


def as_numbers(value: object) -> dict[str, float | None] | None:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, pd.Series | Mapping):
        raise RuleError(f"returned {describe(value)}; a call on a panel is a Series or dict by series name")
    numbers = {}
    for name, each in value.items():
        if not isinstance(name, str) or name in numbers:
            raise RuleError(f"returned the label {name!r}; each label must be a series name, given once")
        numbers[name] = as_number(each)
    return numbers


def describe(value: object) -> str:
    return repr(value[:40]) if isinstance(value, str) else f"a value of type {type(value).__name__}"


def expire_after(seconds: float) -> None:
    """Ends this process after a while, or never if 0, in case the parent was killed before it could."""
    if hasattr(signal, "alarm"):
        signal.alarm(min(math.ceil(2 * seconds), 2**30))


def forked(rule: Rule, work: Callable[[], object], seconds: float) -> bytes:
    """The answer from a copy of this process, which takes whatever the call changed with it."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            expire_after(seconds)
            with open(writing, "wb") as pipe:
                pipe.write(rule.answer(work))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        reply = pipe.readline()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    how = f"signal {-code}" if code < 0 else f"exit code {code}"
    ended = json.dumps({"error": f"{rule.name} ended its process with {how}"}).encode() + b"\n"
    return reply if reply.endswith(b"\n") else ended


def serve(requests: Iterator[tuple[dict[str, Any], bytes]]) -> Iterator[bytes]:
    start, source = next(requests)
    rule = Rule(source, start["name"], start["path"])
    history = History(start["frequency"], start["columns"], start["panel_form"])
    convert = as_numbers if history.panel_form else as_number
    expire_after(start["seconds"])
    loaded = rule.answer(rule.load)
    for module in start["imports"]:  # or an import inside `call` would be paid for at every call
        with suppress(BaseException):
            importlib.import_module(module)
    expire_after(0)
    gc.freeze()  # a collection in a forked copy would otherwise copy every page
    yield loaded

    def call(frame: pd.DataFrame, request: dict[str, Any], reload: bool) -> object:
        if reload:
            rule.load()
        seed(request["seed"])
        return convert(rule.call(frame, **request["setting"]))

    for request, rows in requests:
        history.names += request["names"]
        history.rows += rows
        forks = hasattr(os, "fork")
        work = partial(call, history.frame(), request, reload=not forks)
        yield forked(rule, work, start["seconds"]) if forks else rule.answer(work)


def receive(stream: BinaryIO) -> Iterator[tuple[dict[str, Any], bytes]]:
    while line := stream.readline():
        request = json.loads(line)
        yield request, stream.read(request["bytes"])


def main() -> None:
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # From here on the rule's own reads and prints, at whatever level, meet the null device.
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
        for reply in serve(receive(requests)):
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    main()
