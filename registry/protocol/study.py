"""A fitted experiment, as far as one reader can see it. Nothing here depends on whom the reader trusts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from registry.data.history import History
from registry.data.panel import Ints
from registry.errors import VerificationError
from registry.ledger.entries import MAX_BODY, Entry, canonical
from registry.ledger.strict_json import decode_object
from registry.protocol.books import Book, RuleBook
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.disclosure import NOTHING, Withheld
from registry.protocol.logged_calls import LoggedBook, VouchedBook, submitted_book
from registry.protocol.observations import columns_at, history_of
from registry.protocol.reads import Holdout
from registry.protocol.schedule import Plan, Schedule
from registry.protocol.sealed_method import Launcher, Method, code_runner
from registry.rules.methodology import Methodology
from registry.rules.terms import Terms
from registry.scoring.callers import Caller, RunCode, rule_caller
from registry.scoring.fit import Fit

if TYPE_CHECKING:  # scoring and searching are imported on use, since an append needs neither
    from registry.protocol.grid import Columns
    from registry.protocol.play import Played

FIT = "fit"


def encode_fit(fit: Fit | None, packages: Mapping[str, str]) -> dict[str, bytes]:
    return {FIT: canonical({"fit": fit.encode() if fit else None, "packages": dict(packages)})}


def is_panel(catalogue: Catalogue, dataset: int, at: int) -> bool:
    """Whether a dataset had two or more series before an entry. That fixes the form of a rule's history."""
    appends = [entry for entry in catalogue.datasets[dataset].entries["append"] if entry.at < at]
    return sum(len(catalogue.log.body(entry)["new_series"]) for entry in appends) > 1


class Study:
    def __init__(
        self, catalogue: Catalogue, experiment: Experiment, withheld: Withheld = NOTHING, *, own: bool = False
    ) -> None:
        """`own` says that the reader is the owner, who logged the calls and need not make costly ones again."""
        if experiment.fit is None:
            raise VerificationError(f"The experiment {experiment.name} was never fitted.")
        self.catalogue, self.log, self.experiment = catalogue, catalogue.log, experiment
        self.withheld, self._own = withheld, own
        self.entry: Entry = experiment.fit
        self.body = body = self.log.body(self.entry)
        self.dataset = dataset = catalogue.dataset_of(experiment)
        self.terms = replace(Terms.decode(experiment.terms), periods_per_year=body["periods_per_year"])
        first, cut, last, anchor = (dataset.period(body[key]) for key in ("first", "cut", "last", "anchor"))
        self.plan = Plan(self.terms, dataset.calendar, self.entry.at, first, cut, last, anchor, body["lead"])
        self._played: dict[object, tuple[Played, Ints]] = {}

    @cached_property
    def method(self) -> Method:
        return Method.logged(self.log, self.experiment.draft)

    @cached_property
    def methodology(self) -> Methodology:
        return self.method.on(columns_at(self.dataset, self.entry.at), self.body["periods_per_year"])

    @cached_property
    def _fit_blob(self) -> dict[str, Any]:
        return decode_object(self.log.blob(self.entry, FIT), f"The fit of {self.entry}", 16 * MAX_BODY)

    @cached_property
    def fit(self) -> Fit:
        return Fit.decode(self._fit_blob.get("fit"))

    @property
    def packages(self) -> object:
        return self._fit_blob.get("packages")

    @property
    def submitted(self) -> bool:
        return self.terms.calls_from == "submitted"

    @cached_property
    def has_inputs(self) -> bool:
        """Whether the reader has the rule and all that it reads."""
        return not self.withheld.rule and not any(map(self.withheld.hides, self.methodology.columns))

    @property
    def has_calls(self) -> bool:
        return self.submitted or self.has_inputs or self.experiment.ordinal not in self.withheld.calls

    @property
    def scorable(self) -> bool:
        return self.has_calls and not any(map(self.withheld.hides, self.terms.columns))

    def replayed(self, code_was_run: bool) -> bool:
        """Whether calls are credited by their inputs, as against by their own entries."""
        return self.has_inputs and (self.terms.calls_from == "rule" or (code_was_run and not self.submitted))

    @property
    def on_trust(self) -> frozenset[str]:
        """The columns that need no timestamp: the outcome's own, and those with a named source."""
        return self.terms.outcome_columns | frozenset(self.terms.sources)

    @cached_property
    def history(self) -> History:
        return history_of(self.dataset, self.methodology.columns if self.has_inputs else self.terms.columns)

    @cached_property
    def grid_scores(self) -> "dict[str, Columns] | None":
        """Every setting on both sides, if that was read."""
        from registry.protocol.grid import decode_grid

        entry = self.experiment.latest("grid") if self.has_inputs else None
        return decode_grid(self.log, entry, self.methodology.grid.size) if entry else None

    def load(self) -> None:
        """Opens now the blobs that are otherwise opened on demand."""
        _ = self.grid_scores, self.has_inputs

    def runner(self, launch: Launcher) -> RunCode | None:
        if self.terms.calls_from != "code":
            return None
        panel = is_panel(self.catalogue, self.dataset.ordinal, self.entry.at)
        return code_runner(launch, self.method, self.methodology, self.plan.calendar.frequency, panel)

    def caller(self, run: RunCode | None = None) -> Caller:
        return rule_caller(self.methodology, self.fit, self.plan.cut, run)

    @property
    def submissions(self) -> list[tuple[Entry, int]]:
        entries = self.experiment.entries["call"]
        return [(entry, self.dataset.period(self.log.body(entry)["period"])) for entry in entries]

    def schedule(self, history: History) -> Schedule:
        return Schedule(self.plan, history, max((period for _, period in self.submissions), default=None))

    def logged_book(self, schedule: Schedule) -> LoggedBook:
        entries = self.experiment.entries["calls"]
        return LoggedBook(self.log, entries, self.plan, schedule, len(self.history.series))

    def _book(self, schedule: Schedule, replayed: bool, void: bool) -> Book:
        if self.submitted:
            return submitted_book(self.log, self.submissions, self.plan, schedule, self.history.series)
        if not replayed:
            return self.logged_book(schedule)
        refits_logged = self._own and self.terms.refit and self.experiment.freeze and not void
        if self.terms.calls_from == "code" or refits_logged:
            return VouchedBook(schedule, self.caller(), self.on_trust, self.logged_book(schedule))
        return RuleBook(schedule, len(self.history.series), self.caller(), self.on_trust)

    def play(self, early: Mapping[int, int], code_was_run: bool) -> "tuple[Played, Ints]":
        """All that the log allows to be shown, without the `early` batches' void values; and their periods."""
        from registry.protocol.play import play

        replayed = self.replayed(code_was_run)
        opened = not Holdout.of(self.catalogue, self.experiment).sealed
        key = tuple(early.items()), replayed, opened
        if key not in self._played:
            history, void = self.history.without(early)
            schedule = self.schedule(history)
            frozen = self.entry.kind == "freeze"
            book = self._book(schedule, replayed, bool(early))
            played = play(self.plan, history, schedule, book, holdout=frozen and opened, later=frozen)
            self._played[key] = played, void
        return self._played[key]
