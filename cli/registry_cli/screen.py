"""Text for a terminal. Everything that is shown passes through `clean`, so no text can steer the terminal.

Lines fit 80 columns. A single word is never broken, so that keys and paths can be copied.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TextIO

import click

WIDTH = 80

Tone = Literal["plain", "strong", "faint", "good", "bad", "caution"]
Cell = str | tuple[str, Tone]

_STYLES: dict[Tone, dict[str, Any]] = {
    "strong": {"bold": True},
    "faint": {"dim": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "caution": {"fg": "yellow"},
}
_COMMAND_OR_WORD = re.compile(r"[^\s`]*`[^`]{1,45}`[^\s`]*|\S+")


class OutputError(Exception):
    """A stream could not be written. Its cause is the OSError."""


def clean(text: str) -> str:
    """One line without control, bidirectional or other invisible characters."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " * each.isspace() for each in text)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(each) in "WF") - bool(unicodedata.combining(each)) for each in text
    )


def _words(text: str, room: int) -> Iterable[str]:
    """Scripts that are written without spaces may break anywhere."""
    for word in _COMMAND_OR_WORD.findall(text):
        if width_of(word) > max(room, len(word)) and "/" not in word:
            yield from (word[start : start + room // 2] for start in range(0, len(word), room // 2))
        else:
            yield word


def wrap(text: str, room: int) -> list[str]:
    lines: list[str] = []
    for word in _words(clean(text), room):
        if lines and width_of(lines[-1]) + 1 + width_of(word) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


@contextmanager
def writing(stream: TextIO) -> Iterator[None]:
    """Flushes the stream, and raises OutputError if it cannot be written."""
    try:
        yield
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python would try again as it exits
        raise OutputError from error


def write(stream: TextIO | None, text: str) -> None:
    """A character that the stream cannot encode becomes a question mark."""
    if stream is None:  # it was closed before the program started
        return
    with writing(stream):
        stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))


def _parts(cell: Cell) -> tuple[str, Tone]:
    return (clean(cell), "plain") if isinstance(cell, str) else (clean(cell[0]), cell[1])


class Screen:
    """Gathers lines, and writes them at `flush`. `database` is added to each command that it suggests."""

    def __init__(self, stream: TextIO | None, database: str | None = None) -> None:
        self._stream, self.database = stream, database
        self._lines: list[str] = []
        self._colour = (
            is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )

    def _paint(self, text: str, tone: Tone) -> str:
        return click.style(text, **_STYLES[tone]) if self._colour and text and tone != "plain" else text

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        write(self._stream, "".join(f"{line.rstrip()}\n" for line in lines))

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def say(self, text: str, tone: Tone = "plain", indent: int = 0) -> None:
        self._lines += [" " * indent + self._paint(line, tone) for line in wrap(text, WIDTH - indent)]

    def verbatim(self, text: str, tone: Tone = "plain", indent: int = 0) -> None:
        """A line to copy, which is never wrapped."""
        self._lines.append(" " * indent + self._paint(clean(text), tone))

    def heading(self, text: str) -> None:
        self.gap()
        self.say(text, "strong")

    def item(self, label: Cell, text: Cell, indent: int | None = None) -> None:
        """A label, and text that hangs beside it from the column `indent`."""
        (label, label_tone), (text, tone) = _parts(label), _parts(text)
        indent = min(indent or width_of(label) + 1, WIDTH // 2)
        lines = [self._paint(line, tone) for line in wrap(text, WIDTH - indent)]
        painted = self._paint(label, label_tone)
        if width_of(label) < indent:
            painted += " " * (indent - width_of(label)) + lines.pop(0)
        self._lines += [painted, *(" " * indent + line for line in lines)]

    def facts(self, pairs: Iterable[tuple[str, Cell | None]], indent: int | None = None) -> None:
        """Labelled facts, leaving out those that are empty."""
        known = [(label, text) for label, text in pairs if text]
        indent = indent or max((width_of(label) for label, _ in known), default=0) + 2
        for label, text in known:
            self.item((label, "faint"), text, indent)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Cell]], left: int = 1) -> None:
        """The first `left` columns are text and the rest figures. Columns that do not fit continue below.

        A row that is not as long as the header is a label and a remark, which runs across the columns.
        """
        cells = [[_parts((title, "faint")) for title in header], *([*map(_parts, row)] for row in rows)]
        whole = [row for row in cells if len(row) == len(header)]
        widths = [max(width_of(text) for text, _ in column) for column in zip(*whole, strict=True)]
        widths[0] = max(width_of(row[0][0]) for row in cells)
        groups = [[0]]
        for place in range(1, len(widths)):
            if len(groups[-1]) > 1 and sum(widths[each] + 2 for each in groups[-1]) + widths[place] > WIDTH:
                groups.append([0])
            groups[-1].append(place)

        def padded(place: int, text: str, tone: Tone) -> str:
            space = " " * (widths[place] - width_of(text))
            return self._paint(text, tone) + space if place < left else space + self._paint(text, tone)

        for group in groups:
            self._lines += [""] * (group is not groups[0])
            for row in cells:
                if len(row) != len(header):
                    self.item(row[0], row[1], widths[0] + 2)
                elif (line := "  ".join(padded(place, *row[place]) for place in group)).strip():
                    self._lines.append(line)

    def command(self, words: str, *, local: bool = True) -> str:
        """A command to suggest. One that is not `local` uses no database."""
        return f"registry {words}" + (f" --db {quoted(self.database)}" if self.database and local else "")

    def next(self, purpose: str, words: str, *, local: bool = True) -> None:
        self.gap()
        self.item(("Next:", "strong"), f"{purpose}:")
        self.verbatim(self.command(words, local=local), indent=2)


def quoted(word: str) -> str:
    """As a shell takes it."""
    from shlex import quote

    return quote(word)
