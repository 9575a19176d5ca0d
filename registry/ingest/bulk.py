"""Reads the regular middle of a large text file with pandas' C parser, a block at a time.

A block is taken only if each of its lines is a date with the full number of cells, and each cell of a
numeric column is a plain number or a gap. Any other block, and both ends of the file, are read cell by cell
like a small file, so the results and the errors are the same.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from registry.data.panel import Floats
from registry.ingest.dates import readings
from registry.ingest.grid import Block, Coded, Grid, check_text_cells
from registry.ingest.numbers import GAPS
from registry.ingest.options import Decimal
from registry.ingest.text import SPACES, extend, find_separator

BULK_FROM = 2 << 20  # bytes; a smaller file is read before pandas would have been imported
BLOCK = 4 << 20
EDGE = 16 << 10
_EDGE_LINES = 12


@dataclass(frozen=True)
class Plan:
    """What the head of a file shows of its table."""

    width: int
    date: int
    numeric: frozenset[int]
    decimal: Decimal | None


Planner = Callable[[Grid], Plan | None]


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _line_end(data: bytes, position: int) -> int:
    return data.find(b"\n", position) + 1 or len(data)


def _spans(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    tail = max(start, data.rfind(b"\n", 0, max(len(data) - EDGE, 0)) + 1)
    while start < tail:
        end = min(_line_end(data, start + BLOCK), tail)
        yield start, end
        start = end


def _parse(data: bytes, lines: int, separator: str, plan: Plan) -> Block | None:
    import pandas as pd

    gaps = sorted(GAPS | {gap.upper() for gap in GAPS} | {"NaN", "None"})
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            header=None,
            dtype={
                column: "float64" if column in plan.numeric else "category" for column in range(plan.width)
            },
            na_values=dict.fromkeys(plan.numeric, gaps),
            keep_default_na=False,
            decimal="," if plan.decimal == "comma" else ".",
            float_precision="round_trip",
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (ValueError, TypeError):
        return None
    if frame.shape != (lines, plan.width):
        return None
    columns: list[Coded | Floats] = []
    separators = lines * (plan.width - 1)
    for column, cells in frame.items():
        if column in plan.numeric:
            columns.append(values := cells.to_numpy(np.float64))
            if np.isinf(values).any():
                return None
            continue
        labels, codes = cells.array.categories.tolist(), cells.array.codes  # type: ignore[attr-defined]
        if codes.min() < 0:
            return None
        if b'"' in data:
            separators += int(np.array([label.count(separator) for label in labels])[codes].sum())
        labels = [label.strip() for label in labels]
        if column == plan.date and not all(map(readings, labels)):
            return None
        columns.append(Coded(labels, codes))
    # The parser pads a short line without a word; only the count of separators shows one.
    return Block(lines, columns) if _count(data, separator) == separators else None


def read_text(source: str, data: bytes, planner: Planner, progress: Callable[[int], None]) -> Grid:
    """Reads UTF-8 text whose lines end in line feeds. `progress` is given the bytes read so far."""
    start = _line_end(data, EDGE)
    for _ in range(_EDGE_LINES):
        start = _line_end(data, start)
    head = data[:start].decode()
    separator = find_separator(head)
    lines: list[int] = []
    grid = Grid(source, [], lines, separator=separator)
    plan = None
    if len(data) >= BULK_FROM and separator != SPACES and head.count('"') % 2 == 0:
        extend(grid, lines, head, 1)
        plan = planner(grid)
        grid.rows.clear()
        lines.clear()

    unread, line, cells = 0, 1, 0  # the start of the text that waits to be read cell by cell

    def read_cells(end: int) -> None:
        nonlocal line, cells
        count = data.count(b"\n", unread, end)
        cells += count + data.count(separator.encode(), unread, end) // (4 if separator == SPACES else 1)
        check_text_cells(source, cells)
        extend(grid, lines, data[unread:end].decode(), line)
        line += count

    quotes = 0
    for first, end in _spans(data, start) if plan else ():
        # A block's first line is read as text, and stands for the block when the file is cut into tables.
        second = _line_end(data, first)
        body, opened = data[second:end], (quotes := quotes + data.count(b'"', first, second)) % 2
        quotes += _count(body, '"') if b'"' in body else 0
        if plan and body and not opened and quotes % 2 == 0 and _dated(data[first:second], separator, plan):
            if block := _parse(body, _count(body, "\n"), separator, plan):
                read_cells(second)
                grid.blocks[len(grid.rows) - 1] = block
                unread, line = end, line + block.size
        progress(end)
    read_cells(len(data))
    return replace(grid, decimal=plan.decimal) if plan and grid.blocks else grid


def _dated(line: bytes, separator: str, plan: Plan) -> bool:
    grid = Grid("", [], [], separator=separator)
    extend(grid, [], line.decode(), 1)
    return len(grid.rows[0]) == plan.width and bool(readings(grid.cell(0, plan.date)))
