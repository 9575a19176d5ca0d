"""CSV that reads back to the same numbers, and whose text stays text when a spreadsheet opens it.

Cells are joined here, since the writers of csv and pandas take several times as long.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELLS = 200_000  # formatted at a time
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
# Spreadsheets skip leading white space, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that could run as a formula. A negative number is left as it is."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _quoted(text: str) -> str:
    cell = as_text(text)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def _cells(values: NDArray[Any]) -> list[str]:
    """Formats each distinct value once. A gap is an empty cell."""
    if values.dtype.kind not in "fiu":
        texts = values.tolist()
        return list(map({text: _quoted(str(text)) for text in set(texts)}.__getitem__, texts))
    distinct, places = np.unique(values + 0, return_inverse=True)  # adding 0 turns -0.0 into 0.0
    written = [repr(value) if math.isfinite(value) else "" for value in distinct.tolist()]
    cells: list[str] = np.array(written, object)[places].tolist()
    return cells


def csv_header(names: Sequence[str]) -> str:
    return ",".join(map(_quoted, names)) + "\n"


def csv_rows(columns: Sequence[NDArray[Any]]) -> Iterator[str]:
    """Whole lines, many to a piece."""
    step = max(1, _CELLS // len(columns))
    for start in range(0, len(columns[0]), step):
        cells = [_cells(column[start : start + step]) for column in columns]
        yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"
