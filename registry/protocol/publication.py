"""The results of a record, from what it discloses. `publish` writes them; `verify` makes them again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.ledger.note import encode_base64
from registry.protocol.call_table import Table, call_table
from registry.protocol.detail import detail
from registry.protocol.disclosure import Withheld
from registry.protocol.replay import Replay, replay
from registry.protocol.report import OWNER_MAY_REPORT, Report, report, report_as_of
from registry.protocol.study import Study
from registry.protocol.times import Times, format_time

FEWEST = 3  # calls in a segment whose figures may be stated without its data
FEW_VALUES = 12


@dataclass(frozen=True)
class Publication:
    studies: Sequence[Study]
    replays: Sequence[Replay | None]  # None where too much is withheld
    reports: list[Report]
    time: float

    def results(self) -> dict[str, Any]:
        first = self.studies[0]
        log, withheld = first.log, first.withheld
        drawn = zip(self.studies, self.replays, self.reports, strict=True)
        return {
            "origin": log.origin,
            "key": str(log.key),
            "earlier_keys": [str(key) for _, key in log.key_history()[:-1]],
            "size": log.size,
            "root": encode_base64(log.checkpoint().root),
            "published": format_time(self.time),
            "experiments_frozen": len(first.catalogue.frozen),
            "experiments_drafted": len(first.catalogue.experiments),
            "withheld": {"rule": withheld.rule, "data": withheld.data, "columns": sorted(withheld.columns)},
            "reports": [each | {"detail": detail(study, found)} for study, found, each in drawn],
        }

    def calls(self) -> dict[str, Table]:
        return {found.study.terms.name: call_table(found) for found in self.replays if found}


def publication(
    studies: Sequence[Study],
    times: Times,
    now: float,
    stated: Mapping[str, Report],
    code_run: Collection[Study],
    earlier: Publication | None = None,
) -> Publication:
    """`stated` holds, by name, the owner's word for the results that cannot be recomputed.

    `earlier` has the same studies for another reader. What cannot differ from it is not computed again.
    """
    replays: list[Replay | None] = []
    reports = []
    for number, study in enumerate(studies):
        before = earlier.replays[number] if earlier else None
        found = (
            replay(study, times, now, code_was_run=study in code_run, earlier=before)
            if study.scorable
            else None
        )
        replays.append(found)
        if earlier and found and found is before:
            reports.append(report_as_of(earlier.reports[number], found, now))
        else:
            word = None if found else stated[study.terms.name]
            reports.append(report(study.catalogue, study.experiment, times, now, found, word))
    return Publication(studies, replays, reports, now)


def _scrubbed(segment: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """An error or a return over one or two calls is as good as the values."""
    if segment is None:
        return None
    if segment["n"] >= FEWEST or "hits" in segment:
        return {**segment, "by_year": []}
    counts = ("n", "first", "last", "missed", "unresolved", "late", "verdict", "bar", "family_bar")
    return {key: value if key in counts else None for key, value in segment.items()} | {"by_year": []}


def owners_word(full: Report) -> Report:
    """What is stated of an experiment whose data is withheld."""
    stated = {key: full[key] for key in OWNER_MAY_REPORT}
    for key in ("segments", "restated"):
        stated[key] = stated[key] and {name: _scrubbed(segment) for name, segment in stated[key].items()}
    if any((stated["segments"][name] or {}).get("headline") is None for name in ("in_sample", "holdout")):
        stated["gap"] = None
    return stated


def calls_would_leak(study: Study, withheld: Withheld) -> bool:
    """Whether a rule's calls could give away withheld values. `study` sees everything."""
    hidden = [column for column in study.methodology.columns if withheld.hides(column)]
    if study.submitted or not hidden:
        return False
    if any(map(withheld.hides, study.terms.columns)):
        return True  # nobody could score them, so showing them would be all risk
    calls = study.logged_book(study.schedule(study.history)).calls
    calls = calls[~np.isnan(calls)]
    distinct = len(np.unique(calls))
    if study.terms.kind in ("direction", "ranking") or distinct <= min(FEW_VALUES, len(calls) // 3):
        return False
    # A known rule can be inverted. An unknown one gives values away only by repeating them.
    return not withheld.rule or any(
        np.isin(calls, study.history.columns[each].values).any() for each in hidden
    )
