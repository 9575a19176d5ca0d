"""Text that stays text when a spreadsheet opens it."""

import re

# Spreadsheets skip leading white space, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that could run as a formula. A negative number is left as it is."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
