"""What a reading left out, and what it wants a person to look at."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from registry.ingest.grid import Grid

MAX_LISTED = 50


@dataclass
class Account:
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def skip(self, where: str, why: str) -> None:
        self.skipped.append((where, why))

    def skip_lines(self, grid: Grid, reasons: Iterable[tuple[int, str]]) -> None:
        """Lists lines, with neighbours that share a reason as one range."""
        ranges: list[tuple[int, int, str]] = []
        for line, why in sorted(reasons):
            if ranges and ranges[-1][2] == why and line <= ranges[-1][1] + 1:
                ranges[-1] = ranges[-1][0], line, why
            else:
                ranges.append((line, line, why))
        self.skipped += [(grid.place(first, last), why) for first, last, why in ranges]

    def note(self, text: str) -> None:
        self.notes.append(text)

    def listed_skips(self) -> list[tuple[str, str]]:
        rest = self.skipped[MAX_LISTED:]
        reasons = "; ".join(list(dict.fromkeys(why for _, why in rest))[:10])
        return self.skipped[:MAX_LISTED] + [(f"{len(rest):,} more places", reasons)] * bool(rest)

    def listed_notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.notes))
        rest = len(notes[MAX_LISTED:])
        return notes[:MAX_LISTED] + [f"There are {rest:,} more notes."] * bool(rest)
