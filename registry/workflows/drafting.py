"""Logging a methodology, and refusing to change a frozen one."""

from dataclasses import dataclass
from difflib import unified_diff
from typing import NoReturn

from registry.data.history import History
from registry.errors import InputError, RefusedError
from registry.protocol.catalogue import Dataset, Experiment
from registry.protocol.fitting import check_calendar, outcome_periods, periods_per_year, resolve_cut
from registry.protocol.observations import history_of, series_of, without_void
from registry.protocol.sealed_method import CODE, FILE, Method
from registry.rules.methodology import KEYS, Methodology
from registry.workflows.session import Session

_DIFF_LINES = 60


@dataclass(frozen=True)
class Proposal:
    """A methodology that has been checked against its dataset."""

    method: Method
    methodology: Methodology
    dataset: Dataset
    history: History
    cut: int | None
    last: int  # the last period with an outcome
    supersedes: int | None

    @property
    def cut_label(self) -> str | None:
        return None if self.cut is None else self.dataset.calendar.label(self.cut)


def refuse_edit(session: Session, experiment: Experiment, method: Method) -> NoReturn:
    """Only the names of the keys are logged: the attempt itself may be an idea that the owner keeps."""
    old = Method.logged(session.log, experiment.draft)
    changed = [key for key in KEYS if old.document.get(key) != method.document.get(key)]
    changed += ["its files"] * (old.files != method.files)
    detail = (
        f"it would have changed {', '.join(changed)}"
        if changed
        else "it differed from the logged methodology"
    )
    session.add("refusal", {"request": "edit", "detail": detail}, experiment=experiment.ordinal)
    diff: list[str] = []
    for role in (FILE, CODE):
        before, after = (
            each.blobs.get(role, b"").decode(errors="replace").splitlines() for each in (old, method)
        )
        diff += unified_diff(before, after, f"frozen {role}", f"this {role}", n=0, lineterm="")
    state = "frozen" if experiment.freeze else "withdrawn"
    successor = f' and `supersedes = "{experiment.name}"`' if experiment.freeze else ""
    raise RefusedError(
        f"{experiment.name} is {state}, and {detail}. The attempt was logged.",
        f"For a new version, give it a new `name`{successor}.",
        diff=[line for line in diff if not line.startswith("@@")][:_DIFF_LINES],
    )


def _predecessor(session: Session, name: str | None) -> int | None:
    if name is None:
        return None
    found = session.catalogue.find_experiment(name)
    if found is None or not found.freeze:
        raise InputError(
            f"`supersedes` names {name!r}, which is not a frozen experiment.", "See `registry status`."
        )
    return found.ordinal


def _share_as_first_logged(session: Session, methodology: Methodology, dataset: Dataset) -> int | None:
    """A cut given as a share stays where it first fell, however the data grows."""
    terms = methodology.terms
    experiment = session.catalogue.find_experiment(terms.name)
    for draft in experiment.entries["draft"] if experiment and terms.cut.endswith("%") else ():
        body = session.log.body(draft)
        if draft.datasets == (dataset.ordinal,) and body["terms"]["cut"] == terms.cut:
            return dataset.period(body["cut"])
    return None


def propose(session: Session, method: Method) -> Proposal:
    """Raises InputError, naming the key."""
    terms = method.methodology.terms
    try:
        dataset = session.catalogue.dataset(terms.dataset)
    except InputError as error:
        raise InputError(f"`dataset`: {error.message}", error.next_step) from None
    columns, calendar = dataset.extent["columns"], dataset.calendar
    method.methodology.check(columns, series_of(dataset))
    for name in method.methodology.unused:
        session.observer.warn(f"`parameters.{name}` is not used by `rule`, but its values count as trials.")
    if CODE in method.blobs:
        from registry.runner import check_source

        check_source(method.blobs[CODE], method.methodology.code or "")
    history = history_of(dataset, method.on(columns, 1).columns)
    _, void = without_void(dataset, history, session.times, session.clock())
    if len(void):
        raise InputError(
            f"The value for {calendar.label(void[0])} was logged before that period closed, so it is void.",
            "Check this machine's clock, and append the value again once the period has closed.",
        )
    periods = outcome_periods(terms, history, session.log.size)
    check_calendar(terms, calendar, int(periods[-1]))
    methodology = method.on(columns, periods_per_year(terms, calendar, periods))
    cut = _share_as_first_logged(session, methodology, dataset)
    cut = resolve_cut(terms, calendar, periods) if cut is None else cut
    supersedes = _predecessor(session, methodology.supersedes)
    return Proposal(method, methodology, dataset, history, cut, int(periods[-1]), supersedes)


def log_draft(session: Session, proposal: Proposal) -> Experiment:
    """Logs it, unless these very bytes and this cut are what the log already has."""
    catalogue, terms = session.catalogue, proposal.method.methodology.terms
    experiment = catalogue.find_experiment(terms.name)
    if experiment:
        logged = Method.logged(session.log, experiment.draft), session.log.body(experiment.draft)["cut"]
        if logged == (proposal.method, proposal.cut_label):
            return experiment
    ordinal = experiment.ordinal if experiment else len(catalogue.experiments)
    session.add(
        "draft",
        {"terms": terms.encode(), "cut": proposal.cut_label},
        proposal.method.blobs,
        experiment=ordinal,
        datasets=[proposal.dataset.ordinal],
        supersedes=proposal.supersedes,
    )
    return catalogue.experiments[ordinal]
