"""`draft`, `fit` and `freeze`."""

from dataclasses import replace
from typing import Any

from registry.errors import InputError, UnavailableError
from registry.ledger.note import encode_base64
from registry.protocol.catalogue import Experiment
from registry.protocol.fitting import Fitted, fit_methodology
from registry.protocol.grid import grid_rows
from registry.protocol.logged_calls import encode_calls
from registry.protocol.reads import Span
from registry.protocol.sealed_method import FILE, Method, code_runner
from registry.protocol.study import Study, encode_fit
from registry.protocol.trials import fitted_drafts, new_trials
from registry.workflows.advice import as_written, if_withheld
from registry.workflows.drafting import Proposal, log_draft, propose, refuse_edit
from registry.workflows.launching import Launches, packages_of
from registry.workflows.linking import link_copies
from registry.workflows.method_files import MethodSource, open_method
from registry.workflows.reading import request_read
from registry.workflows.reporting import owners_replay, report_of
from registry.workflows.results import Report
from registry.workflows.session import Session
from registry.workflows.settling import settle, study_of, warn_of_failures
from registry.workflows.stamping import stamp


def _gather(session: Session, source: MethodSource) -> tuple[Method, Experiment | None]:
    """The method, and the experiment if that is already frozen with it. Any other change to one is refused."""
    file, fetch = open_method(source)
    name = Method({FILE: file}).document.get("name")
    experiment = session.catalogue.find_experiment(name) if isinstance(name, str) else None
    if experiment is None or experiment.is_draft:
        return Method.gather(file, fetch), None
    logged = Method.logged(session.log, experiment.draft)
    try:
        method = Method.gather(file, fetch)
    except InputError:  # an edit is refused and counted even if it is not valid
        method = Method({**logged.blobs, FILE: file})
        if method.document == logged.document:
            raise
    if not (experiment.freeze and method.same_as(logged)):
        refuse_edit(session, experiment, method)
    return method, experiment


def _as_frozen(session: Session, experiment: Experiment) -> Report:
    """A repeat logs nothing, so it shows only what the freeze itself read."""
    session.observer.warn(f"{experiment.name} is already frozen with this methodology. Nothing was logged.")
    return report_of(
        session, experiment, replace(owners_replay(session, study_of(session, experiment)), sealed=True)
    )


def _read_development(session: Session, experiment: Experiment, proposal: Proposal, purpose: str) -> None:
    catalogue, dataset = session.catalogue, proposal.dataset
    drafts = fitted_drafts(catalogue, catalogue.experiments, session.log.size)
    same_data = {
        each.ordinal for each in catalogue.linked(dataset)
    }  # a draft may have moved between datasets
    counts = [
        new_trials(proposal.method, [Method.logged(session.log, each) for each in earlier])
        for earlier in (
            [each for each in drafts if each.experiment == experiment.ordinal],
            [each for each in drafts if each.datasets[0] in same_data],
        )
    ]
    span = Span(dataset.first, proposal.last if proposal.cut is None else proposal.cut)
    request_read(session, dataset, span, purpose, experiment, trials=(counts[0], counts[1]))


