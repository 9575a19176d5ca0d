"""CSV that reads back to the same numbers and that a spreadsheet cannot run.

Cells are joined here, since pandas' writer takes several times as long.
"""

import re
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from registry.data.cells import as_text

if TYPE_CHECKING:
    import pandas as pd

_CELLS = 200_000  # formatted at a time
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_csv(frame: "pd.DataFrame", stream: TextIO) -> None:
    """Writes a header and the rows, without the index. A gap is an empty cell."""
    stream.write(",".join(_text(name) for name in frame.columns) + "\n")
    step = max(1, _CELLS // len(frame.columns))
    for start in range(0, len(frame), step):
        columns = [_cells(column) for _, column in frame.iloc[start : start + step].items()]
        stream.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _cells(column: "pd.Series[Any]") -> list[str]:
    """Formats each distinct value once."""
    codes, distinct = column.factorize()
    written = map(repr if column.dtype.kind in "fiu" else _text, distinct.tolist())
    cells: list[str] = np.array([*written, ""], object)[codes].tolist()  # a gap's code is -1
    return cells


def _text(value: object) -> str:
    cell = as_text(str(value))
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
