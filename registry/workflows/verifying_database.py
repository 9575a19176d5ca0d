"""Verifying a database. Every entry is open, and no result is shown, since that would be a read."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from registry.ledger.log import Log
from registry.protocol.appends import check_appends
from registry.protocol.catalogue import Catalogue
from registry.protocol.conduct import check_conduct, check_names
from registry.protocol.effort import effort_of_order, effort_of_replay
from registry.protocol.events import counted
from registry.protocol.observations import history_of
from registry.protocol.study import Study
from registry.protocol.times import Times
from registry.workflows.auditing import (
    check_key,
    check_replay,
    check_revisions,
    check_vouching,
    is_affordable,
    is_understood,
)
from registry.workflows.evidence import Reader, check_against, check_since, database_log
from registry.workflows.findings import Findings
from registry.workflows.session import Settings


def _check_order(findings: Findings, catalogue: Catalogue, since: int) -> bool:
    """Returns whether the checks can go on."""
    experiments = catalogue.experiments
    if not is_understood(findings, catalogue, experiments):
        return False
    if not is_affordable(findings, "log", effort_of_order(catalogue, experiments)):
        return False
    check_names(catalogue)
    for experiment in experiments:
        check_conduct(catalogue, experiment)
    check_vouching(findings, catalogue.frozen, since)
    findings.fields["experiments_frozen"] = len(catalogue.frozen)
    size = catalogue.log.size
    findings.passed("log", f"All {size:,} entries are under the checkpoint, in an order that is allowed.")
    return True


def _owners_times(log: Log, times: Times) -> Times:
    """Under the roots that the owner named, but with every token checked."""
    return Times(log, replace(Settings.of(log).trust, own=False), times)


def _check_contents(findings: Findings, catalogue: Catalogue, reader: Reader) -> list[Study]:
    log = catalogue.log
    with findings.checking("completeness"):
        for entry in log.entries:
            for role in log.body(entry)["blobs"]:
                log.blob(entry, role)
        findings.passed("completeness", "Every body and blob matches its commitment.")
    with findings.checking("time"):
        times = Times(log, reader.trust)
        claimed = _owners_times(log, times)
        findings.passed(
            "time", f"Each of {counted(len(log.of_kind('stamp')), 'stamp')} is over its checkpoint."
        )
    with findings.checking("replay"):
        for dataset in catalogue.datasets:
            history = history_of(dataset)
            check_appends(dataset, history)
            check_revisions(findings, dataset, history, claimed, claimed)
        findings.passed("replay", f"{counted(len(catalogue.frozen), 'frozen experiment')} to replay.")
        studies = [Study(catalogue, experiment) for experiment in catalogue.frozen]
        studies = [each for each in studies if is_affordable(findings, "replay", effort_of_replay(each))]
        for study in studies:
            check_replay(findings, study, times, reader.run_code)
    return studies


def verify_database(findings: Findings, path: Path, reader: Reader) -> None:
    with ExitStack() as stack:
        with findings.checking("log"):
            log = stack.enter_context(database_log(path))
            catalogue = Catalogue(log)
        with findings.checking("signature"):
            since = check_key(findings, log, reader.key)
        history = check_since(findings, log, reader)
        with findings.checking("log"):
            if not _check_order(findings, catalogue, since):
                return
        studies = _check_contents(findings, catalogue, reader)
        findings.passed("results", "None is shown for a database, since that would be a read.")
        if (last := reader.keys.last_signed(log.leaves[0])) and not log.extends(last):
            with database_log(path) as current:  # another command may have written meanwhile
                if not current.extends(last):
                    findings.unconfirmed(
                        "one_history", f"Its key last signed {last.size:,} entries that it does not contain."
                    )
        findings.passed("one_history", history)
        check_against(findings, catalogue.datasets, studies, None, reader)
