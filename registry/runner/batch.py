"""Asks a Python rule for its calls, row by row.

The rule runs in another process that has been handed no row after the one asked for, and every call starts
from the module as it stood once imported. So a call is the same alone or in any batch. This keeps honest code
honest; it is no sandbox, and the code can do whatever its user can.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.data.periods import Frequency, format_period
from registry.errors import InputError, UnavailableError
from registry.runner.feed import PANDAS_PERIODS, Feed
from registry.runner.folder import Folder, check_attachments, stays_inside
from registry.runner.process import Process, StoppedError
from registry.runner.source import imported_modules

IMPORT_SECONDS = 60.0  # the least that is allowed for starting Python and importing the rule
MAX_TIME_OUTS = 3
MAX_MESSAGE = 500


@dataclass(frozen=True)
class Failure:
    """Why there is no call from the history that ends at `period`. The message may quote data or code."""

    period: int
    message: str


class _CallError(Exception):
    """One call failed."""


class _ImportError(Exception):
    """The module cannot be loaded, so every call would fail."""


class Runner:
    """A frozen Python rule. Raises InputError for an attachment whose name would leave the working folder."""

    def __init__(
        self,
        source: bytes,
        name: str,
        frequency: Frequency,
        columns: Sequence[str],
        panel_form: bool,
        time_limit: float,
        strict: bool,
        *,
        attachments: Mapping[str, bytes] | None = None,
    ) -> None:
        self.source, self.name, self.attachments = source, name, dict(attachments or {})
        self.frequency: Frequency = frequency
        self.columns, self.panel_form = tuple(columns), panel_form
        self.time_limit, self.strict = time_limit, strict
        self.failures: list[Failure] = []
        self._has_called = False
        check_attachments(self.attachments)

    def __call__(self, panel: Panel, rows: Ints, settings: Sequence[Mapping[str, Any]]) -> Floats:
        """The calls, by setting, row and series. No call is NaN; so is a failed one, which joins `failures`.

        If strict, raises InputError when the module cannot be loaded, or when a call has failed and none has
        yet given a value. Raises UnavailableError if no process can be started.
        """
        calls = np.full((len(settings), len(rows), len(panel.series)), np.nan)
        time_outs, given_up = 0, None
        with _Session(self, panel) as session:
            for index in np.argsort(rows, kind="stable"):
                row = int(rows[index])
                for number, setting in enumerate(settings):
                    message = given_up
                    try:
                        if given_up is None:
                            calls[number, index] = session.call(row, setting)
                    except _CallError as error:
                        message = str(error)
                    except TimeoutError:
                        message = f"{self.name} gave no call within {self.time_limit:g} s"
                        if (time_outs := time_outs + 1) == MAX_TIME_OUTS:
                            given_up = f"{self.name} was not run, having timed out {MAX_TIME_OUTS} times"
                    except _ImportError as error:
                        if self.strict:
                            raise InputError(f"{error}.", "Mend the file and try again.") from None
                        message = given_up = str(error)
                    if message is not None:
                        self.failures.append(Failure(int(panel.periods[row]), message))
        self._has_called |= not np.isnan(calls).all()
        if self.strict and self.failures and not self._has_called:
            # Early calls often fail only for want of history, so the last that ran says the most.
            last = next(failure for failure in reversed(self.failures) if failure.message != given_up)
            raise InputError(
                f"The rule made no call. At {format_period(last.period, self.frequency)}: {last.message}.",
                "Mend the file and try again.",
            )
        return calls


class _Session(ExitStack):
    """The process that serves one batch. It is started when needed, and again after it was spoilt."""

    def __init__(self, rule: Runner, panel: Panel) -> None:
        super().__init__()
        self._rule, self._panel = rule, panel
        self._running: tuple[Process, Folder, Feed] | None = None

    def call(self, row: int, setting: Mapping[str, Any]) -> Floats:
        process, folder, feed = self._running = self._running or self._start()
        request, payload = feed.through(row)
        plain = {name: x.item() if isinstance(x, np.generic) else x for name, x in setting.items()}
        request |= {"setting": plain, "seed": int(self._panel.periods[row]) % 2**32}
        reusable = False
        try:
            reply = process.ask(request, payload, self._rule.time_limit)
            reusable = folder.tidy()
        except StoppedError:
            raise _CallError(f"{self._rule.name} ended its process") from None
        finally:
            if not reusable:
                self._running = None
                self.close()
        if "error" in reply:
            raise _CallError(_one_line(reply["error"]))
        return self._read(reply.get("call"), feed.places)

    def _start(self) -> tuple[Process, Folder, Feed]:
        rule = self._rule
        try:
            folder = Folder(rule.attachments)
            self.callback(folder.remove)
            process = Process(folder.path)
            self.callback(process.kill)
        except OSError as error:
            raise UnavailableError(f"Cannot start a process for {rule.name}: {error.strerror}.") from error
        seconds = max(rule.time_limit, IMPORT_SECONDS)
        request = {
            "name": rule.name,
            "path": rule.name if stays_inside(rule.name) else "rule.py",
            "imports": imported_modules(rule.source),
            "frequency": PANDAS_PERIODS[rule.frequency][0],
            "columns": rule.columns,
            "panel_form": rule.panel_form,
            "seconds": seconds,
        }
        try:
            reply = process.ask(request, rule.source, seconds)
        except TimeoutError:
            raise _ImportError(f"{rule.name} did not finish importing within {seconds:g} s") from None
        except StoppedError:
            raise _ImportError(f"{rule.name} ended its process while it was imported") from None
        if "error" in reply:
            raise _ImportError(_one_line(reply["error"]))
        folder.mark()
        return process, folder, Feed(self._panel, rule.frequency, rule.columns, rule.panel_form)

    def _read(self, call: object, places: Mapping[str, int]) -> Floats:
        """A reply's numbers, by series. Only names in the history count, whatever came later."""
        values = np.full(len(self._panel.series), np.nan)
        for name, value in call.items() if isinstance(call, dict) else [(None, call)]:
            if value is None:
                continue
            if not isinstance(value, float) or not math.isfinite(value):
                raise _CallError(_one_line(f"{self._rule.name} returned {value!r}, which is not finite"))
            if name is not None and name not in places:
                raise _CallError(_one_line(f"{self._rule.name} called {name!r}, which is not in the history"))
            values[0 if name is None else places[name]] = value
        return values


def _one_line(message: object) -> str:
    """The rule's own words, bounded and safe to print."""
    text = "".join(c if c.isprintable() else " " for c in str(message)[:MAX_MESSAGE])
    return " ".join(text.split()).rstrip(".")
