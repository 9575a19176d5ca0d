"""Whether an experiment's entries keep the protocol. An owner can sign anything, so order is checked too."""

from registry.errors import VerificationError
from registry.ledger.entries import Entry
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.fitting import check_calendar
from registry.protocol.reads import Holdout, Span
from registry.protocol.sealed_method import Method
from registry.protocol.study import Study
from registry.protocol.trials import fitted_drafts, new_trials
from registry.rules.terms import Terms


def _require(holds: object, experiment: Experiment, fault: str) -> None:
    if not holds:
        raise VerificationError(f"In {experiment.name}, {fault}.")


def _covers(outer: Span, inner: Span) -> bool:
    return outer.first <= inner.first and inner.last <= outer.last


def check_names(catalogue: Catalogue) -> None:
    for subjects in (catalogue.datasets, catalogue.experiments):
        names = [each.name for each in subjects if each.is_open]
        if len(set(names)) < len(names):
            raise VerificationError("Two datasets, or two experiments, have one name.")


def _check_drafts(catalogue: Catalogue, experiment: Experiment) -> None:
    for draft in experiment.entries["draft"]:
        stated = catalogue.log.body(draft)["terms"]
        terms = Terms.decode(stated)
        _require(terms.encode() == stated, experiment, f"the terms of {draft} are not written out in full")
        _require(terms.name == experiment.name, experiment, f"{draft} has another name")
    dataset = catalogue.dataset_of(experiment)
    _require(
        experiment.terms["dataset"] == dataset.name,
        experiment,
        "the terms name another dataset than the leaf",
    )


def _check_fit(catalogue: Catalogue, experiment: Experiment, entry: Entry) -> None:
    log, dataset = catalogue.log, catalogue.datasets[entry.datasets[0]]
    body, draft = log.body(entry), max(each for each in experiment.entries["draft"] if each.at < entry.at)
    _require(body["draft"] == draft.at, experiment, f"{entry} does not follow the draft that it names")
    _require(body["cut"] == (log.body(draft)["cut"] or body["last"]), experiment, f"{entry} moves the cut")
    if dataset is not catalogue.dataset_of(experiment):  # an earlier dataset need not be disclosed
        return
    fitted_on = Span(dataset.period(body["first"]), dataset.period(body["cut"]))
    _require(
        fitted_on.first <= fitted_on.last <= dataset.period(body["last"]),
        experiment,
        f"{entry} has no periods",
    )
    reads = [read for read in Holdout.of(catalogue, experiment).own if draft.at < read.entry.at < entry.at]
    logged = any(
        read.granted and read.purpose == entry.kind and _covers(read.span, fitted_on) for read in reads
    )
    _require(logged, experiment, f"no read was logged for {entry}")


def _check_holdout(catalogue: Catalogue, experiment: Experiment) -> None:
    log, holdout, freeze = catalogue.log, Holdout.of(catalogue, experiment), experiment.freeze
    _require(
        all(read.span.first <= read.span.last for read in holdout.reads), experiment, "a read names no period"
    )
    purposes = [read.purpose for read in holdout.openings]
    allowed: list[list[str]] = [[], ["evaluate"], ["grid"], ["evaluate", "grid"]]
    _require(purposes in allowed, experiment, "the holdout was evaluated more often than is allowed")
    for read in holdout.openings:
        _require(
            freeze and freeze.at < read.entry.at, experiment, "the holdout was evaluated before the freeze"
        )
        _require(
            holdout.span and _covers(read.span, holdout.span),
            experiment,
            f"{read.entry} understates its periods",
        )
    if holdout.openings and holdout.before_freeze:
        _require(
            holdout.openings[0].body["reason"], experiment, "a reused holdout was evaluated with no reason"
        )
    for entry in experiment.entries["calls"]:
        if log.body(entry)["part"] == "holdout":
            opened = holdout.openings and holdout.openings[0].entry.at < entry.at
            _require(opened, experiment, f"{entry} scores the holdout before any read of it")
    for entry in experiment.entries["grid"]:
        opened = any(read.purpose == "grid" and read.entry.at < entry.at for read in holdout.openings)
        _require(opened, experiment, f"{entry} scores the holdout before any read of it")


def check_conduct(catalogue: Catalogue, experiment: Experiment) -> None:
    """Raises VerificationError, or InputError for terms that are not valid."""
    _check_drafts(catalogue, experiment)
    for entry in (*experiment.entries["fit"], *experiment.entries["freeze"]):
        _check_fit(catalogue, experiment, entry)
    _check_holdout(catalogue, experiment)
    foreign = "calls" if experiment.terms["calls_from"] == "submitted" else "call"
    _require(
        not experiment.entries[foreign], experiment, "calls come from somewhere that the terms do not name"
    )


def check_publishable(study: Study) -> None:
    catalogue, experiment, dataset = study.catalogue, study.experiment, study.dataset
    holdout = Holdout.of(catalogue, experiment)
    _require(holdout.status != "sealed", experiment, "the holdout is published though it was never evaluated")
    whole, latest = Span(dataset.first, dataset.last), dataset.entries["append"][-1]
    reads = [
        read for read in holdout.reads if read.granted and read.purpose == "publish" and read.entry > latest
    ]
    _require(
        any(_covers(read.span, whole) for read in reads),
        experiment,
        "no read was logged for this publication",
    )


def check_method(study: Study) -> None:
    """The public terms and counts against the methodology itself, where that is disclosed."""
    catalogue, experiment, log = study.catalogue, study.experiment, study.log
    check_calendar(study.terms, study.plan.calendar, study.plan.last)
    if study.withheld.rule:
        return
    written = study.method.methodology
    _require(
        written.terms.encode() == experiment.terms, experiment, "the terms are not those of the methodology"
    )
    predecessor = None if study.entry.supersedes is None else catalogue.experiments[study.entry.supersedes]
    named = predecessor and (predecessor.name if predecessor.is_open else written.supersedes or "")
    _require(
        written.supersedes == named, experiment, "the leaf and the methodology supersede different things"
    )
    methods = [Method.logged(log, draft) for draft in fitted_drafts(catalogue, [experiment], log.size)]
    tried = sum(new_trials(method, methods[:number]) for number, method in enumerate(methods))
    stated = sum(log.body(read)["trials"] for read in experiment.entries["read"])
    _require(stated == tried, experiment, f"{stated:,} trials are stated, but {tried:,} were made")
    on_dataset = sum(read.body["dataset_trials"] for read in Holdout.of(catalogue, experiment).reads)
    _require(on_dataset >= new_trials(study.method, []), experiment, "the dataset's trials are understated")
