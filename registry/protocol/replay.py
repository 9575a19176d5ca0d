"""Replay: a log, whom the reader trusts, and the time, give a study's calls and their segments.

`report`, `publish` and `verify` all come through here.
"""

from dataclasses import dataclass

import numpy as np

from registry.data.panel import Ints
from registry.protocol.observations import early_batches
from registry.protocol.play import Played
from registry.protocol.reads import Holdout
from registry.protocol.segments import Segments, assign
from registry.protocol.study import Study
from registry.protocol.times import Times


@dataclass(frozen=True)
class Replay:
    study: Study
    times: Times
    played: Played
    segments: Segments
    void: Ints  # periods whose values got in early and were not appended again
    by_inputs: bool  # whether calls earn credit by their inputs, as against their own entries
    sealed: bool

    def rows(self, segment: str) -> Ints:
        """The rows of the scorecards in a segment."""
        return self.played.closed(self.segments.windows[segment])

    def label(self, period: int) -> str:
        return self.played.plan.calendar.label(period)

    @property
    def shown(self) -> tuple[str, ...]:
        """The segments whose results may be shown."""
        if self.sealed or not self.study.experiment.freeze:
            return ("in_sample",)
        return tuple(self.segments.windows)

    @property
    def through(self) -> int:
        """The last period that anything shown rests on."""
        plan, latest = self.played.plan, int(self.played.history.periods[-1])
        if "holdout" not in self.shown:
            return plan.cut
        return min(latest, int(self.played.schedule.ends[self.segments.live].max(initial=plan.last)))

    @property
    def pending(self) -> Ints:
        """The windows that have a call and await their outcome."""
        waiting = self.played.book.made & self.segments.live & (not self.sealed)
        return self.played.schedule.closed + np.flatnonzero(waiting[self.played.schedule.closed :])


def replay(
    study: Study, times: Times, now: float, *, code_was_run: bool, earlier: Replay | None = None
) -> Replay:
    """`code_was_run` says that the reader made, or has remade, the logged calls of a Python rule.

    `earlier` is the same study at another time, and comes back if that makes no difference.
    """
    played, void = study.play(early_batches(study.dataset, study.history, times, now), code_was_run)
    if earlier and earlier.played is played and earlier.times is times:
        return earlier
    by_inputs = study.replayed(code_was_run)
    sealed = Holdout.of(study.catalogue, study.experiment).sealed
    return Replay(
        study, times, played, assign(played, study.experiment, times, by_inputs), void, by_inputs, sealed
    )
