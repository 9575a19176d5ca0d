"""What `verify` can be pointed at: a folder, a zip, a URL or a database."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from registry.errors import InputError, UnavailableError
from registry.record.archive import MAX_BYTES
from registry.record.bundle import PAGE, RECORD


@dataclass(frozen=True)
class Published:
    record: bytes
    beside: Callable[[str], bytes | None] | None  # for a site: fetches a file, or None if it is absent


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():  # a pipe or a device would never end
            raise UnavailableError(
                f"{path} is not a file." if path.exists() else f"There is no {path}.", "Check the path."
            )
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20:,} MB, the limit for a record.")
        return path.read_bytes()
    except OSError as error:
        raise UnavailableError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None


def _from_url(url: str) -> Published:
    from registry.record.download import download, split_name

    folder, name = split_name(url)
    if name.endswith(".zip"):
        found, beside = download(url), None
    else:
        base = folder if name in ("", PAGE) or name.endswith(".html") else f"{folder}{name}/"
        found, beside = download(base + RECORD), lambda file: download(base + file)
    if found is None:
        raise UnavailableError(
            f"There is no {RECORD} at that address.", "Give the address of the page or of the zip."
        )
    return Published(found, beside)


def open_target(target: str | os.PathLike[str]) -> Published | Path:
    """A path comes back where it is a database."""
    if isinstance(target, str) and target.lower().startswith(("http://", "https://")):
        return _from_url(target)
    path = Path(target)
    if os.path.isdir(path):
        return Published(
            read_file(path / RECORD), lambda name: read_file(path / name) if (path / name).is_file() else None
        )
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is not a file")  # opening a pipe would wait for ever
        with path.open("rb") as file:
            start = file.read(16)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UnavailableError(
            f"{path} cannot be opened: {cause}.", "Give a folder, a zip, a URL or a database."
        ) from None
    if start == b"SQLite format 3\0":
        return path
    if not start.startswith(b"PK"):
        raise InputError(
            f"{path} is neither a record nor a registry.", f"Give the published folder, or its {RECORD}."
        )
    return Published(read_file(path), None)
