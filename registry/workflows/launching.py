"""Starts Python rules for the protocol, and keeps what went wrong with them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from registry.data.periods import Frequency
from registry.protocol.sealed_method import CODE, Method
from registry.scoring.callers import RunCode

if TYPE_CHECKING:
    from registry.runner import Failure, Runner


class Launches:
    def __init__(self, *, strict: bool = False) -> None:
        """With `strict`, code that never works is an InputError, not a run of missed calls."""
        self._strict = strict
        self._runners: list[Runner] = []

    def __call__(self, method: Method, columns: Sequence[str], frequency: Frequency, panel: bool) -> RunCode:
        from registry.runner import Runner

        name, limit = method.methodology.code or "", method.methodology.time_limit
        runner = Runner(
            method.blobs[CODE],
            name,
            frequency,
            columns,
            panel,
            limit,
            self._strict,
            attachments=method.attachments,
        )
        self._runners.append(runner)
        return runner

    @property
    def failures(self) -> list["Failure"]:
        return [failure for runner in self._runners for failure in runner.failures]


def packages_of(method: Method) -> dict[str, str]:
    """The versions that a method's code would run under here."""
    if CODE not in method.blobs:
        return {}
    from registry.runner import package_versions

    return package_versions(method.blobs[CODE], method.attachments)
