"""What can be learnt about a Python rule without running it."""

import ast
import platform
import symtable
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import decode_source

from registry.errors import InputError

MAX_SOURCE_BYTES = 1_000_000
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def check_source(source: bytes, name: str) -> None:
    """Raises InputError unless the source compiles and binds the name `call` at its top level."""
    if len(source) > MAX_SOURCE_BYTES:
        raise InputError(
            f"{name} has {len(source):,} bytes; the limit is {MAX_SOURCE_BYTES:,}.",
            "Move its data into attachments.",
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "rule", "exec", dont_inherit=True)
            symbols = symtable.symtable(decode_source(source), "rule", "exec").get_symbols()
    except SyntaxError as error:
        place = f"{name}, line {error.lineno}" if error.lineno else name
        raise InputError(f"{place}: {error.msg}.", "Mend the file's syntax.") from None
    except _UNREADABLE as error:
        raise InputError(
            f"{name} cannot be read as Python: {str(error) or 'it is nested too deeply'}."
        ) from None
    if not any(s.get_name() == "call" and (s.is_assigned() or s.is_imported()) for s in symbols):
        raise InputError(f"{name} does not define `call`.", "Add `def call(history, **parameters):`.")


def imported_modules(source: bytes) -> list[str]:
    """The absolute imports written anywhere in the source. Source that does not parse has none."""
    modules: list[str] = []
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return list(dict.fromkeys(modules))


def package_versions(source: bytes, attachments: Mapping[str, bytes] | None = None) -> dict[str, str]:
    """The versions of Python, numpy, pandas and the installed distributions that the code imports by name.

    Attached `.py` files count as code.
    """
    from importlib import metadata

    code = [source, *(content for name, content in (attachments or {}).items() if name.endswith(".py"))]
    packages = {module.partition(".")[0] for content in code for module in imported_modules(content)}
    packages -= {"numpy", "pandas", *sys.stdlib_module_names}
    owners = metadata.packages_distributions() if packages else {}
    distributions = {"numpy", "pandas", *(name for package in packages for name in owners.get(package, ()))}
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in sorted(distributions)
    }
