"""One table: its data rows, column by column. Rows are numbered with those of any blocks last."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from registry.ingest.dates import readings
from registry.ingest.grid import Block, Coded, Grid, encode, join
from registry.ingest.headers import Header
from registry.ingest.numbers import stored


@dataclass
class Table:
    grid: Grid
    date: int
    data: list[int]  # rows of the grid
    header: Header
    skipped: list[tuple[int, str]] = field(default_factory=list)  # lines of the grid, and why
    text: list[str] = field(default_factory=list)  # what is written around the table
    across: list[int] | None = None  # the line behind each column, where periods ran across the top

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
    def grains(self) -> set[str]:
        return {when.grain for cell in set(self.cells[self.date]) for when in readings(cell).values()}

    def coded(self, column: int) -> Coded:
        pieces = [encode(self.cells[column])]
        for block in self.blocks.values():
            piece = block.columns[column]
            if not isinstance(piece, Coded):
                numbers, codes = np.unique(piece, return_inverse=True)
                labels = [stored(number) if np.isfinite(number) else "" for number in numbers.tolist()]
                piece = Coded(list(labels), codes.astype(np.int32))
            pieces.append(piece)
        return join(pieces)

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
        return self.grid.place(self.line(0), end)
