"""The checks that a record and a database share: who signed, whether the order holds, and the replay."""

from collections.abc import Sequence

from registry.data.history import History
from registry.errors import InputError, VerificationError
from registry.ledger.log import Log
from registry.ledger.note import VerifierKey
from registry.protocol.appends import hidden_revision
from registry.protocol.bodies import LAST_MOMENT, SCORING
from registry.protocol.catalogue import Catalogue, Dataset, Experiment
from registry.protocol.conduct import check_method
from registry.protocol.effort import MAX_EFFORT
from registry.protocol.facts import withdrawn_at
from registry.protocol.observations import without_void
from registry.protocol.remake import public_fault, rule_fault
from registry.protocol.study import Study
from registry.protocol.times import Times
from registry.workflows.findings import Findings
from registry.workflows.launching import Launches, packages_of


def check_key(findings: Findings, log: Log, key: VerifierKey | None) -> int:
    """Returns the entry from which the reader's key vouches for the log."""
    findings.fields |= {"key": str(log.key), "origin": log.origin, "size": log.size}
    if key is None:
        findings.passed(
            "signature",
            "It is signed by the key shown. No --key was given, so whose that is was not checked.",
        )
        return 0
    since = next((at for at, each in log.key_history() if each == key), None)
    if since is None:
        raise VerificationError(f"It is signed by {log.key}, not by the key that you gave.")
    successor = "" if key == log.key else ", or by one to which that key handed the log"
    findings.passed("signature", f"It is signed by the key that you gave{successor}.")
    return since


def check_vouching(findings: Findings, experiments: Sequence[Experiment], since: int) -> None:
    """Anyone can hand an old log to a key, with that key's consent, so a key vouches forward only."""
    for experiment in experiments:
        if experiment.freeze and experiment.freeze.at < since:
            note = (
                f"{experiment.name} was frozen before that key took over. Give the earlier key to confirm it."
            )
            findings.unconfirmed("signature", note)


def is_understood(findings: Findings, catalogue: Catalogue, experiments: Sequence[Experiment]) -> bool:
    """An entry that cannot be read might change any result, so nothing after this is confirmed."""
    later = catalogue.not_understood or [
        each.freeze
        for each in experiments
        if each.freeze and catalogue.log.body(each.freeze)["scoring"] != SCORING
    ]
    if later:
        findings.unconfirmed(
            "log", f"A later release wrote {later[0]}, which this one cannot read. Upgrade registry."
        )
    return not later


def is_affordable(findings: Findings, check: str, effort: int) -> bool:
    if effort > MAX_EFFORT:
        findings.unconfirmed(
            check,
            f"Checking it would take about {effort:.0e} operations, and the limit is {MAX_EFFORT:.0e}. "
            "Ask its owner to publish fewer or smaller experiments at a time.",
        )
    return effort <= MAX_EFFORT


def check_revisions(
    findings: Findings, dataset: Dataset, history: History, claimed: Times, times: Times
) -> None:
    """Only a void value may be replaced without a revision, and a private authority can void any."""

    def hidden(under: Times) -> object:
        return hidden_revision(dataset, without_void(dataset, history, under, LAST_MOMENT - 1)[0])

    if not hidden_revision(dataset, history) or not (entry := hidden(times)):
        return
    if hidden(claimed):
        raise VerificationError(f"Values are replaced in {entry}, which does not admit to revising them.")
    findings.unconfirmed(
        "time", f"Only an authority that you do not trust voids the values that {entry} replaces."
    )


def _check_code(findings: Findings, study: Study, times: Times) -> bool:
    name, launches = study.terms.name, Launches()
    try:
        fault = rule_fault(study, study.runner(launches), withdrawn_at(study.experiment, times))
    except InputError as error:
        fault = error.message.rstrip(".")
    if fault is None:
        findings.passed("replay", f"{name}: its code was run, and gave the logged setting and calls.")
        return True
    if launches.failures:
        findings.unconfirmed(
            "replay", f"{name}: its code failed here ({launches.failures[0].message}), and {fault}."
        )
    elif (here := packages_of(study.method)) != study.packages:
        versions = ", ".join(f"{package} {version}" for package, version in here.items())
        findings.unconfirmed(
            "replay", f"{name}: {fault}, but under other versions than it was frozen with ({versions})."
        )
    elif fault.endswith("is not in the log"):
        findings.unconfirmed(
            "replay", f"{name}: {fault}. The code may have crashed or run out of time for its owner."
        )
    else:
        raise VerificationError(f"In {name}, {fault}.")
    return False


def check_replay(findings: Findings, study: Study, times: Times, run_code: bool) -> bool:
    """Returns whether the experiment's code was run and bore its log out."""
    name, source = study.terms.name, study.terms.calls_from
    check_method(study)
    if not study.scorable:
        findings.unconfirmed(
            "replay", f"{name}: data that it needs is withheld, so its results are owner-reported."
        )
        return False
    fault = public_fault(study)
    if not fault and source == "rule" and study.has_inputs:
        fault = rule_fault(study, None, 0)
    if fault:
        raise VerificationError(f"In {name}, {fault}.")
    if source == "submitted":
        findings.passed("replay", f"{name}: its calls were submitted, and each stands by its own entry.")
    elif not study.has_inputs:
        hidden = "its rule is" if study.withheld.rule else "an input is"
        findings.unconfirmed(
            "replay", f"{name}: {hidden} withheld, so its calls are scored as the owner logged them."
        )
    elif source == "rule":
        findings.passed("replay", f"{name}: the setting, the fit and every logged call follow from the rule.")
    elif run_code:
        return _check_code(findings, study, times)
    else:
        note = (
            f"{name}: its code was not run, so its calls are scored as logged. Read it, then add --run-code."
        )
        findings.unconfirmed("replay", note)
    return False
