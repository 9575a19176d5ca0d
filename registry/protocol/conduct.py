"""Whether an experiment's entries keep the protocol. An owner can sign anything, so order is checked too."""

from bisect import bisect_left

from registry.data.periods import parse_end
from registry.errors import VerificationError
from registry.ledger.entries import Entry
from registry.protocol.catalogue import Catalogue, Dataset, Experiment
from registry.protocol.fitting import check_calendar
from registry.protocol.reads import Holdout, Read, Span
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


def _is_its_cut(dataset: Dataset, terms: Terms, stated: str | None) -> bool:
    """As far as it shows without values. A daily cut may fall back to the last day that had one."""
    if stated is None or terms.cut == "none":
        return stated is None and terms.cut == "none"
    if terms.cut.endswith("%"):
        return True
    frequency = dataset.calendar.frequency
    return 0 <= parse_end(terms.cut, frequency) - dataset.period(stated) <= (7 if frequency == "daily" else 0)


def _check_drafts(catalogue: Catalogue, experiment: Experiment) -> None:
    dataset = catalogue.dataset_of(experiment)
    for draft in experiment.entries["draft"]:
        body = catalogue.log.body(draft)
        terms = Terms.decode(body["terms"])
        _require(
            terms.encode() == body["terms"], experiment, f"the terms of {draft} are not written out in full"
        )
        _require(terms.name == experiment.name, experiment, f"{draft} has another name")
        if draft.datasets == (dataset.ordinal,):  # an earlier dataset need not be disclosed
            _require(
                terms.dataset == dataset.name, experiment, "the terms name another dataset than the leaf"
            )
            _require(_is_its_cut(dataset, terms, body["cut"]), experiment, f"{draft} moves the cut")


def _latest_before(entries: list[Entry], entry: Entry) -> Entry | None:
    place = bisect_left(entries, entry)
    return entries[place - 1] if place else None


def _check_fit(catalogue: Catalogue, experiment: Experiment, entry: Entry, reads: list[Read]) -> None:
    """`reads` are the experiment's granted ones for this kind of entry."""
    log, dataset = catalogue.log, catalogue.datasets[entry.datasets[0]]
    body, drafts = log.body(entry), experiment.entries["draft"]
    draft = _latest_before(drafts, entry) or drafts[0]
    _require(body["draft"] == draft.at, experiment, f"{entry} does not follow the draft that it names")
    _require(body["cut"] == (log.body(draft)["cut"] or body["last"]), experiment, f"{entry} moves the cut")
    if dataset is not catalogue.dataset_of(experiment):
        return
    first, cut, last, anchor = (dataset.period(body[key]) for key in ("first", "cut", "last", "anchor"))
    append = _latest_before(dataset.entries["append"], entry)
    _require(
        append
        and first <= min(cut, anchor) <= max(cut, anchor) <= last <= dataset.period(log.body(append)["last"]),
        experiment,
        f"the periods of {entry} are out of order, or were not yet in the log",
    )
    place = bisect_left(reads, entry.at, key=lambda read: read.entry.at)
    logged = (
        place and draft.at < reads[place - 1].entry.at and _covers(reads[place - 1].span, Span(first, cut))
    )
    _require(logged, experiment, f"no read was logged for {entry}")


def _check_calls(catalogue: Catalogue, experiment: Experiment) -> None:
    foreign = "calls" if experiment.terms["calls_from"] == "submitted" else "call"
    _require(
        not experiment.entries[foreign], experiment, "calls come from somewhere that the terms do not name"
    )
    log = catalogue.log
    for entry in experiment.entries["calls"]:
        body = log.body(entry)
        fit, append = (log.entries[min(body[key], entry.at)] for key in ("fit", "through"))
        fitted = fit.kind in ("fit", "freeze") and fit.experiment == experiment.ordinal
        _require(
            fitted and append.kind == "append" and append.datasets == fit.datasets,
            experiment,
            f"{entry} does not name an earlier fit and vintage",
        )


def _was_known_reused(catalogue: Catalogue, holdout: Holdout) -> bool:
    """At its evaluation. A link that came later may have brought in reads that nobody could count then."""
    dataset, opened = catalogue.dataset_of(holdout.experiment), holdout.openings[0].entry
    grew = any(link > opened for member in catalogue.linked(dataset) for link in member.entries["link"])
    return any(not grew or read.entry.datasets == (dataset.ordinal,) for read in holdout.before_freeze)


def _check_holdout(catalogue: Catalogue, holdout: Holdout) -> None:
    experiment, openings = holdout.experiment, holdout.openings
    log, freeze = catalogue.log, experiment.freeze
    _require(
        all(read.span.first <= read.span.last for read in holdout.reads), experiment, "a read names no period"
    )
    purposes = [read.purpose for read in openings]
    allowed: list[list[str]] = [[], ["evaluate"], ["grid"], ["evaluate", "grid"]]
    _require(purposes in allowed, experiment, "the holdout was evaluated more often than is allowed")
    for read in openings:
        _require(
            freeze and freeze.at < read.entry.at, experiment, "the holdout was evaluated before the freeze"
        )
        _require(
            holdout.span and _covers(read.span, holdout.span),
            experiment,
            f"{read.entry} understates its periods",
        )
    if openings and _was_known_reused(catalogue, holdout):
        _require(openings[0].body["reason"], experiment, "a reused holdout was evaluated with no reason")
    for entry in experiment.entries["calls"]:
        if log.body(entry)["part"] == "holdout":
            opened = openings and openings[0].entry.at < entry.at
            _require(opened, experiment, f"{entry} scores the holdout before any read of it")
    _require(len(experiment.entries["grid"]) < 2, experiment, "the grid's scores are logged twice")
    for entry in experiment.entries["grid"]:
        opened = any(read.purpose == "grid" and read.entry.at < entry.at for read in openings)
        _require(opened, experiment, f"{entry} scores the holdout before any read of it")


def check_conduct(catalogue: Catalogue, experiment: Experiment) -> None:
    """Raises VerificationError, or InputError for terms that are not valid."""
    _check_drafts(catalogue, experiment)
    holdout = Holdout.of(catalogue, experiment)
    for kind in ("fit", "freeze"):
        reads = [read for read in holdout.own if read.granted and read.purpose == kind]
        for entry in experiment.entries[kind]:
            _check_fit(catalogue, experiment, entry, reads)
    _check_calls(catalogue, experiment)
    _check_holdout(catalogue, holdout)


def check_publishable(study: Study) -> None:
    catalogue, experiment, dataset = study.catalogue, study.experiment, study.dataset
    holdout = Holdout.of(catalogue, experiment)
    _require(not holdout.sealed, experiment, "the holdout is published though it was never evaluated")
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
