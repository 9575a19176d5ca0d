"""`record.zip` as a container. It may be a stranger's, so every size is bounded before anything is inflated."""

import io
import struct
import zipfile
import zlib
from collections.abc import Mapping

from registry.errors import InputError, VerificationError

MAX_BYTES = 1 << 30  # packed or unpacked
MAX_MEMBERS = 64
MAX_RATIO = 100  # of unpacked to packed bytes, beyond the first FREE_BYTES
FREE_BYTES = 16 << 20

_END, _END_64 = b"PK\x05\x06", b"PK\x06\x07"
_MAX_DIRECTORY = 1 << 16


def _within_ratio(unpacked: int, packed: int) -> bool:
    return unpacked <= FREE_BYTES + MAX_RATIO * packed


def pack(members: Mapping[str, bytes]) -> bytes:
    size = sum(map(len, members.values()))
    if size > MAX_BYTES - (1 << 20):
        raise InputError(
            f"The record would exceed {MAX_BYTES >> 20:,} MB.", "Publish fewer experiments at a time."
        )
    for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):  # data that is mostly gaps looks like a bomb
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in members.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, content, method, compresslevel=1)
        if _within_ratio(size, stream.tell()):
            break
    return stream.getvalue()


def _check_directory(data: bytes) -> None:
    """zipfile builds an object for every member before we could count them."""
    end = data.rfind(_END, -(1 << 16) - 22)
    if end < 0 or len(data) < end + 22:
        raise ValueError("it is cut short")
    members, size = struct.unpack_from("<HI", data, end + 10)
    if members > MAX_MEMBERS or size > _MAX_DIRECTORY or data[end - 20 : end - 16] == _END_64:
        raise ValueError(f"it has more than {MAX_MEMBERS} members")


def _check_members(members: list[zipfile.ZipInfo], packed: int) -> None:
    names = [member.orig_filename for member in members]
    if len(set(names)) < len(names):
        raise ValueError("two members have one name")
    if any(
        name != member.filename or "/" in name or "\\" in name
        for name, member in zip(names, members, strict=True)
    ):
        raise ValueError("a member has a path")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("a member is neither stored nor deflated")
    unpacked = sum(member.file_size for member in members)
    if unpacked > MAX_BYTES or not _within_ratio(unpacked, packed):
        raise ValueError(f"it would unpack to {unpacked:,} bytes, which is past the limit")


def unpack(data: bytes) -> dict[str, bytes]:
    """Raises VerificationError. Nothing is written to disk."""
    try:
        _check_directory(data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_members(archive.infolist(), len(data))
            members = {}
            for member in archive.infolist():
                with archive.open(member) as stream:  # a plain read() would inflate past the declared size
                    members[member.filename] = stream.read(member.file_size + 1)
            return members
    except (
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OverflowError,
        struct.error,
    ) as error:
        raise VerificationError(
            f"The zip file is not a sound record: {str(error) or 'it is cut short'}."
        ) from error
