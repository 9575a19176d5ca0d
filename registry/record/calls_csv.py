"""`calls.csv`: every published call, for a spreadsheet. A large panel has millions, so it goes in pieces."""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import chain, zip_longest

import numpy as np

from registry.data.cells import csv_header, csv_rows
from registry.protocol.call_table import COLUMNS, Table
from registry.protocol.figures import disagreement

Tables = Mapping[str, Table]  # by experiment

_NUMBERS = 3  # the last columns


def _pieces(tables: Tables) -> Iterator[str]:
    yield csv_header(["experiment", *COLUMNS])
    for name, table in tables.items():
        yield from csv_rows(
            [np.full(len(table["origin"]), name, object), *(table[column] for column in COLUMNS)]
        )


def encode_calls_csv(tables: Tables) -> bytes:
    return b"".join(map(str.encode, _pieces(tables)))


def _with_numbers(row: list[str]) -> list[str | float]:
    return [*row[:-_NUMBERS], *(cell and float(cell) for cell in row[-_NUMBERS:])]


def first_false_line(content: bytes, tables: Tables) -> int | None:
    """Numbers may differ by rounding on another machine, and no more."""
    stream = io.BytesIO(content)
    if all(
        stream.read(len(piece)) == piece for piece in map(str.encode, _pieces(tables))
    ) and not stream.read(1):
        return None
    line = 0
    try:
        stated = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""))
        found = csv.reader(chain.from_iterable(map(io.StringIO, _pieces(tables))))
        for line, (theirs, ours) in enumerate(zip_longest(stated, found, fillvalue=[""]), 1):
            if theirs != ours and disagreement(_with_numbers(theirs), _with_numbers(ours)):
                return line
    except (ValueError, csv.Error):
        return max(line, 1)
    return None
