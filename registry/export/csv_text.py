"""An export as CSV."""

from typing import TYPE_CHECKING, TextIO

from registry.data.cells import csv_header, csv_rows

if TYPE_CHECKING:
    import pandas as pd


def write_csv(frame: "pd.DataFrame", stream: TextIO) -> None:
    """Writes a header and the rows, without the index, so that a spreadsheet cannot run any cell."""
    stream.write(csv_header(list(map(str, frame.columns))))
    for piece in csv_rows([column.to_numpy() for _, column in frame.items()]):
        stream.write(piece)
