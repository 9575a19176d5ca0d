"""Every failure that the registry expects. Each names its cause and, where there is one, the next step."""

from typing import Any


class RegistryError(Exception):
    """The base of all expected failures."""

    def __init__(self, message: str, next_step: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.message} {self.next_step}" if self.next_step else self.message


class InputError(RegistryError):
    """Bad usage or input. Nothing was written."""


class UnavailableError(RegistryError):
    """A file, key, disk or server could not be used. Nothing was written."""


class VerificationError(RegistryError):
    """A log or record is damaged or false."""

    def __init__(
        self, message: str, next_step: str | None = None, findings: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message, next_step)
        self.findings = findings  # from `verify`: each check as far as it got


class RefusedError(RegistryError):
    """The protocol refused a request, and the refusal was logged."""

    def __init__(self, message: str, next_step: str | None = None, diff: list[str] | None = None) -> None:
        super().__init__(message, next_step)
        self.diff = diff or []  # for an edit: the lines that differ from the frozen ones
