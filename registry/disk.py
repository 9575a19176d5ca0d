"""Writes that outlast a power cut."""

import os
from pathlib import Path


def write_synced(path: Path, content: bytes, mode: str = "xb", permissions: int = 0o666) -> None:
    with open(path, mode, opener=lambda name, flags: os.open(name, flags, permissions)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Makes the names in it last."""
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
