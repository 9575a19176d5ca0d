"""What the log says of an experiment without a look at any observation. It needs no numpy."""

from typing import Any

from registry.data.periods import parse_end
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.reads import Holdout
from registry.protocol.times import NEVER, Times, format_time


def withdrawn_at(experiment: Experiment, times: Times) -> float:
    """When it ended, or NEVER. Once a freeze is attested, an unattested withdrawal could be back-dated."""
    withdrawal, freeze = experiment.withdrawal, experiment.freeze
    if withdrawal is None:
        return NEVER
    if freeze and times.attested(freeze.at) < NEVER:
        return times.attested(withdrawal.at)
    return times.claimed(withdrawal)


def state_of(catalogue: Catalogue, experiment: Experiment, times: Times, latest: int) -> str:
    """`latest` is the last period with an outcome."""
    if withdrawn_at(experiment, times) < NEVER:
        return "withdrawn"
    if not experiment.freeze:
        return "draft"
    until, frequency = experiment.terms.get("until"), catalogue.dataset_of(experiment).calendar.frequency
    return "ended" if until is not None and latest >= parse_end(until, frequency) else "frozen"


def name_of(experiment: Experiment) -> str:
    return experiment.name if experiment.is_open else f"undisclosed experiment {experiment.ordinal + 1}"


def _frozen(experiment: Experiment, times: Times) -> dict[str, Any] | None:
    if experiment.freeze is None:
        return None
    proof = times.attestation(experiment.freeze.at)
    return {
        "claimed": format_time(times.claimed(experiment.freeze)),
        "attested": format_time(proof.by) if proof else None,
        "authority": proof.authority if proof else None,
        "entry": experiment.freeze.at,
    }


def _withdrawal(experiment: Experiment, times: Times) -> dict[str, Any] | None:
    if experiment.withdrawal is None:
        return None
    moment = withdrawn_at(experiment, times)
    return {
        "claimed": format_time(times.claimed(experiment.withdrawal)),
        "effective": format_time(moment) if moment < NEVER else None,
        "reason": experiment.log.body(experiment.withdrawal)["reason"],
    }


def facts(catalogue: Catalogue, experiment: Experiment, times: Times) -> dict[str, Any]:
    """The fields of a report that every reader can recompute, whatever is withheld."""
    log, dataset, terms = catalogue.log, catalogue.dataset_of(experiment), experiment.terms
    holdout, label = Holdout.of(catalogue, experiment), dataset.calendar.label
    last = dataset.period(log.body(experiment.freeze)["last"]) if experiment.freeze else None
    own_reads = [log.body(entry) for entry in experiment.entries["read"]]
    drafts = experiment.entries["draft"]
    predecessor = experiment.draft.supersedes
    return {
        "name": experiment.name,
        "hypothesis": terms["hypothesis"],
        "kind": terms["kind"],
        "terms": terms,
        "dataset": {key: dataset.definition[key] for key in ("name", "frequency", "close", "aggregate")}
        | {"first": label(dataset.first), "last": label(dataset.last)}
        | {"linked": len(catalogue.linked(dataset)) - 1},
        "cut": log.body(experiment.fit or experiment.draft)["cut"],
        "frozen": _frozen(experiment, times),
        "withdrawal": _withdrawal(experiment, times),
        "holdout_status": holdout.status,
        "holdout_periods": [label(period) for period in holdout.span] if holdout.span else None,
        "reads": holdout.counts(last),
        "edits_refused": sum(log.body(each)["request"] == "edit" for each in experiment.entries["refusal"]),
        "trials": sum(body["trials"] for body in own_reads),
        "dataset_trials": sum(read.body["dataset_trials"] for read in holdout.reads) + terms["prior_trials"],
        "cuts_tried": len({(draft.datasets, log.body(draft)["cut"]) for draft in drafts}),
        "supersedes": None if predecessor is None else name_of(catalogue.experiments[predecessor]),
        "superseded_by": [name_of(each) for each in catalogue.successors(experiment)],
        "experiments_frozen": len(catalogue.frozen),
        "restored": len(log.of_kind("restore")),
    }
