"""`publish`. Its results are computed from the disclosed log alone, so they cannot hold more than it does."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from registry.errors import InputError, RefusedError
from registry.ledger.entries import Entry, Opening
from registry.ledger.log import Log
from registry.page.drawing import draw_site, file_names
from registry.protocol.bodies import check_body
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.disclosure import Withheld, opened_blobs, opened_entries
from registry.protocol.effort import MAX_EFFORT, effort_of_replay
from registry.protocol.publication import calls_would_leak, owners_word, publication
from registry.protocol.reads import Holdout, Span
from registry.protocol.report import report
from registry.protocol.study import Study
from registry.protocol.times import Times
from registry.record.bundle import CALLS, RECORD, RESULTS, Claim, encode_results, write_record
from registry.record.calls_csv import encode_calls_csv
from registry.record.openings import Openings, encode_openings
from registry.record.site import check_free, previous_record, write_site
from registry.workflows.reading import request_read
from registry.workflows.reporting import owners_replay
from registry.workflows.session import Session
from registry.workflows.settling import settle, study_of
from registry.workflows.stamping import stamp

_WHOLE = {"rule", "data"}  # what --withhold takes beside the names of columns


def _choose(catalogue: Catalogue, names: Sequence[str]) -> list[Experiment]:
    chosen = {catalogue.experiment(name) for name in names} or set(catalogue.frozen)
    if not chosen:
        raise InputError(
            "No experiment has been frozen, so there is nothing to publish.", "Run `registry freeze FILE`."
        )
    for experiment in chosen:
        if not experiment.freeze:
            raise InputError(f"{experiment.name} was never frozen, so it has no record.", "Freeze it first.")
    return sorted(chosen, key=lambda experiment: experiment.ordinal)


def _check_withhold(studies: Sequence[Study], words: Sequence[str]) -> None:
    known = {column for study in studies for column in study.dataset.extent["columns"]}
    for column in sorted(set(words) - _WHOLE - known):
        raise InputError(
            f"--withhold {column[:64]} names nothing.",
            f"Give rule, data or one of {', '.join(sorted(known)[:12])}.",
        )


def _withheld(studies: Sequence[Study], words: Sequence[str]) -> Withheld:
    withheld = Withheld("rule" in words, "data" in words, frozenset(words) - _WHOLE)
    return replace(
        withheld,
        calls=frozenset(each.experiment.ordinal for each in studies if calls_would_leak(each, withheld)),
    )


def _check_folder(session: Session, folder: Path, chosen: Sequence[Experiment]) -> None:
    previous = previous_record(folder)
    check_free(folder, [RECORD, RESULTS, CALLS, *file_names([each.name for each in chosen])], previous)
    if previous and session.reason and previous.log.leaves[0] == session.log.leaves[0]:
        session.store.admit(previous.log.checkpoint(), session.reason)  # this machine may never have seen it
    if previous and not session.reason and not session.log.extends(previous.log.checkpoint()):
        raise InputError(
            f"The record in {folder} is not an earlier state of this log, so its readers would see a fork.",
            "Use the database that it was published from, or another --out. To replace it anyway, add --reason TEXT.",
        )


def _refuse_sealed(session: Session, chosen: Sequence[Experiment]) -> None:
    sealed = [each for each in chosen if Holdout.of(session.catalogue, each).sealed]
    for experiment in sealed:
        session.add(
            "refusal",
            {"request": "publish", "detail": "the holdout was sealed"},
            experiment=experiment.ordinal,
        )
    if sealed:
        raise RefusedError(
            f"The holdout of {', '.join(each.name for each in sealed)} is sealed, and a record would show it. "
            "The attempt was logged.",
            f"Run `registry evaluate {sealed[0].name}` first, or name the experiments to publish.",
        )


def _log_reads(session: Session, chosen: Sequence[Experiment], after: int) -> None:
    """One read of each dataset that has been appended to since the entry at `after`."""
    for dataset in dict.fromkeys(map(session.catalogue.dataset_of, chosen)):
        if dataset.entries["append"][-1].at > after:
            for experiment in chosen:
                if session.catalogue.dataset_of(experiment) is dataset:
                    settle(session, study_of(session, experiment))
            request_read(session, dataset, Span(dataset.first, dataset.last), "publish", later=True)


def _openings(session: Session, claim: Claim) -> bytes:
    log, catalogue = session.log, session.catalogue
    entries = opened_entries(catalogue, claim.experiments)
    studies = [
        Study(catalogue, catalogue.experiments[ordinal], claim.withheld) for ordinal in claim.experiments
    ]

    def body(entry: Entry) -> tuple[str, Opening]:
        log.body(entry)
        return entry.commitment.decode(), session.store.database.body(entry)

    blobs = [
        (log.body(entry)["blobs"][role], log.opening(entry, role))
        for entry, role in opened_blobs(entries, studies)
    ]
    return encode_openings([*map(body, entries), *blobs])


def _warn(session: Session, studies: Sequence[Study]) -> None:
    if sum(map(effort_of_replay, studies)) > MAX_EFFORT:
        session.observer.warn(
            "Replaying this record is more work than `verify` takes on, so it will stay unconfirmed. "
            "Publish fewer experiments at a time."
        )
    for study in studies:
        earlier = study.entry.supersedes
        if (
            earlier is not None
            and not study.withheld.rule
            and not study.catalogue.experiments[earlier].is_open
        ):
            session.observer.warn(
                f"The methodology of {study.terms.name} names {study.method.methodology.supersedes}, which it "
                "supersedes, so the record shows that name and nothing else of it."
            )


def build_site(session: Session, claim: Claim) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files of a record of the log as last signed, and its results."""
    openings = _openings(session, claim)
    disclosed = Catalogue(Log(session.log.leaves, Openings(openings), check_body))
    studies = [
        Study(disclosed, disclosed.experiments[ordinal], claim.withheld, own=True)
        for ordinal in claim.experiments
    ]
    _warn(session, studies)
    stated = {}
    for study in studies:
        if not study.scorable:
            experiment = session.catalogue.experiments[study.experiment.ordinal]
            found = owners_replay(
                session, Study(session.catalogue, experiment, Withheld(rule=claim.withheld.rule))
            )
            stated[experiment.name] = owners_word(
                report(session.catalogue, experiment, session.times, claim.time, found)
            )
    published = publication(studies, Times(disclosed.log, claim.trust), claim.time, stated, studies)
    files = {RESULTS: encode_results(published.results()), CALLS: encode_calls_csv(published.calls())}
    results = json.loads(files[RESULTS])  # the page is drawn from what a verifier will have
    files |= draw_site(results)
    files[RECORD] = write_record(
        claim, session.log.leaves, session.store.note, openings, files, session.store.signer()
    )
    return files, results


