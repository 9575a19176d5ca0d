"""Replacing several files of a folder at one instant, without replacing the folder.

Each file first becomes a link, through the link `shown`, to a copy of itself. One rename then points `shown` at
the new files, and each link gives way to the file that it leads to. Wherever the process dies, the names lead
to all of the old files or to all of the new.

A file system without links gets one rename after another, the record last, undone if one fails. A list of
what was to move tells the next try which files a killed one wrote.
"""

import errno
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from registry.disk import sync_folder, write_synced
from registry.record.bundle import RECORD, digest
from registry.record.targets import read_file

_SCRATCH = ".registry-publishing"
_OLD, _NEW, _SHOWN, _SPARE, _LIST = "kept", "staged", "shown", "spare", "moving"  # what it holds
_NO_LINKS = (errno.EPERM, errno.EACCES, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def _route(name: str) -> str:
    return f"{_SCRATCH}/{_SHOWN}/{name}"


def is_stand_in(path: Path) -> bool:
    """Whether it is a link that a switch left in a file's place. One that leads nowhere stands for no file."""
    return os.path.islink(path) and os.readlink(path) == _route(path.name)


def obstacle(folder: Path) -> Path | None:
    """Whatever has a name that a switch uses, and was not made by one. A stray link could lead anywhere."""
    scratch = folder / _SCRATCH
    checks = {
        **dict.fromkeys((scratch, scratch / _OLD, scratch / _NEW), os.path.isdir),
        scratch / _LIST: os.path.isfile,
    }
    for path, fits in checks.items():
        if os.path.islink(path) or (os.path.lexists(path) and not fits(path)):
            return path
    shown = scratch / _SHOWN
    if os.path.lexists(shown) and not (os.path.islink(shown) and os.readlink(shown) in (_OLD, _NEW)):
        return shown
    return None


def strays(folder: Path) -> set[tuple[str, str]]:
    """The name and digest of each file that an unfinished switch without links may have put in place."""
    listed = folder / _SCRATCH / _LIST
    lines = read_file(listed).decode("latin-1").split("\n") if listed.exists() else []
    return {(line[65:], line[:64]) for line in lines if line[65:] == Path(line[65:]).name}


def _bring(folder: Path, side: str, name: str) -> None:
    """Gives a name the file that it has on that side, or none."""
    if (source := folder / _SCRATCH / side / name).exists():
        os.replace(source, folder / name)
    else:
        os.unlink(folder / name)


def _settle(folder: Path) -> None:
    """Turns each stand-in into what it shows, and clears the rest away."""
    scratch = folder / _SCRATCH
    if stand_ins := list(filter(is_stand_in, folder.iterdir())):
        sync_folder(scratch)
        for path in stand_ins:
            _bring(folder, _SHOWN, path.name)
    sync_folder(folder)
    for link in (_SHOWN, _SPARE):
        (scratch / link).unlink(missing_ok=True)
    for side in (_OLD, _NEW):
        with suppress(FileNotFoundError):
            shutil.rmtree(scratch / side)


def _stage(side: Path, files: Mapping[str, bytes]) -> None:
    side.mkdir()
    for name, content in files.items():
        write_synced(side / name, content)
    sync_folder(side)


def _show_old(scratch: Path) -> bool:
    """False where links cannot be made, or cannot be renamed over each other."""
    if os.name != "posix":
        return False
    try:
        os.symlink(_OLD, scratch / _SHOWN)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        return False
    sync_folder(scratch)
    return True


def _at_once(folder: Path, names: Sequence[str]) -> None:
    scratch = folder / _SCRATCH

    def link(path: Path, target: str) -> None:
        os.symlink(target, scratch / _SPARE)
        os.replace(scratch / _SPARE, path)

    for name in names:
        link(folder / name, _route(name))
    sync_folder(folder)
    link(scratch / _SHOWN, _NEW)


def _one_by_one(folder: Path, names: Sequence[str], files: Mapping[str, bytes]) -> None:
    listed, moved = folder / _SCRATCH / _LIST, []
    was_whole = not listed.exists()
    write_synced(listed, "".join(f"\n{digest(files[name])} {name}" for name in files).encode(), "ab")
    try:
        for name in names:
            _bring(folder, _NEW, name)
            moved.append(name)
    except OSError as error:
        try:
            for name in moved:
                _bring(folder, _OLD, name)
        except OSError:
            cause = f"{error.strerror}, and it holds files of two sites until `publish` succeeds"
            raise OSError(error.errno, cause) from None
        if was_whole:
            listed.unlink()
        raise


def switch(folder: Path, files: Mapping[str, bytes], old: Collection[str]) -> bool:
    """Puts `files` in place of those named `old`, or raises OSError. False if some are still stand-ins."""
    scratch, names = folder / _SCRATCH, [*sorted({*files, *old} - {RECORD}), RECORD]
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        _settle(folder)
        _stage(scratch / _OLD, {name: (folder / name).read_bytes() for name in old})
        _stage(scratch / _NEW, files)
        if _show_old(scratch):
            _at_once(folder, names)
        else:
            _one_by_one(folder, names, files)
        with suppress(OSError):
            (scratch / _LIST).unlink()
    finally:
        with suppress(OSError):
            _settle(folder)
            scratch.rmdir()
    return not any(is_stand_in(folder / name) for name in names)
