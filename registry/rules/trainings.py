"""Many sets of training calls at once, and their sums and moments in time that does not grow with their size.

A set is two runs of consecutive calls: one counted upward from its start, one downward. Sets share their
starts, so one running sum from each start serves them all. That covers an expanding window (up from the first
call), a fold (up from the first, down from the last) and a rolling window (both ways from a pivot inside it).
No sum is ever subtracted from another, so a set's figures depend on its own calls alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.rolling import accumulate


@dataclass(frozen=True)
class Moments:
    """Each array is sets by series, after any axes of settings."""

    count: Floats
    anchors: list[Floats]  # a mean is its anchor plus its offset, kept apart to keep its digits
    offsets: list[Floats]
    products: dict[tuple[int, int], Floats]  # sums of products of deviations, for i <= j

    def mean(self, variable: int) -> Floats:
        return np.where(self.count > 0, self.anchors[variable] + self.offsets[variable], np.nan)


@dataclass(frozen=True)
class Run:
    starts: Ints
    lengths: Ints
    step: int

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        """The calls that follow each distinct start, and which start each set has."""
        starts, shared = np.unique(self.starts, return_inverse=True)
        return starts[:, None] + self.step * np.arange(max(self.lengths.max(), 1)), shared

    def gather(self, x: np.ndarray) -> np.ndarray:
        return x.take(self._layout[0], axis=-2, mode="clip")

    def totals(self, gathered: Floats) -> Floats:
        sums = accumulate(np.add, gathered)[..., self._layout[1], self.lengths - 1, :]
        sums[..., self.lengths == 0, :] = 0
        return sums

    def moments(self, variables: list[Floats], usable: Bools) -> Moments:
        used = self.gather(usable)
        first, unused = used.argmax(axis=-2)[..., None, :], ~used
        count = self.totals(used.astype(np.float64))
        anchors, deviations = [], []
        for variable in variables:
            values = self.gather(np.broadcast_to(variable, np.broadcast_shapes(variable.shape, usable.shape)))
            anchor = np.take_along_axis(values, first, axis=-2)
            values -= anchor
            np.copyto(values, 0.0, where=unused)
            anchors.append(anchor[..., self._layout[1], 0, :])
            deviations.append(values)
        sums = [self.totals(values) for values in deviations]
        offsets = [total / np.maximum(count, 1) for total in sums]
        products = {
            (i, j): self.totals(deviations[i] * deviations[j]) - sums[i] * offsets[j]
            for j in range(len(variables))
            for i in range(j + 1)
        }
        return Moments(count, anchors, offsets, products)


@dataclass(frozen=True)
class Trainings:
    up: Run
    down: Run

    @classmethod
    def between(cls, low: Ints, high: Ints, block: int | None = None) -> "Trainings":
        """Calls `low` to `high` - 1. Sets that roll along name a `block` near their length."""
        pivots = low if block is None else np.maximum(low, high // block * block)
        return cls(Run(pivots, high - pivots, 1), Run(pivots - 1, pivots - low, -1))

    @classmethod
    def everything(cls, count: int) -> "Trainings":
        return cls.between(np.array([0]), np.array([count]))

    def __len__(self) -> int:
        return len(self.up.starts)

    def part(self, sets: slice | Ints, skipped: int = 0) -> "Trainings":
        """Some of the sets, numbered as if the first `skipped` calls were not there."""
        up, down = (
            Run(run.starts[sets] - skipped, run.lengths[sets], run.step) for run in (self.up, self.down)
        )
        return Trainings(up, down)

    def members(self, index: int) -> Ints:
        """One set's calls, ascending."""
        up, down = (
            run.starts[index] + run.step * np.arange(run.lengths[index]) for run in (self.up, self.down)
        )
        return np.sort(np.concatenate([up, down]))

    def sums(self, x: Floats) -> Floats:
        """From calls by series to sets by series."""
        return self.up.totals(self.up.gather(x)) + self.down.totals(self.down.gather(x))

    def moments(self, variables: list[Floats], usable: Bools) -> Moments:
        """Over the usable calls. Each run is measured from its first such call, so level costs no digits."""
        up = self.up.moments(variables, usable)
        return _merged(up, self.down.moments(variables, usable)) if self.down.lengths.any() else up


def _merged(a: Moments, b: Moments) -> Moments:
    """Chan, Golub and LeVeque's pairwise update."""
    count, both, only_b = a.count + b.count, (a.count > 0) & (b.count > 0), a.count == 0
    share = b.count / np.maximum(count, 1)
    anchors, offsets, gaps = [], [], []
    for i in range(len(a.anchors)):
        gaps.append(np.where(both, (b.anchors[i] - a.anchors[i]) + (b.offsets[i] - a.offsets[i]), 0))
        anchors.append(np.where(only_b, b.anchors[i], a.anchors[i]))
        offsets.append(np.where(only_b, b.offsets[i], a.offsets[i] + gaps[i] * share))
    weight = a.count * share
    products = {
        (i, j): a.products[i, j] + b.products[i, j] + gaps[i] * gaps[j] * weight for i, j in a.products
    }
    return Moments(count, anchors, offsets, products)
