"""How a command talks to whoever started it."""

import warnings
from collections.abc import Mapping
from typing import Any


class RegistryWarning(UserWarning):
    """Something that the owner should know, though the command succeeded."""


class Observer:
    """The default asks nothing, issues Python warnings and shows no progress. Override what you need."""

    def confirm(self, action: str, preview: Mapping[str, Any]) -> bool:
        """Whether to go ahead with an `append`, `freeze`, `evaluate` or `call`, which cannot be undone."""
        return True

    def warn(self, message: str) -> None:
        warnings.warn(message, RegistryWarning, stacklevel=2)

    def progress(self, task: str, done: int, total: int) -> None:
        """Called now and then during long work."""
