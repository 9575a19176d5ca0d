"""Preregister a rule, append observations, and publish a track record that a stranger can recompute.

The names in `__all__` are the public API; all else may change. Each is imported on first use, so that
starting a command costs no more than that command needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from registry.errors import InputError, RefusedError, RegistryError, UnavailableError, VerificationError
from registry.release import VERSION as __version__

if TYPE_CHECKING:
    from registry.export.csv_text import write_csv
    from registry.ingest.options import ReadOptions
    from registry.protocol.checks import figure
    from registry.scoring.splits import LeaveOneOut, PurgedKFold, SingleSplit, WalkForward
    from registry.workflows.api import Registry, verify, witness_key, witness_server
    from registry.workflows.demo import demo
    from registry.workflows.observer import Observer, RegistryWarning
    from registry.workflows.results import Report

_HOMES = {
    "export.csv_text": ("write_csv",),
    "ingest.options": ("ReadOptions",),
    "protocol.checks": ("figure",),
    "scoring.splits": ("LeaveOneOut", "PurgedKFold", "SingleSplit", "WalkForward"),
    "workflows.api": ("Registry", "verify", "witness_key", "witness_server"),
    "workflows.demo": ("demo",),
    "workflows.observer": ("Observer", "RegistryWarning"),
    "workflows.results": ("Report",),
}

__all__ = [
    "InputError",
    "LeaveOneOut",
    "Observer",
    "PurgedKFold",
    "ReadOptions",
    "RefusedError",
    "Registry",
    "RegistryError",
    "RegistryWarning",
    "Report",
    "SingleSplit",
    "UnavailableError",
    "VerificationError",
    "WalkForward",
    "__version__",
    "demo",
    "figure",
    "verify",
    "witness_key",
    "witness_server",
    "write_csv",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"registry.{module}"), name)
    raise AttributeError(f"module 'registry' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
