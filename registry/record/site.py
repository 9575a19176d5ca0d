"""Writing a site into a folder that may hold other things.

A file is replaced or removed only if it holds the very bytes that `publish` wrote.
"""

import os
import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from registry.errors import InputError, RegistryError, UnavailableError
from registry.record.bundle import RECORD, Record, digest
from registry.record.switch import is_stand_in, obstacle, strays, switch
from registry.record.targets import read_file

_STOPS = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")]


def _unwritable(folder: Path, cause: object) -> UnavailableError:
    return UnavailableError(f"{folder} cannot be written: {cause}.", "Mend that, or choose another --out.")


def _in_the_way(path: Path) -> InputError:
    message = f"{path} exists, and `publish` did not write it as it stands."
    return InputError(message, "Move it away, or choose another --out.")


def _is_plain(path: Path) -> bool:
    return os.path.isfile(path) and (is_stand_in(path) or not os.path.islink(path))


def _is_taken(path: Path) -> bool:
    return os.path.exists(path) if is_stand_in(path) else os.path.lexists(path)


def previous_record(folder: Path) -> Record | None:
    """Also raises if the folder plainly cannot be written."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not os.path.isdir(nearest):
        raise _unwritable(folder, f"{nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise _unwritable(folder, f"{nearest} is read-only")
    if not _is_taken(folder / RECORD):
        return None
    try:
        return Record(read_file(folder / RECORD))
    except RegistryError as error:
        message = f"{folder / RECORD} is not a record that can be replaced. {error.message}"
        raise InputError(message, "Move it away, or choose another --out.") from None


def _ours(folder: Path, previous: Record | None) -> set[str]:
    """The files that are as the previous record signed them, or as a killed `publish` listed them."""
    if path := obstacle(folder):
        raise _in_the_way(path)
    written = strays(folder) | set(previous.files.items() if previous else ())
    present = {name for name, _ in written if _is_plain(folder / name)}
    ours = {name for name in present if (name, digest(read_file(folder / name))) in written}
    return ours | {RECORD} if previous and _is_plain(folder / RECORD) else ours


def check_free(folder: Path, names: Collection[str], previous: Record | None) -> set[str]:
    """Raises unless each name is absent or ours. Returns the names of all files that are ours."""
    ours = _ours(folder, previous)
    for name in names:
        if name not in ours and _is_taken(folder / name):
            raise _in_the_way(folder / name)
    return ours


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Puts off Ctrl-C and its like until the end. A signal mask would not do: another thread would take them."""
    held: list[int] = []
    stops = _STOPS if threading.current_thread() is threading.main_thread() else []
    before = {each: signal.signal(each, lambda number, _: held.append(number)) for each in stops}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler or signal.SIG_DFL)
        for number in held:
            signal.raise_signal(number)


def write_site(folder: Path, files: Mapping[str, bytes], previous: Record | None) -> bool:
    """False if the site is whole, but some of its files are still links."""
    ours = check_free(folder, files, previous)
    with _uninterrupted():
        try:
            return switch(folder, files, ours)
        except OSError as error:
            raise _unwritable(folder, error.strerror) from None
