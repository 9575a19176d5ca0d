"""What a record opens. The publisher writes exactly this, and the verifier demands exactly this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from registry.data.batch import column_of
from registry.ledger.entries import Entry
from registry.protocol.bodies import is_understood
from registry.protocol.catalogue import Catalogue

if TYPE_CHECKING:
    from registry.protocol.study import Study


@dataclass(frozen=True)
class Withheld:
    rule: bool = False
    data: bool = False
    columns: frozenset[str] = frozenset()
    calls: frozenset[int] = frozenset()  # the experiments whose calls would give withheld values away

    def hides(self, column: str) -> bool:
        return self.data or column in self.columns


NOTHING = Withheld()


def opened_entries(catalogue: Catalogue, chosen: Sequence[int]) -> list[Entry]:
    """The registry's own entries, the chosen experiments', their datasets', and all reads of those data.

    It follows from the leaves alone, so no read or stamp can be left out unnoticed.
    """
    datasets = {catalogue.dataset_of(catalogue.experiments[ordinal]) for ordinal in chosen}
    own = {dataset.ordinal for dataset in datasets}
    linked = {member.ordinal for dataset in datasets for member in catalogue.linked(dataset)}

    def is_opened(entry: Entry) -> bool:
        if entry.experiment in chosen or (entry.experiment is None and not entry.datasets):
            return True
        if entry.kind in ("read", "link"):
            return not linked.isdisjoint(entry.datasets)
        return entry.experiment is None and not own.isdisjoint(entry.datasets)

    return [entry for entry in catalogue.log.entries if is_understood(entry) and is_opened(entry)]


def opened_blobs(entries: Sequence[Entry], studies: Sequence["Study"]) -> Iterator[tuple[Entry, str]]:
    """Each entry's roles that are disclosed. Settings never are: an authority's address may hold a password."""
    by_ordinal = {study.experiment.ordinal: study for study in studies}
    log, withheld = studies[0].log, studies[0].withheld
    for entry in entries:
        for role in log.body(entry)["blobs"]:
            if entry.kind == "append":
                column = column_of(role)
                shown = column is None or not withheld.hides(column)
            elif entry.experiment is None:
                shown = entry.kind == "stamp"
            else:
                shown = _is_shown(by_ordinal[entry.experiment], entry)
            if shown:
                yield entry, role


def _is_shown(study: "Study", entry: Entry) -> bool:
    if entry.kind == "draft":
        return not study.withheld.rule
    if entry.kind in ("freeze", "grid"):
        return study.has_inputs
    if entry.kind == "calls":
        return study.has_calls and study.log.body(entry)["fit"] == study.entry.at
    return entry.kind == "call"
