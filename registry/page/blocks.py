"""What a page is made of. Every field is plain text: only the template writes markup, and it escapes all."""

from collections.abc import Sequence
from typing import NamedTuple


class Text(NamedTuple):
    text: str
    style: str = "plain"  # or lede, aside, claim, heading, code or command


class Link(NamedTuple):
    text: str
    target: str


class Links(NamedTuple):
    links: Sequence[Link]


class Point(NamedTuple):
    """A few words in bold, then the rest. `mark` is a word in the margin, and `tone` colours it."""

    title: str
    text: str
    mark: str = ""
    tone: str = "neutral"  # or good, caution or bad


class Points(NamedTuple):
    points: Sequence[Point]
    style: str  # notices, marked, dated or limits


class Facts(NamedTuple):
    pairs: Sequence[tuple[str, str]]


class Table(NamedTuple):
    """Each row's first cell is its heading."""

    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


class Card(NamedTuple):
    segment: str
    title: str
    figure: str
    lines: Sequence[str]
    meaning: str


class Cards(NamedTuple):
    cards: Sequence[Card]


class Tick(NamedTuple):
    at: str  # per cent of the plot's width or height
    text: str
    anchor: str = "middle"


class Label(NamedTuple):
    x: str
    y: str
    text: str
    anchor: str = "start"


class Shape(NamedTuple):
    style: str
    path: str  # in a square of 1,000 units, which is stretched to the plot


class Chart(NamedTuple):
    """Text is placed by percentages and never scaled, so it stays legible at any width."""

    title: str
    description: str  # for those who cannot see it
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    shapes: Sequence[Shape]
    labels: Sequence[Label] = ()
    height: int = 190
    x_title: str = ""


class Figure(NamedTuple):
    charts: Sequence[Chart]
    caption: str
    legend: Sequence[tuple[str, str]] = ()  # a shape's style, and what it stands for
    title: str = ""  # of several charts together


class Fold(NamedTuple):
    """A long table, closed until it is asked for."""

    summary: str
    table: Table


Block = Text | Links | Points | Facts | Table | Cards | Figure | Fold


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Article(NamedTuple):
    eyebrow: str
    title: str
    opening: Sequence[Block]
    sections: Sequence[Section]
