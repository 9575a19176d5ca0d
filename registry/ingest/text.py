"""Delimited text as a grid."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace

from registry.errors import InputError
from registry.ingest.dates import readings
from registry.ingest.grid import Grid, check_text_cells
from registry.ingest.numbers import is_number

SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
INVISIBLE = " \t\r\n\x0b\x0c\x1a\u00a0\u202f\u200b\u200e\u200f\ufeff"
_SAMPLED_LINES = 30
_BARE_RETURN = re.compile(rb"\r(?!\n)")
_FIELD = re.compile(r"[;,\t|]|\s+")


def to_utf8(source: str, data: bytes) -> bytes:
    """Text in UTF-8, UTF-16 or Windows-1252, as UTF-8 in which every line ends in a line feed."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data.isascii() or b"\0" in data:
        from charset_normalizer import from_bytes

        encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be"] if b"\0" in data else ["utf_8", "cp1252"]
        matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
        # Bytes that are valid UTF-8 are so by design, however few its letters and whatever else they spell.
        match = min(matches, key=lambda match: (match.encoding == "cp1252", "\0" in str(match)), default=None)
        if match is None or b"\0" in (data := match.output()):
            raise InputError(
                f"{source} is not a workbook, nor text in UTF-8, UTF-16 or Windows-1252.",
                "Save it as CSV in UTF-8.",
            )
    if b"\r" in data and _BARE_RETURN.search(data):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of lines that have been read by its end."""
    lines: Iterator[str] = io.StringIO(text, newline="\n")
    if separator == SPACES:
        # A comment's mark is no cell of its own, since the comment may be the header.
        lines = (re.sub("^# +", "#", line.replace("\t", " ").strip()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip(INVISIBLE) for cell in cells]


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line; none if it cannot be read alone."""
    try:
        return next((cells for _, cells in _records(line, separator)), [])
    except csv.Error:
        return []


def find_separator(text: str) -> str:
    """The separator under which the most text is dates and numbers."""
    lines = text.split("\n")
    sample = [line[:1000] for line in lines[:5] + lines[5 :: len(lines) // _SAMPLED_LINES + 1]]

    def understood(separator: str) -> int:
        rows = [split_line(line, separator) for line in sample if separator in line]
        found = [([c for c in cells if is_number(c) or readings(c)], len(cells)) for cells in rows]
        if separator == SPACES:  # they also fall inside titles and dates, so they must do clearly better
            return sum(len("".join(known)) for known, count in found if 1 < count <= 2 * len(known)) // 2
        return sum(len("".join(known)) for known, count in found if count > 1)

    return max(_SEPARATORS, key=understood)


def split_lone_column(grid: Grid) -> Grid:
    """A spreadsheet that expects another separator opens each line as one cell, and saves it so."""
    if grid.blocks or any(any(cells[1:]) for cells in grid.rows):
        return grid
    lines = [grid.cell(row, 0) for row in range(len(grid.rows))]
    separator = find_separator("\n".join(lines[:1000]))
    if separator == SPACES:
        return grid
    check_text_cells(grid.source, sum(line.count(separator) for line in lines))
    rows = [split_line(line, separator) or [line] for line in lines]
    return replace(grid, rows=rows, separator=separator)


def looks_like_data(line: str) -> bool:
    """Whether text that was not split into cells is a date followed by numbers."""
    first, *rest = [part.strip('"') for part in _FIELD.split(line.strip()) if part.strip('"')] or [""]
    return len(first) > 4 and bool(readings(first)) and bool(rest) and is_number(rest[0])


def extend(grid: Grid, lines: list[int], text: str, first_line: int) -> None:
    """Adds the records of some text to a grid, and the line on which each starts to `lines`."""
    done = 0
    try:
        for end, cells in _records(text, grid.separator or ","):
            if end > done + 1 and any(looks_like_data(line) for c in cells for line in c.split("\n")[1:]):
                raise csv.Error
            grid.rows.append(cells)
            lines.append(first_line + done)
            done = end
    except csv.Error:
        raise InputError(
            f"{grid.place(first_line + done)}: a quotation mark is never closed, or a cell is far too long.",
            "Correct that line.",
        ) from None
