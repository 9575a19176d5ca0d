"""The temporary folder that a rule works in, with its attachments."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from registry.errors import InputError


def stays_inside(name: str) -> bool:
    """Whether a name is a relative path that stays inside its folder on every system."""
    path = PureWindowsPath(name)  # which splits at both kinds of slash
    return bool(path.parts) and not path.anchor and ".." not in path.parts and "\0" not in name


def check_attachments(attachments: Mapping[str, bytes]) -> None:
    """Raises InputError for a name that would leave the folder, or that clashes with another."""
    paths = [Path(name) for name in attachments]
    folders = {folder for path in paths for folder in path.parents}
    seen = set()
    for name, path in zip(attachments, paths, strict=True):
        if not stays_inside(name):
            raise InputError(
                f"The attachment {name!r} is outside the methodology's folder.",
                "Use a relative path without `..`.",
            )
        if path in seen or path in folders:
            raise InputError(f"The attachment {name!r} clashes with another.", "Give each a path of its own.")
        seen.add(path)


class Folder:
    """Holds checked attachments, and keeps one call's files from reaching the next."""

    def __init__(self, attachments: Mapping[str, bytes]) -> None:
        self._temporary = TemporaryDirectory(prefix="registry-rule-", ignore_cleanup_errors=True)
        self.path = Path(self._temporary.name)
        self._marked: dict[str, tuple[int, int] | None] = {}
        for name, content in attachments.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content)

    def mark(self) -> None:
        """Takes the folder as it stands to be what every call must find."""
        self._marked = self._listing()

    def tidy(self) -> bool:
        """Removes what was added since the mark. Returns whether the folder is now as it was then."""
        try:
            listing = self._listing()
            for added in sorted(listing.keys() - self._marked.keys(), reverse=True):
                if listing.pop(added) is None:
                    shutil.rmtree(added)
                else:
                    os.remove(added)
        except OSError:
            return False
        return listing == self._marked

    def remove(self) -> None:
        self._temporary.cleanup()

    def _listing(self) -> dict[str, tuple[int, int] | None]:
        """Each file's size and time of change, and None for each folder."""
        listing: dict[str, tuple[int, int] | None] = {}
        for parent, folders, files in os.walk(self.path):
            listing.update(dict.fromkeys(os.path.join(parent, name) for name in folders))
            for name in files:
                status = os.lstat(file := os.path.join(parent, name))
                listing[file] = status.st_size, status.st_mtime_ns
        return listing
