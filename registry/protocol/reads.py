"""Who has asked to see which periods, and what that makes of a holdout.

Reads belong to the periods of a dataset and of all that are linked to it, never to an experiment.
"""

from dataclasses import dataclass
from typing import NamedTuple

from registry.ledger.entries import Body, Entry
from registry.protocol.bodies import ATTEMPTS, VIEWS
from registry.protocol.catalogue import Catalogue, Dataset, Experiment

OPENINGS = ("evaluate", "grid")


class Span(NamedTuple):
    """A range of periods, both ends included."""

    first: int
    last: int

    def touches(self, other: "Span") -> bool:
        return max(self.first, other.first) <= min(self.last, other.last)


class Read(NamedTuple):
    entry: Entry
    body: Body
    span: Span

    @property
    def purpose(self) -> str:
        return str(self.body["purpose"])

    @property
    def granted(self) -> bool:
        return self.body["refused"] is None


def reads_of(catalogue: Catalogue, dataset: Dataset) -> list[Read]:
    """In the order logged. Linked datasets share a frequency, so one calendar reads them all."""
    members = catalogue.linked(dataset)
    for member in members:
        for entry in member.entries["read"][len(member.reads) :]:
            body = catalogue.log.body(entry)
            member.reads.append(
                Read(entry, body, Span(dataset.period(body["first"]), dataset.period(body["last"])))
            )
    return sorted((read for member in members for read in member.reads), key=lambda read: read.entry.at)


def holdout_span(catalogue: Catalogue, experiment: Experiment) -> Span | None:
    """The periods after the cut that were there at the freeze; for a draft, that are there now."""
    log, dataset = catalogue.log, catalogue.dataset_of(experiment)
    body = log.body(experiment.freeze or experiment.draft)
    if body["cut"] is None or experiment.terms.get("calls_from") == "submitted":
        return None
    last = dataset.period(body["last"]) if experiment.freeze else dataset.last
    span = Span(dataset.period(body["cut"]) + 1, last)
    return span if span.first <= span.last else None


@dataclass(frozen=True)
class Holdout:
    """An experiment's holdout, and all the reads of its dataset."""

    experiment: Experiment
    span: Span | None
    reads: list[Read]

    @classmethod
    def of(cls, catalogue: Catalogue, experiment: Experiment) -> "Holdout":
        reads = reads_of(catalogue, catalogue.dataset_of(experiment))
        return cls(experiment, holdout_span(catalogue, experiment), reads)

    @property
    def touching(self) -> list[Read]:
        return [read for read in self.reads if self.span and read.span.touches(self.span)]

    @property
    def own(self) -> list[Read]:
        return [read for read in self.reads if read.entry.experiment == self.experiment.ordinal]

    @property
    def openings(self) -> list[Read]:
        """The granted evaluations."""
        return [read for read in self.own if read.granted and read.purpose in OPENINGS]

    @property
    def before_freeze(self) -> list[Read]:
        freeze = self.experiment.freeze
        return [read for read in self.touching if read.granted and not (freeze and read.entry.at > freeze.at)]

    @property
    def sealed(self) -> bool:
        return self.span is not None and not self.openings

    @property
    def status(self) -> str:
        if self.span is None:
            return "none"
        if self.sealed:
            return "sealed"
        return "reused" if self.before_freeze else "pristine"

    def counts(self, last: int | None) -> dict[str, dict[str, int]]:
        """`last` is the last period at the freeze, if there was one."""
        attempts = [read for read in self.touching if read.purpose in ATTEMPTS]
        granted = sum(read.granted for read in attempts)
        views = [read for read in self.reads if read.granted and read.purpose in VIEWS]
        freeze = self.experiment.freeze
        later = [
            read
            for read in views
            if freeze and last is not None and read.entry.at > freeze.at
            if read.span.last > last or (read.span.last == last and read.body["later"])
        ]
        return {
            "holdout": {
                "attempts": len(attempts),
                "granted": granted,
                "refused": len(attempts) - granted,
                "before_freeze": len(self.before_freeze),
                "views": sum(bool(self.span and read.span.touches(self.span)) for read in views),
            },
            "prospective": {"views": len(later)},
        }

    def objection(self, purpose: str) -> str | None:
        """Why an evaluation must be refused whatever reason is given, if it must."""
        if not self.experiment.freeze:
            return "the experiment is not frozen"
        earlier = [read.purpose for read in self.openings]
        if purpose == "grid" and "grid" in earlier:
            return "the grid was already read on the holdout"
        if purpose == "evaluate" and earlier:
            return "the holdout was already evaluated"
        return None


def drafts_spoiled(
    catalogue: Catalogue, dataset: Dataset, span: Span, own: Experiment | None
) -> list[Experiment]:
    """The other drafts whose holdout a read of these periods would be the first to touch."""
    others = catalogue.experiments_on(catalogue.linked(dataset))
    holdouts = [Holdout.of(catalogue, other) for other in others if other.is_draft and other is not own]
    return [
        each.experiment
        for each in holdouts
        if each.span and span.touches(each.span) and not each.before_freeze
    ]
