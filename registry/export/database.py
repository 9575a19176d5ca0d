"""A table as a plain SQLite database, for Datasette and the like. No existing file is ever replaced."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from registry.errors import InputError, UnavailableError

if TYPE_CHECKING:
    import pandas as pd

_CELLS = 200_000  # inserted at a time


def check_target(path: str | os.PathLike[str]) -> None:
    """Raises InputError if the path is taken or has no folder, and UnavailableError if it is not writable."""
    target = Path(path)
    if os.path.lexists(target):
        raise _taken(target)
    if not os.path.isdir(target.parent):
        raise InputError(f"There is no folder {target.parent}.", "Create it, or choose another path.")
    try:
        with _scratch(target) as folder:
            Path(folder, target.name).touch()
    except OSError as error:
        raise _unwritable(target, error.strerror) from error


def write_sqlite(frame: "pd.DataFrame", path: str | os.PathLike[str], table: str) -> None:
    """Writes a frame from `to_frame` as a new database, whole or not at all.

    The text columns, `period` and `series`, are the primary key. A gap is NULL. Raises like `check_target`.
    """
    check_target(path)
    target = Path(path)
    try:
        with _scratch(target) as folder:
            draft = Path(folder, target.name)
            _fill(frame, draft, table)
            target.touch(exist_ok=False)  # claims the name, which may have been taken in the meantime
            draft.replace(target)
    except FileExistsError:
        raise _taken(target) from None
    except OSError as error:
        raise _unwritable(target, error.strerror) from error
    except sqlite3.Error as error:
        raise _unwritable(target, str(error)) from error


def _fill(frame: "pd.DataFrame", path: Path, table: str) -> None:
    from sqlite_utils import Database
    from sqlite_utils.db import quote_identifier

    types = {str(name): float if column.dtype.kind == "f" else str for name, column in frame.items()}
    key = [name for name, kind in types.items() if kind is str]
    insert = f"insert into {quote_identifier(table)} values ({', '.join('?' * len(types))})"
    step = max(1, _CELLS // len(types))
    with closing(Database(path, execute_plugins=False)) as database:
        database.create_table(table, types, pk=key, not_null=key)
        with database.atomic():
            for start in range(0, len(frame), step):
                columns = [column.tolist() for _, column in frame.iloc[start : start + step].items()]
                database.conn.executemany(insert, zip(*columns, strict=True))  # SQLite stores NaN as NULL


def _scratch(target: Path) -> TemporaryDirectory[str]:
    """A folder beside the target, so that moving a file into place is one rename."""
    return TemporaryDirectory(prefix=".export-", dir=target.parent)


def _taken(target: Path) -> InputError:
    return InputError(f"{target} already exists.", "Choose a new path, or remove that one first.")


def _unwritable(target: Path, cause: str | None) -> UnavailableError:
    return UnavailableError(f"Cannot write {target}: {cause}.", "Choose another path.")
