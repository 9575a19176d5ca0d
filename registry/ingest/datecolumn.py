"""Finds the column that holds each row's period, among others that hold dates or numbers like dates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from registry.errors import InputError
from registry.ingest import words
from registry.ingest.dates import CERTAIN, grain_of, is_bare_number, readings
from registry.ingest.grid import Grid
from registry.ingest.headers import same_header
from registry.ingest.numbers import is_gap, is_number
from registry.ingest.options import shown
from registry.ingest.spacing import distinct, spacing

_SAMPLE = 60
_COLUMNS = 64  # searched at each side of a very wide table
_HEADER_ROWS = 4


@dataclass(frozen=True)
class Candidate:
    column: int
    first: int  # the first row with a date
    count: int  # of sampled rows with a date
    label: str
    named: int  # 2 where the header is a word for a date, 1 where it holds one
    spelled: bool  # the cells could not be values
    varies: bool
    grain: str

    @property
    def own(self) -> bool:
        """Whether the header leaves it possible that these are the rows' own periods."""
        return not words.OTHER_DATE.search(words.word(self.label))

    @property
    def sure(self) -> bool:
        """Whether nothing but a period would be headed, or placed, like this."""
        placed = self.spelled and (self.named == 2 or self.column == 0)
        return self.own and (placed or words.word(self.label) in words.DATE)

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, int, bool]:
        return self.sure, self.own, self.varies, self.spelled, self.named, self.grain == "daily"


def are_spaced(cells: Sequence[str]) -> bool:
    """Whether dates lie a regular period apart, in some style."""
    found = [readings(cell) for cell in cells]
    styles = {style for reading in found for style in reading}
    return any(spacing(distinct(r[style].day for r in found if style in r)) for style in styles)


def _naming(label: str) -> int:
    return 2 if words.word(label) in words.TIME else int(not words.TIME.isdisjoint(words.tokens(label)))


def _candidate(grid: Grid, column: int, sample: Sequence[int], wanted: str | None) -> Candidate | None:
    cells = {row: cell for row in sample if (cell := grid.cell(row, column))}
    dated = [
        row
        for row, cell in cells.items()
        if readings(cell)
        and any(is_number(other) for at, other in enumerate(grid.rows[row]) if at != column and other)
    ]
    if not dated:
        return None
    first = (
        next(row for row in range(dated[0], -2, -1) if row < 0 or not readings(grid.cell(row, column))) + 1
    )
    above = [text for row in range(first)[::-1][:_HEADER_ROWS] if (text := grid.cell(row, column))]
    asked = [text for text in above if wanted and same_header(text, wanted)]
    label = (asked or [text for text in above[:2] if _naming(text)] or above or [""])[0]
    spelled = 2 * sum(not is_bare_number(cells[row]) for row in dated) > len(dated)
    if not spelled and not asked and wanted != str(column + 1):
        numbers = sum(map(is_number, cells.values()))
        leading = [cells[row] for row in dated[:_SAMPLE]]
        usual = CERTAIN in readings(leading[0]) or grain_of(leading[0]) != "daily"
        few = len(set(leading)) < 3 and column == 0 and usual
        if 2 * len(dated) < numbers or not (
            _naming(label) or few or (len(dated) > 2 and are_spaced(leading))
        ):
            return None
    grain = Counter(grain_of(cells[row]) for row in dated).most_common(1)[0][0]
    varies = len({cells[row] for row in dated}) > 1
    return Candidate(column, first, len(dated), label, _naming(label), spelled, varies, grain)


def candidates(grid: Grid, wanted: str | None) -> list[Candidate]:
    """The columns that could hold the periods, the likeliest first."""
    count = len(grid.rows)
    sample = [*range(min(count, _SAMPLE)), *range(_SAMPLE, count, count // _SAMPLE + 1)]
    width = max((len(grid.rows[row]) for row in sample), default=0)
    columns = {*range(width)[:_COLUMNS], *range(width)[-_COLUMNS // 8 :]}
    if wanted:
        columns |= {
            at for cells in grid.rows[:_HEADER_ROWS] for at, cell in enumerate(cells) if cell == wanted
        }
    found = [one for column in sorted(columns) if (one := _candidate(grid, column, sample, wanted))]
    most = max((one.count for one in found if one.spelled or one.named), default=0)
    # A date or two in lines of metadata make no column, but the shorter of two tables side by side does.
    found = [one for one in found if 2 * one.count > most or (one.varies and (one.named or one.count > 2))]
    return sorted(found, key=lambda one: one.rank, reverse=True)


def _differ(grid: Grid, one: Candidate, other: Candidate) -> bool:
    def days(row: int, column: int) -> set[int]:
        return {when.day for when in readings(grid.cell(row, column)).values()}

    pairs = ((days(row, one.column), days(row, other.column)) for row in range(one.first, len(grid.rows)))
    return any(theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def side_by_side(grid: Grid, found: Sequence[Candidate], chosen: bool) -> list[int]:
    """The first columns of tables that stand beside each other, each with dates of its own.

    Where the date and the columns were `chosen`, only an empty column or a repeated header divides them.
    """
    best = found[0]
    peers = sorted(
        (one for one in found if one.varies and (one.spelled or one.label == best.label != "")),
        key=lambda one: one.column,
    )
    starts = peers[:1]
    for one in peers[1:]:
        before, cells = starts[-1], grid.rows[one.first]
        apart = not any(
            grid.cell(row, one.column - 1) for row in range(max(one.first - 1, 0), len(grid.rows))
        )
        alike = one.label.removesuffix(".1") == before.label or (one.own and not chosen)
        valued = any(map(is_number, grid.rows[before.first][before.column + 1 : one.column]))
        follows = any(is_number(cell) or (cell and is_gap(cell)) for cell in cells[one.column + 1 :])
        if (apart or alike) and valued and follows:
            starts.append(one)
    if not any(_differ(grid, starts[0], other) for other in starts[1:]):
        return []
    return [0, *(one.column for one in starts[1:])]


def choose(grid: Grid, found: Sequence[Candidate], asked: str | None, remembered: str | None) -> int | None:
    """The date column, or None where `asked` names none of these. Raises InputError for a tie."""
    for one in found:
        if (header := asked or remembered) and same_header(one.label, header):
            return one.column
    if asked:
        return next((one.column for one in found if asked == str(one.column + 1)), None)
    best = found[0]
    for other in found[1:]:
        if other.rank == best.rank and best.spelled and _differ(grid, best, other):
            first, second = (
                shown(each.label) if each.label else str(each.column + 1) for each in (best, other)
            )
            raise InputError(
                f"{grid.source}: the columns {first} and {second} hold different dates.",
                "Name the one that gives each row's period with --date HEADER.",
            )
    return best.column
