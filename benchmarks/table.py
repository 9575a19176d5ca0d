"""Comparisons, and their Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmarks.measure import Timing

HEADER = ("Work", "Ours", "Peer", "Peer's time", "Ratio", "Target", "Holds", "Answers")


@dataclass(frozen=True)
class Agreement:
    holds: bool
    evidence: str

    def __str__(self) -> str:
        return self.evidence if self.holds else f"**differ**: {self.evidence}"


def within(error: float, limit: float, what: str) -> Agreement:
    return Agreement(bool(error <= limit), f"{what} within {error:.0e}")


def same_chance(ours: Sequence[float], theirs: Sequence[float], draws: int) -> Agreement:
    """P-values from different random draws, which may differ by four standard errors."""
    close = all(
        abs(a - b) <= 4 * ((a * (1 - a) + b * (1 - b)) / draws) ** 0.5
        for a, b in zip(ours, theirs, strict=True)
    )
    return Agreement(close, f"p {ours[0]:.3f} and {theirs[0]:.3f}")


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing
    peer: str
    theirs: Timing
    agreement: Agreement | None = None
    faster: float | None = None  # the target: at least this many times faster
    at_most: float | None = None  # or at most this many times the peer's time
    megabytes: int | None = None

    def cells(self, judged: bool) -> tuple[str, ...]:
        speed, targets = self.theirs.seconds / self.ours.seconds, {}
        ours, theirs = seconds(self.ours.seconds), seconds(self.theirs.seconds)
        if self.faster:
            targets[f"{self.faster:g}x faster"] = speed >= self.faster
        if self.at_most:
            targets[f"at most {self.at_most:g}x"] = 1 / speed <= self.at_most
        if self.megabytes:
            targets[f"under {self.megabytes:,} MB"] = self.ours.peak < self.megabytes * 1e6
            ours, theirs = f"{ours}, {size(self.ours.peak)}", f"{theirs}, {size(self.theirs.peak)}"
        ratio = f"{speed:,.1f}x faster" if speed >= 1 else f"{1 / speed:.2f}x the time"
        holds = ("yes" if all(targets.values()) else "**no**") if judged and targets else ""
        return self.work, ours, self.peer, theirs, ratio, ", ".join(targets), holds, str(self.agreement or "")


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{0 if value >= 0.01 else 1}f} ms"


def size(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def print_line(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print_line(cells)
    print("|" + "---|" * len(cells))