def _fit(session: Session, proposal: Proposal, kind: str) -> tuple[Study, Fitted]:
    """An expression is fitted before its read is logged, so that a bad one costs nothing; no figure leaves
    before the commit. Code could keep what it is handed, so its read is committed first."""
    experiment = log_draft(session, proposal)
    methodology, dataset, launches, run = proposal.methodology, proposal.dataset, Launches(strict=True), None
    if methodology.code:
        _read_development(session, experiment, proposal, kind)
        before = experiment.draft, dataset.latest("append")
        session.flush()
        if before != (experiment.draft, dataset.latest("append")) or not experiment.is_draft:
            raise UnavailableError(
                "Another command changed the experiment or its data.", "Run this one again."
            )
        panel = len(proposal.history.series) > 1
        run = code_runner(launches, proposal.method, methodology, dataset.calendar.frequency, panel)
    fitted = fit_methodology(
        methodology,
        dataset.calendar,
        proposal.history,
        session.log.size,
        proposal.cut,
        run,
        thorough=kind == "freeze",
        progress=lambda done, total: session.observer.progress("Fitting", done, total),
    )
    if not methodology.code:
        _read_development(session, experiment, proposal, kind)
    entry = session.add(
        kind,
        fitted.body() | {"draft": experiment.draft.at},
        encode_fit(fitted.search.fit if fitted.search else None, packages_of(proposal.method)),
        experiment=experiment.ordinal,
        datasets=[dataset.ordinal],
        supersedes=proposal.supersedes,
    )
    if fitted.search and (kind == "freeze" or methodology.code):
        played = fitted.played
        bases, made = played.schedule.bases(played.plan.lead), played.book.made
        calls = encode_calls(
            entry.at, "in_sample", dataset.entries["append"][-1].at, bases[made], played.book.calls[made]
        )
        session.add("calls", *calls, experiment=experiment.ordinal)
    study = study_of(session, experiment)
    warn_of_failures(session, study, launches, quote=True)
    return study, fitted


def draft(session: Session, source: MethodSource, reason: str | None) -> Report:
    with session.writing(reason):
        method, frozen = _gather(session, source)
        if frozen:
            return _as_frozen(session, frozen)
        return report_of(session, log_draft(session, propose(session, method)), None)


def fit(session: Session, source: MethodSource, reason: str | None) -> Report:
    with session.writing(reason):
        method, frozen = _gather(session, source)
        if frozen:
            return _as_frozen(session, frozen)
        if method.methodology.terms.calls_from == "submitted":
            experiment = log_draft(session, propose(session, method))
            session.observer.warn("Submitted calls have nothing to fit, so only the methodology was logged.")
            return report_of(session, experiment, None, {"grid": []})
        study, fitted = _fit(session, propose(session, method), "fit")
        for sentence in as_written(study):  # now, while it can still be mended
            session.observer.warn(sentence)
        scores = fitted.search.grid.columns if fitted.search else None
        grid = grid_rows(study.methodology.grid, {"in_sample": scores})
        return report_of(session, study.experiment, owners_replay(session, study), {"grid": grid})


def _receipt(session: Session, experiment: Experiment) -> dict[str, Any]:
    """It names the log as it was at the freeze, and gives nothing of the rule away."""
    checkpoint = session.log.checkpoint(experiment.entries["freeze"][0].at + 1)
    root = encode_base64(checkpoint.root)
    key = next(key for at, key in reversed(session.log.key_history()) if at < checkpoint.size)
    text = f"Froze {experiment.name} as entry {checkpoint.size - 1}, root {root}, under the key {key}"
    return {"key": str(key), "size": checkpoint.size, "root": root, "text": text}


def freeze(session: Session, source: MethodSource, reason: str | None) -> Report:
    with session.writing(reason):
        method, frozen = _gather(session, source)
        if frozen:
            return _as_frozen(session, frozen).adding({"receipt": _receipt(session, frozen)})
        proposal = propose(session, method)
        terms, label = proposal.methodology.terms, proposal.dataset.calendar.label
        cut = proposal.last if proposal.cut is None else proposal.cut
        preview = {
            "name": terms.name,
            "hypothesis": terms.hypothesis,
            "kind": terms.kind,
            "dataset": terms.dataset,
        }
        preview |= {
            "calls": proposal.methodology.rule or proposal.methodology.code or "submitted",
            "cut": label(cut),
        }
        holdout = [label(cut + 1), label(proposal.last)] if cut < proposal.last else None
        session.confirm("freeze", {**preview, "settings": proposal.methodology.grid.size, "holdout": holdout})
        link_copies(session, proposal.dataset)
        study, _ = _fit(session, proposal, "freeze")
        settle(session, study)
        owners_replay(session, study)  # what could not be reported must not be frozen
    extra = {
        "stamp": stamp(session),
        "receipt": _receipt(session, study.experiment),
        "advice": as_written(study) or if_withheld(study),
    }
    for sentence in extra["advice"]:
        session.observer.warn(sentence)
    return report_of(session, study.experiment, owners_replay(session, study), extra)
