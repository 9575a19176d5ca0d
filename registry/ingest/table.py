"""One table: its data rows, column by column. Rows are numbered with those of any blocks last."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from registry.data.panel import Floats
from registry.data.periods import Frequency
from registry.errors import InputError
from registry.ingest.dates import grain_of
from registry.ingest.grid import Block, Coded, Grid, encode, join
from registry.ingest.headers import Header
from registry.ingest.numbers import stored
from registry.ingest.options import shown


@dataclass
class Table:
    grid: Grid
    date: int
    data: list[int]  # rows of the grid
    header: Header
    across: list[int] | None = None  # the line behind each column, where periods ran across the top
    heading: list[int] = field(default_factory=list)  # the lines of the header
    skipped: list[tuple[int, str]] = field(default_factory=list)  # other lines, and why
    text: list[str] = field(default_factory=list)  # what is written around the table
    fault: InputError | None = None  # to be raised if this table's sheet is the one that is read

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        """The columns of the rows that were read as text."""
        columns = list(zip_longest(*(self.grid.rows[row] for row in self.data), fillvalue=""))
        return columns + [("",) * len(self.data)] * (len(self.header.labels) - len(columns))

    @cached_property
    def blocks(self) -> dict[int, Block]:
        return {row: self.grid.blocks[row] for row in self.data if row in self.grid.blocks}

    @cached_property
    def size(self) -> int:
        return len(self.data) + sum(block.size for block in self.blocks.values())

    @cached_property
    def grains(self) -> set[Frequency]:
        return {grain_of(cell) for cell in set(self.cells[self.date])}

    def find(self, header: str) -> list[int]:
        """The columns with a header, or else the one at a position from 1."""
        positions = [at for at in range(len(self.cells)) if str(at + 1) == header]
        return self.header.find(header) or positions

    def list_headers(self) -> str:
        labels = list(dict.fromkeys(filter(None, self.header.labels)))
        if not labels:
            return f"It has no header, and {len(self.cells)} columns."
        return f"It has {', '.join(map(shown, labels[:12]))}{', ...' * (len(labels) > 12)}."

    def pieces(self, column: int) -> list[Coded | Floats]:
        """A column's rows in each block."""
        return [
            block.columns[column]
            if column < len(block.columns)
            else Coded([""], np.zeros(block.size, np.int32))
            for block in self.blocks.values()
        ]

    @cached_property
    def _coded(self) -> dict[int, Coded]:
        return {}

    def coded(self, column: int) -> Coded:
        if column not in self._coded:
            self._coded[column] = self._encode(column)
        return self._coded[column]

    def _encode(self, column: int) -> Coded:
        pieces = [encode(self.cells[column])]
        for piece in self.pieces(column):
            if not isinstance(piece, Coded):
                numbers, codes = np.unique(piece, return_inverse=True)
                labels = [stored(number) if np.isfinite(number) else "" for number in numbers.tolist()]
                piece = Coded(list(labels), codes.astype(np.int32))
            pieces.append(piece)
        # Labels are numbered in the order of the file, in which each block follows its own row.
        labels, blocks = [], dict(zip(self.blocks, pieces[1:], strict=True))
        for row, cell in zip(self.data, self.cells[column], strict=True) if blocks else ():
            labels += [cell, *blocks[row].labels] if row in blocks else [cell]
        return join([Coded(labels, np.empty(0, np.int32)), *pieces])

    def line(self, index: int) -> int:
        if index < len(self.data):
            return self.grid.lines[self.data[index]]
        index -= len(self.data)
        for row, block in self.blocks.items():
            if index < block.size:
                return self.grid.lines[row] + 1 + index
            index -= block.size
        raise IndexError(index)

    def where(self, index: int, column: int | None = None) -> str:
        """Names a data row, or one of its cells, for a message."""
        if self.across and column is not None:
            return f"{self.grid.source}, line {self.across[column]}, column {self.line(index)}"
        return self.grid.place(self.line(index))

    def span(self) -> str:
        last = self.data[-1]
        end = self.grid.lines[last] + (self.blocks[last].size if last in self.blocks else 0)
        return self.grid.place(min([*self.heading, self.line(0)]), end)
