"""Writing a site into a folder that may hold other things.

Everything is written aside before anything is moved, and what was moved is put back if a later move fails.
A file is replaced or removed only if it holds the very bytes that `publish` wrote.

Only an uncatchable kill or a power cut between two moves leaves files of two sites. Each is whole, the record
is still the previous one since it moves last, and a list of what was to move lets the next try go ahead.
"""

import os
import signal
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from registry.errors import InputError, RegistryError, UnavailableError
from registry.record.bundle import RECORD, Record, digest
from registry.record.targets import read_file

_SCRATCH = ".registry-publishing"
_LIST, _NEW, _OLD = "moving", ".staged", ".kept"  # what the scratch folder holds
_STOPS = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")]


def _unwritable(folder: Path, cause: object) -> UnavailableError:
    return UnavailableError(f"{folder} cannot be written: {cause}.", "Mend that, or choose another --out.")


def _in_the_way(path: Path) -> InputError:
    message = f"{path} exists, and `publish` did not write it as it stands."
    return InputError(message, "Move it away, or choose another --out.")


def _is_plain(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def previous_record(folder: Path) -> Record | None:
    """Also raises if the folder plainly cannot be written."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not os.path.isdir(nearest):
        raise _unwritable(folder, f"{nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise _unwritable(folder, f"{nearest} is read-only")
    if not os.path.lexists(folder / RECORD):
        return None
    try:
        return Record(read_file(folder / RECORD))
    except RegistryError as error:
        message = f"{folder / RECORD} is not a record that can be replaced. {error.message}"
        raise InputError(message, "Move it away, or choose another --out.") from None


def _ours(folder: Path, previous: Record | None) -> set[str]:
    """The files that are as the previous record signed them, or as a killed `publish` listed them."""
    written = set(previous.files.items() if previous else ())
    scratch = folder / _SCRATCH
    if os.path.islink(scratch) or (os.path.lexists(scratch) and not os.path.isdir(scratch)):
        raise _in_the_way(scratch)
    if os.path.lexists(scratch / _LIST):
        if not _is_plain(scratch / _LIST):
            raise _in_the_way(scratch / _LIST)
        lines = read_file(scratch / _LIST).decode("latin-1").split("\n")
        written |= {(line[65:], line[:64]) for line in lines if line[65:] == Path(line[65:]).name}
    present = {name for name, _ in written if _is_plain(folder / name)}
    ours = {name for name in present if (name, digest(read_file(folder / name))) in written}
    return ours | {RECORD} if previous and _is_plain(folder / RECORD) else ours


def check_free(folder: Path, names: Collection[str], previous: Record | None) -> set[str]:
    """Raises unless each name is absent or ours. Returns the names of all files that are ours."""
    ours = _ours(folder, previous)
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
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


def _write(path: Path, content: bytes, mode: str = "xb") -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _clear(scratch: Path) -> None:
    for path in scratch.iterdir():
        if path.suffix in (_NEW, _OLD):
            path.unlink()


def _stage(folder: Path, files: Mapping[str, bytes], ours: Collection[str]) -> None:
    scratch = folder / _SCRATCH
    scratch.mkdir(parents=True, exist_ok=True)
    _clear(scratch)
    old = {name: (folder / name).read_bytes() for name in ours if name != RECORD}
    for suffix, contents in ((_NEW, files), (_OLD, old)):
        for name, content in contents.items():
            _write(scratch / (name + suffix), content)
    listed = "".join(f"\n{digest(content)} {name}" for name, content in files.items())
    _write(scratch / _LIST, listed.encode(), "ab")


def _move(folder: Path, name: str, suffix: str, there: bool) -> None:
    """Brings one file to its new or old state, in which it may not be `there` at all."""
    if there:
        os.replace(folder / _SCRATCH / (name + suffix), folder / name)
    else:
        os.unlink(folder / name)


def write_site(folder: Path, files: Mapping[str, bytes], previous: Record | None) -> None:
    ours, scratch = check_free(folder, files, previous), folder / _SCRATCH
    mixed, moved = os.path.exists(scratch / _LIST), []  # a killed try leaves its list behind
    with _uninterrupted():
        try:
            _stage(folder, files, ours)
            for name in [*sorted({*files, *ours} - {RECORD}), RECORD]:
                _move(folder, name, _NEW, name in files)
                moved.append(name)
            mixed = False
        except OSError as error:
            try:
                for name in moved:
                    _move(folder, name, _OLD, name in ours)
            except OSError:
                mixed = True
            state = ", and it holds files of two sites until `publish` succeeds" if mixed and moved else ""
            raise _unwritable(folder, f"{error.strerror}{state}") from None
        finally:
            with suppress(OSError):
                _clear(scratch)
                if not mixed:
                    (scratch / _LIST).unlink(missing_ok=True)
                    scratch.rmdir()
