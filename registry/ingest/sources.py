"""Opens a path, a stream or a DataFrame, within the limits on size, and gives its grids."""

import io
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from registry.errors import InputError
from registry.ingest.bulk import Planner, read_text
from registry.ingest.grid import Grid
from registry.ingest.options import shown
from registry.ingest.text import to_utf8

if TYPE_CHECKING:
    import pandas as pd

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
Source: TypeAlias = "File | pd.DataFrame | pd.Series[Any]"

MAX_BYTES = 1 << 30
_MAX_MEMBERS = 100
_ZIP, _GZIP, _XLS = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = {
    "a web page or XML": re.compile(rb"\s*<(?:!doctype|\?xml|html|table|head|body|meta|div)", re.I),
    "JSON": re.compile(rb'\s*(?:\{\s*"|\[\s*[\[{])'),
    "a PDF": re.compile(rb"%PDF"),
    "a Parquet file": re.compile(rb"PAR1"),
}


def _check_size(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{source} holds over {MAX_BYTES >> 20:,} MB, which is the limit for one file.",
            "Split it into several files.",
        )


def _drain(source: str, stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    held = io.BytesIO()
    while chunk := stream.read(1 << 20):
        _check_size(source, held.tell() + len(chunk))
        held.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
    return held.getvalue()


def _printable(name: str) -> str:
    return name if name.isprintable() else shown(name, 200)


def _read_path(source: str, path: "str | os.PathLike[str]") -> bytes:
    try:
        with open(path, "rb") as stream:
            _check_size(source, size := os.fstat(stream.fileno()).st_size)
            return stream.read() if size else _drain(source, stream)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{source} cannot be read: {reason}.", "Check the path.") from None


def read_bytes(file: File) -> tuple[str, bytes]:
    """A path's or a stream's name for messages, and its content."""
    if isinstance(file, str | os.PathLike):
        return (name := _printable(os.fspath(file))), _read_path(name, file)
    return "the input", _drain("the input", file)


def _unpack(source: str, data: bytes) -> dict[str, bytes] | None:
    """The text files in a zip or gzip archive, by name. None where the zip is a workbook."""
    import gzip
    import zipfile
    import zlib

    from registry.ingest.workbook import check_extent

    try:
        if data.startswith(_GZIP):
            return {"": _drain(source, gzip.GzipFile(fileobj=io.BytesIO(data)))}
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = {name.lower() for name in archive.namelist()}
        if "xl/workbook.bin" in names:
            raise InputError(f"{source} is an xlsb workbook, which is not read.", "Save it as xlsx.")
        if names & {"xl/workbook.xml", "content.xml"}:
            check_extent(source, archive)
            return None
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith((".csv", ".tsv", ".txt"))
            and "__MACOSX" not in member.filename
        ]
        if not 0 < len(members) <= _MAX_MEMBERS:
            raise InputError(
                f"{source} holds {len(members)} CSV, TSV or text files, and 1 to {_MAX_MEMBERS} can be read.",
                "Unpack it, and append the file that you want.",
            )
        _check_size(source, sum(member.file_size for member in members))
        return {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{source} is damaged or locked: {shown(str(error), 100)}.", "Download or save it again."
        ) from None


def _text_grid(source: str, data: bytes, planner: Planner, progress: Callable[[float], None]) -> Grid:
    for kind, pattern in _OTHER_FORMATS.items():
        if pattern.match(data[:200].removeprefix(b"\xef\xbb\xbf")):
            raise InputError(f"{source} is {kind}, not a table.", "Download or save the data as CSV or xlsx.")
    data = to_utf8(source, data)
    return read_text(source, data, planner, lambda done: progress(done / len(data)))


def open_grids(
    source: Source, sheet: str | None, planner: Planner, progress: Callable[[float], None]
) -> tuple[str, list[Grid]]:
    """The source's name and its grids. The kind of file is told from its content, never from its name."""
    if isinstance(source, str | os.PathLike):
        name, data = read_bytes(source)
    elif (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame | pandas.Series):
        from registry.ingest.frames import read_frame

        return "the DataFrame", [read_frame("the DataFrame", source, planner)]
    elif hasattr(source, "read"):
        name, data = read_bytes(source)  # type: ignore[arg-type]
    else:
        raise InputError(
            f"A {type(source).__name__} cannot be read.", "Pass a path, a stream or a DataFrame."
        )
    if not data or data.isspace():
        raise InputError(f"{name} is empty.", "Download or export it again.")
    if not data.startswith((_ZIP, _GZIP, _XLS)):
        return name, [_text_grid(name, data, planner, progress)]
    if not data.startswith(_XLS) and (members := _unpack(name, data)):
        return name, [
            replace(
                _text_grid(f"{name}, {shown(member)}" if member else name, text, planner, progress),
                sheet=member or None,
            )
            for member, text in members.items()
        ]
    from registry.ingest.workbook import read_workbook

    return name, read_workbook(name, data, sheet)
