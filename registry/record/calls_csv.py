"""`calls.csv`: every published call, for a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat, zip_longest
from typing import Any

from registry.data.cells import as_text
from registry.protocol.call_table import COLUMNS
from registry.protocol.figures import disagreement

Tables = Mapping[str, Mapping[str, Sequence[Any]]]  # by experiment, then column

_NUMBERS = ("call", "baseline", "outcome")


def _cells(column: str, values: Sequence[Any]) -> Sequence[Any]:
    if column in _NUMBERS:
        return [value if math.isfinite(value) else "" for value in values]
    defused = {text: as_text(text) for text in set(values)}
    return [defused[text] for text in values]


def _rows(tables: Tables) -> Iterator[tuple[Any, ...]]:
    yield ("experiment", *COLUMNS)
    for name, table in tables.items():
        yield from zip(repeat(name), *(_cells(column, table[column]) for column in COLUMNS), strict=False)


def encode_calls_csv(tables: Tables) -> bytes:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(_rows(tables))
    return stream.getvalue().encode()


def first_false_line(content: bytes, tables: Tables) -> int | None:
    """Numbers may differ by rounding on another machine, and no more."""
    if content == encode_calls_csv(tables):
        return None
    line = 0
    try:
        stated = csv.reader(io.StringIO(content.decode(), newline=""))
        for line, (theirs, ours) in enumerate(zip_longest(stated, _rows(tables), fillvalue=()), 1):
            pairs = zip(theirs, ours, strict=True)
            if disagreement([float(a) if isinstance(b, float) else a for a, b in pairs], ours):
                return line
    except (ValueError, csv.Error):
        return max(line, 1)
    return None
