"""Verifying a published record, in the order that docs/format.md gives. The first failure ends it."""

from collections.abc import Sequence
from dataclasses import replace

from registry.errors import VerificationError
from registry.ledger.entries import Entry
from registry.protocol.appends import check_appends
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.conduct import check_conduct, check_names, check_publishable
from registry.protocol.disclosure import opened_blobs, opened_entries
from registry.protocol.effort import effort_of_order, effort_of_replay
from registry.protocol.events import counted
from registry.protocol.observations import history_of
from registry.protocol.publication import Publication, publication
from registry.protocol.stated import stated_reports
from registry.protocol.study import Study
from registry.protocol.times import Times, Trust, format_time
from registry.record.archive import MAX_BYTES
from registry.record.bundle import LaterFormatError, Record, digest
from registry.record.targets import Published
from registry.workflows.auditing import (
    check_key,
    check_replay,
    check_revisions,
    check_vouching,
    is_affordable,
    is_understood,
)
from registry.workflows.claims import check_results, check_time, check_witnessed
from registry.workflows.evidence import Reader, check_against, check_since
from registry.workflows.findings import Findings


def _files_beside(findings: Findings, record: Record, target: Published) -> dict[str, bytes]:
    if target.beside is None:
        return {}
    files, size = {}, 0
    for name, signed in record.files.items():
        content = target.beside(name)
        with findings.checking("signature"):
            if content is None or digest(content) != signed:
                raise VerificationError(
                    f"{name} is {'missing' if content is None else 'not the file that was signed'}."
                )
            if (size := size + len(content)) > 2 * MAX_BYTES:
                raise VerificationError(f"The files beside it exceed {2 * MAX_BYTES >> 20:,} MB.")
        files[name] = content
    return files


def _chosen(findings: Findings, record: Record, catalogue: Catalogue) -> list[Experiment] | None:
    """The experiments that it publishes, or None if the checks cannot go on."""
    listed = set(record.claim.experiments)
    findings.fields["experiments_frozen"] = len(catalogue.frozen)
    chosen = [each for each in catalogue.frozen if each.ordinal in listed]
    if not is_understood(findings, catalogue, chosen):
        return None
    if len(chosen) < len(listed):
        raise VerificationError("It publishes an experiment that was never frozen.")
    return chosen if is_affordable(findings, "log", effort_of_order(catalogue, chosen)) else None


def _check_blobs(record: Record, entries: Sequence[Entry], studies: Sequence[Study]) -> None:
    demanded = {entry.commitment.decode("latin-1") for entry in entries}
    for entry, role in opened_blobs(entries, studies):
        record.log.blob(entry, role)
        demanded.add(record.log.body(entry)["blobs"][role])
    if len(record.openings) > len(demanded):
        raise VerificationError("It opens more than its manifest says that it discloses.")


def _studies(
    findings: Findings, record: Record, catalogue: Catalogue, chosen: Sequence[Experiment], since: int
) -> list[Study]:
    """Checks that all is there which must be, and in an order that the protocol allows."""
    log, claim = record.log, record.claim
    with findings.checking("completeness"):
        entries = opened_entries(catalogue, claim.experiments)
        for entry in entries:
            log.body(entry)
    with findings.checking("log"):
        check_names(catalogue)
        for experiment in chosen:
            check_conduct(catalogue, experiment)
        studies = [Study(catalogue, experiment, claim.withheld) for experiment in chosen]
        for study in studies:
            check_publishable(study)
        check_vouching(findings, chosen, since)
        findings.passed(
            "log", f"All {log.size:,} entries are under the checkpoint, in an order that is allowed."
        )
    with findings.checking("completeness"):
        _check_blobs(record, entries, studies)
        share = f"{len(chosen)} of {counted(len(catalogue.frozen), 'frozen experiment')}"
        findings.passed("completeness", f"It shows {share}, with every read of the data and every stamp.")
    return studies


def _check_observations(findings: Findings, studies: Sequence[Study], claimed: Times, times: Times) -> None:
    histories = [
        (each.dataset, each.history if each.scorable else history_of(each.dataset, ())) for each in studies
    ]
    distinct = {(dataset, tuple(history.columns)): history for dataset, history in histories}
    for (dataset, _), history in distinct.items():
        check_appends(dataset, history)
        check_revisions(findings, dataset, history, claimed, times)


def _alike(one: Trust, other: Trust) -> bool:
    return (set(one.roots), set(one.witnesses)) == (set(other.roots), set(other.witnesses))


def _replay(
    findings: Findings, record: Record, files: dict[str, bytes], studies: Sequence[Study], reader: Reader
) -> Publication | None:
    """Checks the results under the record's own time and trust, and returns them under the reader's."""
    log, claim = record.log, record.claim
    with findings.checking("time"):
        times = Times(log, reader.trust)
        claimed = times if _alike(claim.trust, reader.trust) else Times(log, claim.trust, times)
    with findings.checking("replay"):
        _check_observations(findings, studies, claimed, times)
        if not is_affordable(findings, "replay", sum(map(effort_of_replay, studies))):
            return None
        code_run = [study for study in studies if check_replay(findings, study, times, reader.run_code)]
    with findings.checking("results"):
        owners = stated_reports(record.results, studies)
        stated = publication(studies, claimed, claim.time, owners, studies)
        check_results(findings, record, stated, files)
        own = publication(studies, times, reader.now, owners, code_run, stated)
    with findings.checking("time"):
        # Unrun code loses credit too, but that is the replay's finding, not the clock's.
        unrun = any(each.terms.calls_from == "code" and each not in code_run for each in studies)
        alike = publication(studies, times, reader.now, owners, studies, stated) if unrun else own
        check_time(findings, stated, alike, claimed, times)
    check_witnessed(findings, own, times)
    return replace(own, time=claim.time)


def verify_record(findings: Findings, target: Published, reader: Reader) -> Publication | None:
    """Returns the results as the reader can confirm them, unless the record is beyond this release."""
    with findings.checking("signature"):
        try:
            record = Record(target.record)
        except LaterFormatError as error:
            findings.unconfirmed("signature", str(error))
            return None
        since = check_key(findings, record.log, reader.key)
    files = _files_beside(findings, record, target)
    with findings.checking("log"):
        record.log.check_against(record.note)
        catalogue = Catalogue(record.log)
    history = check_since(findings, record.log, reader)  # early, or an unknown entry could hide a fork
    with findings.checking("log"):
        chosen = _chosen(findings, record, catalogue)
    if chosen is None:
        return None
    studies = _studies(findings, record, catalogue, chosen, since)
    if own := _replay(findings, record, files, studies, reader):
        findings.passed("one_history", history)
        datasets = list(dict.fromkeys(each.dataset for each in studies))
        check_against(findings, datasets, studies, record.claim.withheld, reader)
        findings.fields |= {"published": format_time(record.claim.time), "reports": own.reports}
    return own
