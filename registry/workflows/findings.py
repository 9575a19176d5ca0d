"""What `verify` found: each check apart, as passed, failed or unconfirmed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from registry.errors import InputError, UnavailableError, VerificationError

CHECKS = ("signature", "log", "completeness", "time", "one_history", "replay", "results")
_RANK = ("passed", "unconfirmed", "failed")


class Findings:
    """A check that was never reached stays unconfirmed: checking nothing never passes."""

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {"key": None, "experiments_frozen": None, "reports": []}
        self._status: dict[str, str] = {}
        self._notes: dict[str, list[str]] = {name: [] for name in CHECKS}

    def _mark(self, check: str, status: str, note: str) -> None:
        self._status[check] = max(status, self._status.get(check, status), key=_RANK.index)
        self._notes.setdefault(check, []).append(note)

    def passed(self, check: str, note: str) -> None:
        self._mark(check, "passed", note)

    def unconfirmed(self, check: str, note: str) -> None:
        self._mark(check, "unconfirmed", note)

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        """Turns whatever is wrong with the record into this check's failure, and raises that."""
        try:
            yield
        except (VerificationError, InputError) as error:
            raise self._failure(check, error.message) from error
        except MemoryError:
            raise UnavailableError(
                "There is not enough memory to verify this record.", "Use a larger machine."
            ) from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            # Shapes are checked on the way in, but the owner may sign any combination of well-shaped parts.
            raise self._failure(check, f"Its parts do not fit together ({type(error).__name__}).") from error

    def _failure(self, check: str, note: str) -> VerificationError:
        self._mark(check, "failed", note)
        self.fields["reports"] = []
        return VerificationError(note, "Do not rely on it.", self.document())

    def document(self) -> dict[str, Any]:
        checks = [
            {
                "name": name,
                "status": self._status.get(name, "unconfirmed"),
                "notes": notes or ["Not reached."],
            }
            for name, notes in self._notes.items()
        ]
        status = max((str(check["status"]) for check in checks), key=_RANK.index)
        return {"ok": status == "passed", "status": status, "checks": checks, **self.fields}
