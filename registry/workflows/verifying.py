"""`verify`. It trusts nothing that it can recompute, and needs nothing of the owner's but the record."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from registry.errors import InputError, UnavailableError, VerificationError
from registry.ingest.options import ReadOptions
from registry.ledger.log import Log
from registry.ledger.note import VerifierKey
from registry.protocol.bodies import check_body
from registry.protocol.catalogue import Catalogue, Dataset
from registry.protocol.conduct import check_conduct, check_names, check_publishable
from registry.protocol.disclosure import NOTHING, Withheld, opened_blobs, opened_entries
from registry.protocol.events import counted
from registry.protocol.figures import disagreement
from registry.protocol.publication import Publication, publication
from registry.protocol.study import Study
from registry.protocol.times import Times, Trust, format_time
from registry.record.bundle import CALLS, RESULTS, LaterFormatError, Record, digest
from registry.record.calls_csv import first_false_line
from registry.record.targets import Published, open_target
from registry.release import VERSION
from registry.store.database import Database
from registry.store.keys import Keys
from registry.workflows.auditing import check_key, check_replay, check_vouching, is_understood
from registry.workflows.findings import Findings

if TYPE_CHECKING:
    from registry.workflows.against import Against

Target = str | os.PathLike[str]

_WORDING = ("checks", "events", "detail", "baseline", "label")  # what another release may put otherwise


@dataclass(frozen=True)
class Reader:
    """Who is verifying, and what they bring."""

    key: VerifierKey | None
    trust: Trust
    now: float
    since: Target | None
    against: "Against | None"
    options: ReadOptions
    run_code: bool
    keys: Keys


@contextmanager
def _database_log(path: Path) -> Iterator[Log]:
    with closing(Database(path)) as database, database.translated():
        database.begin(write=False)
        log, note = Log(database.new_leaves(), database, check_body), database.note()
        database.rollback()  # it is append-only, so the rest can be read without keeping writers out
        log.check_against(note)
        yield log


def _check_since(findings: Findings, log: Log, older: Target) -> None:
    opened = open_target(older)
    try:
        if isinstance(opened, Path):
            with _database_log(opened) as other:
                earlier = other.checkpoint()
        else:
            record = Record(opened.record)
            record.log.check_against(record.note)
            earlier = record.log.checkpoint()
    except VerificationError as error:
        raise InputError(
            f"--since is damaged, so it proves nothing. {error.message}", "Give a sound copy."
        ) from None
    with findings.checking("one_history"):
        if not log.extends(earlier):
            how = "is shorter than" if log.size < earlier.size else "does not begin with"
            raise VerificationError(f"Its log {how} the {earlier.size:,} entries of the earlier copy.")
    findings.passed("one_history", f"It extends the earlier copy, of {earlier.size:,} entries.")


def _check_own_evidence(
    findings: Findings, log: Log, datasets: Sequence[Dataset], withheld: Withheld | None, reader: Reader
) -> None:
    """What the reader brought: an earlier copy, or data. `withheld` is None for a database."""
    if reader.since is None:
        findings.passed(
            "one_history", "No earlier copy was given to --since, so a tail that was cut off would not show."
        )
    else:
        _check_since(findings, log, reader.since)
    if reader.against is not None:
        from registry.workflows.against import check_data, read_theirs

        for dataset, theirs in read_theirs(reader.against, datasets, reader.options).items():
            with findings.checking("data"):
                check_data(findings, dataset, theirs, withheld or NOTHING, values=withheld is not None)


def _verify_database(findings: Findings, path: Path, reader: Reader) -> None:
    with ExitStack() as stack:
        with findings.checking("log"):
            log = stack.enter_context(_database_log(path))
            catalogue = Catalogue(log)
        with findings.checking("signature"):
            since = check_key(findings, log, reader.key)
        with findings.checking("log"):
            if not is_understood(findings, catalogue, catalogue.experiments):
                return
            check_names(catalogue)
            for experiment in catalogue.experiments:
                check_conduct(catalogue, experiment)
            check_vouching(findings, catalogue.frozen, since)
            findings.fields["experiments_frozen"] = len(catalogue.frozen)
            findings.passed(
                "log", f"All {log.size:,} entries are under the checkpoint, in an order that is allowed."
            )
        with findings.checking("completeness"):
            for entry in log.entries:
                for role in log.body(entry)["blobs"]:
                    log.blob(entry, role)
            findings.passed("completeness", "Every body and blob matches its commitment.")
        with findings.checking("time"):
            times = Times(log, reader.trust)
            findings.passed(
                "time", f"Each of {counted(len(log.of_kind('stamp')), 'stamp')} is over its checkpoint."
            )
        with findings.checking("replay"):
            findings.passed("replay", f"{counted(len(catalogue.frozen), 'frozen experiment')} to replay.")
            for experiment in catalogue.frozen:
                check_replay(findings, Study(catalogue, experiment), times, reader.run_code)
        findings.passed("results", "None is shown for a database, since that would be a read.")
        if (last := reader.keys.last_signed(log.leaves[0])) and not log.extends(last):
            findings.unconfirmed(
                "one_history", f"Its key last signed {last.size:,} entries that it does not contain."
            )
        _check_own_evidence(findings, log, catalogue.datasets, None, reader)


def _files_beside(findings: Findings, record: Record, target: Published) -> dict[str, bytes]:
    files = {name: target.beside(name) for name in record.files} if target.beside else {}
    with findings.checking("signature"):
        for name, content in files.items():
            if content is None or digest(content) != record.files[name]:
                raise VerificationError(
                    f"{name} is {'missing' if content is None else 'not the file that was signed'}."
                )
    return {name: content for name, content in files.items() if content is not None}


def _check_results(findings: Findings, record: Record, made: Publication, files: dict[str, bytes]) -> None:
    stated, same_release = record.results, record.claim.release == VERSION
    if fault := disagreement(stated, made.results(), wording=None if same_release else _WORDING):
        raise VerificationError(f"In {RESULTS}, {fault}.")
    if CALLS in files and (line := first_false_line(files[CALLS], made.calls())):
        raise VerificationError(f"Line {line:,} of {CALLS} is not what the log gives.")
    if files and same_release:
        from registry.page.drawing import draw_site

        drawn = draw_site(stated)
        for name in sorted((files.keys() | drawn.keys()) - {RESULTS, CALLS}):
            if files.get(name) != drawn.get(name):
                raise VerificationError(f"{name} does not show what {RESULTS} holds.")
    if any(made.replays):
        findings.passed(
            "results",
            "The published figures come out again, under the time and roots that the record states.",
        )
    if files and not same_release:
        findings.passed(
            "results", "Another release drew the page, so only its signature was checked. Use --html."
        )
    for found in made.reports:
        if found["owner_reported"]:
            findings.unconfirmed("results", f"{found['name']}: its figures are owner-reported.")


def _check_time(
    findings: Findings, stated: Publication, own: Publication, claimed: Times, times: Times
) -> None:
    """Whether the reader can confirm each time that the record relies on."""
    unknown = ", ".join(sorted(times.untrusted)) or "its witness"
    for study, theirs, ours in zip(own.studies, stated.replays, own.replays, strict=True):
        name, experiment = study.terms.name, study.experiment
        events = [entry.at for entry in (experiment.freeze, experiment.withdrawal) if entry]
        lost = any(times.attestation(at) is None and claimed.attestation(at) for at in events)
        if ours and len(ours.void):
            findings.unconfirmed(
                "time",
                f"{name}: the value for {ours.label(ours.void[0])} was logged before it closed, and is void.",
            )
        elif theirs and ours:
            lost = lost or any(
                len(theirs.rows(each)) != len(ours.rows(each)) for each in ("prospective", "self_dated")
            )
        if lost:
            findings.unconfirmed(
                "time",
                f"{name}: its times rest on {unknown}, which you have not said you trust. See --tsa-root.",
            )
    if times.attestations:
        findings.passed(
            "time", f"Attested by {', '.join(sorted({each.authority for each in times.attestations}))}."
        )
    else:
        findings.passed(
            "time", "No authority that you trust has stamped it, so no call counts as prospective."
        )


def _check_witnessed(findings: Findings, own: Publication) -> None:
    """An authority would stamp two logs with opposite calls alike. A witness cosigns only one."""
    for found in filter(None, own.replays):
        if count := int(found.segments.unwitnessed.sum()):
            findings.unconfirmed(
                "one_history",
                f"{found.study.terms.name}: no witness that you trust cosigned {counted(count, 'prospective call')} in "
                "time, so the owner could have kept another log with other calls. See --witness.",
            )


def _verify_record(findings: Findings, target: Published, reader: Reader) -> Publication | None:
    with findings.checking("signature"):
        try:
            record = Record(target.record)
        except LaterFormatError as error:
            findings.unconfirmed("signature", str(error))
            return None
        log, claim = record.log, record.claim
        since = check_key(findings, log, reader.key)
    files = _files_beside(findings, record, target)
    with findings.checking("log"):
        log.check_against(record.note)
        catalogue = Catalogue(log)
        findings.fields["experiments_frozen"] = len(catalogue.frozen)
        if (
            not set(claim.experiments) <= {each.ordinal for each in catalogue.frozen}
            and not catalogue.not_understood
        ):
            raise VerificationError("It publishes an experiment that was never frozen.")
        chosen = [each for each in catalogue.frozen if each.ordinal in claim.experiments]
        if not is_understood(findings, catalogue, chosen):
            return None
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
        for entry, role in opened_blobs(entries, studies):
            log.blob(entry, role)
        share = f"{len(chosen)} of {counted(len(catalogue.frozen), 'frozen experiment')}"
        findings.passed("completeness", f"It shows {share}, with every read of the data and every stamp.")
    with findings.checking("time"):
        times = Times(log, reader.trust)
        claimed = times if _alike(claim.trust, reader.trust) else Times(log, claim.trust, times)
    with findings.checking("replay"):
        code_run = [study for study in studies if check_replay(findings, study, times, reader.run_code)]
    with findings.checking("results"):
        owners = {each["name"]: each for each in record.results["reports"]}
        stated = publication(studies, claimed, claim.time, owners, studies)
        _check_results(findings, record, stated, files)
        own = publication(studies, times, reader.now, owners, code_run)
    with findings.checking("time"):
        # Unrun code loses credit too, but that is the replay's finding, not the clock's.
        unrun = any(each.terms.calls_from == "code" and each not in code_run for each in studies)
        alike = publication(studies, times, reader.now, owners, studies) if unrun else own
        _check_time(findings, stated, alike, claimed, times)
    _check_witnessed(findings, own)
    _check_own_evidence(
        findings, log, list(dict.fromkeys(each.dataset for each in studies)), claim.withheld, reader
    )
    findings.fields |= {"published": record.results["published"], "reports": own.reports}
    return replace(own, time=claim.time)


def _alike(one: Trust, other: Trust) -> bool:
    return (set(one.roots), set(one.witnesses)) == (set(other.roots), set(other.witnesses))


def _write_page(own: Publication, document: dict[str, Any], path: Path) -> None:
    from registry.page.drawing import draw_confirmed

    try:
        path.write_bytes(draw_confirmed(own.results(), document))
    except OSError as error:
        raise UnavailableError(
            f"{path} cannot be written: {error.strerror}.", "Give --html another file."
        ) from None


def verify(target: Target, reader: Reader, html: Path | None) -> dict[str, Any]:
    """Raises VerificationError, with the findings, if any check fails."""
    findings, opened = Findings(), open_target(target)
    if isinstance(opened, Path):
        if html:
            raise InputError(
                "--html draws a published record, not a database.", "Run `registry publish` first."
            )
        _verify_database(findings, opened, reader)
    elif (own := _verify_record(findings, opened, reader)) and html:
        _write_page(own, findings.document() | {"checked": format_time(reader.now)}, html)
    return findings.document()
