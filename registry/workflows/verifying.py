"""`verify`. It trusts nothing that it can recompute, and needs nothing of the owner's but the record."""

from pathlib import Path
from typing import Any

from registry.errors import InputError, UnavailableError
from registry.protocol.publication import Publication
from registry.protocol.times import format_time
from registry.record.targets import open_target
from registry.workflows.evidence import Reader, Target
from registry.workflows.findings import Findings
from registry.workflows.verifying_database import verify_database
from registry.workflows.verifying_record import verify_record

__all__ = ["Reader", "verify"]


def _write_page(own: Publication, findings: Findings, now: float, path: Path) -> None:
    from registry.page.drawing import draw_confirmed

    with findings.checking("results"):
        page = draw_confirmed(own.results(), findings.document() | {"checked": format_time(now)})
    try:
        path.write_bytes(page)
    except OSError as error:
        raise UnavailableError(
            f"{path} cannot be written: {error.strerror}.", "Give --html another file."
        ) from None


def verify(target: Target, reader: Reader, html: Path | None) -> dict[str, Any]:
    """Raises VerificationError, with the findings, if any check fails."""
    findings, opened = Findings(), open_target(target)
    if isinstance(opened, Path):
        if html:
            raise InputError(
                "--html draws a published record, not a database.", "Run `registry publish` first."
            )
        verify_database(findings, opened, reader)
    elif (own := verify_record(findings, opened, reader)) and html:
        _write_page(own, findings, reader.now, html)
    return findings.document()
