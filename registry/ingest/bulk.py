"""Reads the regular middle of a large text file with pandas' C parser, a block at a time.

A block is taken only if each of its lines is a date with the full number of cells, and each cell of a
numeric column is a plain number or a gap. Any other block, and both ends of the file, are read cell by cell
like a small file, so the results and the errors are the same.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.data.memory import reuse_freed_memory
from registry.data.panel import Floats
from registry.errors import InputError
from registry.ingest.dates import MAX_DATES, readings
from registry.ingest.grid import Block, Coded, Grid, check_text_cells
from registry.ingest.numbers import GAPS, is_number
from registry.ingest.options import Decimal
from registry.ingest.text import INVISIBLE, SPACES, extend, find_separator, split_line

BULK_FROM = 3 << 20  # bytes; a smaller file is read before pandas would have been imported
BLOCK = 2 << 20
EDGE = 16 << 10
_HEAD_LINES = 12
_BLOCK_PER_COLUMN = 4 << 10  # each column of a block has a cost of its own
_MAX_BLOCK = 64 << 20
_MAX_TEXT = 256 << 20


@dataclass(frozen=True)
class Plan:
    """What the head of a file shows of its table."""

    width: int
    date: int
    sizes: dict[int, int]  # bytes for a cell of each column that is read as text, in multiples of 8
    decimal: Decimal | None
    missing: tuple[str, ...]
    dates: set[str] = field(default_factory=set)  # those that the blocks have shown


Planner = Callable[[Grid], Plan | None]


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _line_end(data: bytes, position: int) -> int:
    return data.find(b"\n", position) + 1 or len(data)


def _read_csv(data: bytes, separator: str, plan: Plan) -> Any:
    import pandas as pd

    gaps = GAPS | {gap.upper() for gap in GAPS} | {"NaN", "None"}
    gaps |= {mark for mark in plan.missing if not is_number(mark)}
    # Text comes as bytes of a fixed size: objects are slower, and categories would turn a series 007 into 7.
    types = {at: np.dtype(f"S{plan.sizes[at]}" if at in plan.sizes else float) for at in range(plan.width)}
    settings: dict[str, Any] = {"dtype": types, "decimal": "," if plan.decimal == "comma" else "."}
    # Only from 3.1 is the default conversion exact, and there the setting is deprecated.
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        settings["float_precision"] = "round_trip"
    return pd.read_csv(
        io.BytesIO(data),
        sep=separator,
        header=None,
        na_values=sorted(gaps),
        keep_default_na=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        **settings,
    )


def _encode(cells: NDArray[np.bytes_]) -> Coded:
    """Numbers the distinct cells, eight bytes at a time. The labels are not yet stripped."""
    import pandas as pd

    words = cells.view(np.uint64).reshape(len(cells), -1).T
    changes = np.ones(len(cells), np.bool_)
    changes[1:] = reduce(np.logical_or, (word[1:] != word[:-1] for word in words))
    if 2 * np.count_nonzero(changes) < len(cells):  # a table is sorted by something, which then comes in runs
        starts = np.flatnonzero(changes)
        runs = _encode(cells[starts])
        return Coded(runs.labels, np.repeat(runs.codes, np.diff(starts, append=len(cells))))
    codes, _ = pd.factorize(words[0])
    for word in words[1:]:
        if (word != word[0]).any():
            more, distinct = pd.factorize(word)
            codes, _ = pd.factorize(codes * len(distinct) + more)
    examples = np.empty(codes.max() + 1, np.intp)
    examples[codes] = np.arange(len(cells))
    return Coded([label.decode() for label in cells[examples].tolist()], codes.astype(np.int32))


def _parse(data: bytes, separator: str, plan: Plan) -> Block | None:
    """The lines as a block, or None if any of them is irregular."""
    lines = _count(data, "\n")
    if lines * sum(plan.sizes.values()) > _MAX_TEXT:
        return None
    try:
        frame = _read_csv(data, separator, plan)
    except (ValueError, TypeError):
        return None
    if frame.shape != (lines, plan.width):
        return None
    texts = {at: np.ascontiguousarray(frame[at].to_numpy(), f"S{size}") for at, size in plan.sizes.items()}
    if full := [at for at, size in plan.sizes.items() if texts[at].view(np.uint8)[size - 1 :: size].any()]:
        plan.sizes.update({at: 2 * plan.sizes[at] for at in full})  # a cell may have been cut short
        return _parse(data, separator, plan)
    numeric = [at for at in range(plan.width) if at not in texts]
    numbers = frame[numeric].to_numpy(np.float64).T
    columns: dict[int, Coded | Floats] = dict(zip(numeric, numbers, strict=True))
    separators, dates = lines * (plan.width - 1), set()
    for at, cells in texts.items():
        coded = _encode(cells)
        if any(inner := [label.count(separator) for label in coded.labels]):
            separators += int(np.array(inner)[coded.codes].sum())
        columns[at] = coded = Coded([label.strip(INVISIBLE) for label in coded.labels], coded.codes)
        if at == plan.date:
            dates = set(coded.labels) - plan.dates
    # The parser pads a short line without a word; only the count of separators shows one.
    if _count(data, separator) != separators or np.isinf(numbers).any() or not all(map(readings, dates)):
        return None
    plan.dates.update(dates)
    return Block(lines, [columns[at] for at in range(plan.width)])


def _blocks(data: bytes, start: int, separator: str, plan: Plan) -> Iterator[tuple[int, int, Block | None]]:
    """Where each stretch's second line starts, where the stretch ends, and its block if it makes one.

    The first line is left to be read as text: it stands for the block when the file is cut into tables.
    """
    tail = data.rfind(b"\n", 0, max(len(data) - EDGE, 0)) + 1
    size = max(BLOCK, min(plan.width * _BLOCK_PER_COLUMN, _MAX_BLOCK) if plan.width > 100 else 0)
    reuse_freed_memory()
    quotes = 0  # odd while a quoted cell runs on past a line's end
    while start < tail:
        second, end = _line_end(data, start), min(_line_end(data, start + size), tail)
        first, body = data[start:second], data[second:end]
        counts = quotes, first.count(b'"'), _count(body, '"') if b'"' in body else 0
        cells = split_line(first.decode(), separator)
        regular = body and len(cells) == plan.width and readings(cells[plan.date])
        closed = not any(count % 2 for count in counts)
        yield second, end, _parse(body, separator, plan) if regular and closed else None
        start, quotes = end, sum(counts)


def read_text(source: str, data: bytes, planner: Planner, progress: Callable[[int], None]) -> Grid:
    """Reads UTF-8 text whose lines end in line feeds. `progress` is given the bytes read so far."""
    start = EDGE
    for _ in range(_HEAD_LINES):
        start = _line_end(data, start)
    separator = find_separator(data[: min(start, BULK_FROM + EDGE)].decode(errors="ignore"))
    lines: list[int] = []
    grid = Grid(source, [], lines, separator=separator)
    line, cells = 1, 0

    def read_cells(first: int, end: int) -> None:
        nonlocal line, cells
        count = data.count(b"\n", first, end)
        cells += count + data.count(separator.encode(), first, end) // (4 if separator == SPACES else 1)
        check_text_cells(source, cells)
        extend(grid, lines, data[first:end].decode(), line)
        line += count

    if len(data) < BULK_FROM or separator == SPACES or data.count(b'"', 0, start) % 2:
        read_cells(0, len(data))
        return grid
    read_cells(0, unread := start)
    plan = planner(grid)
    if plan is None:
        read_cells(unread, len(data))
        return grid
    for second, end, block in _blocks(data, start, separator, plan):
        if block:
            cells += sum(len(piece.labels) for piece in block.columns if isinstance(piece, Coded))
            read_cells(unread, second)
            grid.blocks[len(grid.rows) - 1] = block
            unread, line = end, line + block.size
        if len(plan.dates) > MAX_DATES:
            raise InputError(f"{source} has over {MAX_DATES:,} distinct dates or times, which is the limit.")
        progress(end)
    read_cells(unread, len(data))
    return replace(grid, decimal=plan.decimal) if grid.blocks and len(plan.sizes) < plan.width else grid
