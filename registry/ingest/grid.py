"""The cells of a file, a sheet or a DataFrame before anything is known of their meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from registry.data.panel import Codes, Floats
from registry.errors import InputError
from registry.ingest.options import Decimal

MAX_TEXT_CELLS = 20_000_000  # cells that are read one by one, in one file


@dataclass(frozen=True)
class Coded:
    """A column in which each distinct text is held once: row i has `labels[codes[i]]`."""

    labels: list[str]
    codes: Codes


@dataclass(frozen=True)
class Block:
    """Consecutive rows, each a date with plain numbers, that were read in bulk."""

    size: int
    columns: Sequence[Coded | Floats]


@dataclass(frozen=True)
class Grid:
    """Rows of stripped text. `blocks[i]` holds further rows that directly follow `rows[i]`."""

    source: str
    rows: list[list[str]]
    lines: Sequence[int]
    sheet: str | None = None
    unit: str = "line"
    separator: str | None = None  # None where the cells were never text with separators
    blocks: dict[int, Block] = field(default_factory=dict)
    decimal: Decimal | None = None  # the mark with which the blocks were read

    def cell(self, row: int, column: int) -> str:
        cells = self.rows[row]
        return cells[column] if column < len(cells) else ""

    def place(self, first: int, last: int | None = None) -> str:
        """Names a line, or a range of lines, for a message."""
        lines = f"{self.unit} {first}" if last in (None, first) else f"{self.unit}s {first}-{last}"
        return f"{self.source}, {lines}"

    def where(self, row: int) -> str:
        return self.place(self.lines[row])


def encode(cells: Sequence[str]) -> Coded:
    numbered = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return Coded(list(numbered), np.fromiter(map(numbered.__getitem__, cells), np.int32, len(cells)))


def join(pieces: Sequence[Coded]) -> Coded:
    """The rows of each piece in turn."""
    numbered: dict[str, int] = {}
    codes = np.empty(sum(len(piece.codes) for piece in pieces), np.int32)
    start = 0
    for piece in pieces:
        renumbered = np.array([numbered.setdefault(label, len(numbered)) for label in piece.labels], np.int32)
        renumbered.take(piece.codes, out=codes[start : start + len(piece.codes)], mode="clip")
        start += len(piece.codes)
    return Coded(list(numbered), codes)


def check_text_cells(source: str, count: int) -> None:
    if count > MAX_TEXT_CELLS:
        raise InputError(
            f"{source} has over {MAX_TEXT_CELLS:,} cells that must be read one by one, which is the limit.",
            "Split it, or save it as CSV with one header and plain numbers.",
        )
