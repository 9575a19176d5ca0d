"""Writing a site into a folder that may hold other things.

Everything is written aside before anything is moved, so a failure leaves the previous site whole. Only files
that the previous record names are ever replaced or removed.
"""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from registry.errors import InputError, RegistryError, UnavailableError
from registry.record.bundle import RECORD, Record, digest
from registry.record.targets import read_file

_SCRATCH = ".registry-publishing"


def _unwritable(folder: Path, cause: object) -> UnavailableError:
    return UnavailableError(f"{folder} cannot be written: {cause}.", "Mend that, or choose another --out.")


def previous_record(folder: Path) -> Record | None:
    """Also raises if the folder plainly cannot be written."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise _unwritable(folder, f"{nearest} is {'read-only' if nearest.is_dir() else 'not a folder'}")
    if not os.path.lexists(folder / RECORD):
        return None
    try:
        return Record(read_file(folder / RECORD))
    except RegistryError as error:
        message = f"{folder / RECORD} is not a record that can be replaced. {error.message}"
        raise InputError(message, "Move it away, or choose another --out.") from None


def check_free(folder: Path, names: Collection[str], previous: Record | None) -> None:
    ours = {RECORD, *previous.files} if previous else set()
    for name in names:
        if os.path.lexists(folder / name) and (name not in ours or (folder / name).is_dir()):
            message = f"{folder / name} exists, and `publish` did not write it."
            raise InputError(message, "Move it away, or choose another --out.")


def write_site(folder: Path, files: Mapping[str, bytes], previous: Record | None) -> None:
    """The record moves first: it names the rest, so that a second try can replace them."""
    check_free(folder, files, previous)
    scratch = folder / _SCRATCH
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            with (scratch / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        moves = [
            (str(scratch / name), str(folder / name))
            for name in sorted(files, key=lambda name: name != RECORD)
        ]
        for source, target in moves:
            os.replace(source, target)
        for name, signed in previous.files.items() if previous else ():
            if (
                name not in files
                and (folder / name).is_file()
                and digest((folder / name).read_bytes()) == signed
            ):
                (folder / name).unlink()
    except OSError as error:
        raise _unwritable(folder, error.strerror) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
