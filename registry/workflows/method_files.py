"""Reading a methodology, with its code and attachments, from files or from a dict."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from registry.errors import InputError
from registry.rules.methodology import MAX_BYTES

MethodSource = str | os.PathLike[str] | Mapping[str, Any]

MAX_ATTACHMENT = 50 << 20


def _bytes_of(path: Path, limit: int, what: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        hint = f"Did you mean {path}.toml?" if os.path.isfile(f"{path}.toml") else "Check the path."
        raise InputError(f"The {what} {path} cannot be read: {cause}.", hint) from None
    if len(content) > limit:
        raise InputError(f"The {what} {path} is larger than {limit >> 20} MB.", "Use a smaller file.")
    return content


def _toml(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value  # numpy's numbers and arrays
    if isinstance(value, Mapping):
        pairs = (f"{_key(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, str | date | os.PathLike):
        return json.dumps(str(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    raise InputError(
        f"A methodology cannot hold a {type(value).__name__}.", "Use text, numbers, lists and dicts."
    )


def _key(key: object) -> str:
    return key if isinstance(key, str) and key.isascii() and key.isidentifier() else _toml(str(key))


def open_method(source: MethodSource) -> tuple[bytes, Callable[[str], bytes]]:
    """The TOML, and a way to fetch the files that it names: beside it, or for a dict in the working folder."""
    if isinstance(source, Mapping):
        lines = [f"{_key(key)} = {_toml(value)}\n" for key, value in source.items() if value is not None]
        file, folder = "".join(lines).encode(errors="surrogatepass"), Path()
    else:
        file, folder = _bytes_of(Path(source), MAX_BYTES, "methodology"), Path(source).parent

    def fetch(name: str) -> bytes:
        # A methodology that someone sent must not pull a private file into a record that will be published.
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(
                f"`code` and `attachments` cannot name {name!r}.", "Put the file beside the methodology."
            )
        return _bytes_of(folder / name, MAX_ATTACHMENT, "file")

    return file, fetch