def publish(
    session: Session, names: Sequence[str], folder: Path, withhold: Sequence[str], reason: str | None
) -> dict[str, Any]:
    with session.writing(reason) as catalogue:
        chosen = _choose(catalogue, names)
        studies = [study_of(session, each) for each in chosen]
        _check_withhold(studies, withhold)
        _check_folder(session, folder, chosen)
        _refuse_sealed(session, chosen)
        for entry, role in opened_blobs(
            opened_entries(catalogue, [each.ordinal for each in chosen]), studies
        ):
            session.log.blob(entry, role)  # damage must be found before the read is signed
        _log_reads(session, chosen, -1)
    read_at = session.log.size - 1
    stamped = stamp(session)
    with session.writing(reason):  # the lock keeps two publications out of one folder
        while session.log.of_kind("append")[-1].at > read_at:  # another command came in between
            _log_reads(session, chosen, read_at)
            read_at = session.log.size - 1
            session.flush()
        withheld = _withheld([study_of(session, each) for each in chosen], withhold)
        # By a clock that has stepped back, the latest values would be published as void.
        now = max([int(session.clock()), *(each.time for each in session.times.attestations[-1:])])
        claim = Claim(now, tuple(each.ordinal for each in chosen), withheld, session.settings.trust)
        files, results = build_site(session, claim)
        if not write_site(folder, files, previous_record(folder)):
            session.observer.warn(
                f"The new site is whole, but the disk failed before all its links in {folder} had become files. "
                "Publish again before you copy it."
            )
    summary = {key: results[key] for key in ("key", "size", "published", "experiments_frozen", "withheld")}
    return summary | {
        "out": str(folder),
        "files": sorted(files),
        "experiments": [each.name for each in chosen],
        "stamp": stamped,
    }
