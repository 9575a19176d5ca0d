"""Which datasets and experiments a log holds, and the entries of each.

It is built from the leaves, which every reader has, and opens a body only when asked for a name or a term.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from registry.data.periods import Calendar, parse_close, parse_period
from registry.errors import InputError, VerificationError
from registry.ledger.entries import Body, Entry
from registry.ledger.log import Log
from registry.protocol.bodies import check_leaf, is_name, is_understood

if TYPE_CHECKING:
    from registry.protocol.reads import Read

_REPEATABLE = ("append", "calls", "call", "note", "read", "stamp")  # once allowed, always allowed


class _Subject:
    def __init__(self, log: Log, ordinal: int) -> None:
        self.log = log
        self.ordinal = ordinal
        self.entries: defaultdict[str, list[Entry]] = defaultdict(list)  # by kind

    def latest(self, kind: str) -> Entry | None:
        return self.entries[kind][-1] if self.entries[kind] else None


class Dataset(_Subject):
    def __init__(self, log: Log, ordinal: int) -> None:
        super().__init__(log, ordinal)
        # By position, the new series and all blobs of each append that has been opened and checked.
        self.batches: dict[int, tuple[list[str], dict[str, bytes]]] = {}
        self.reads: list[Read] = []  # those decoded so far

    @property
    def is_open(self) -> bool:
        return self.log.is_open(self.entries["dataset"][0])

    @property
    def definition(self) -> Body:
        return self.log.body(self.entries["dataset"][0])

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @cached_property
    def calendar(self) -> Calendar:
        if self.definition["close"] is not None:
            try:
                parse_close(self.definition["close"])
            except InputError as error:
                raise VerificationError(f"The dataset {self.name} has no valid closing time.") from error
        return Calendar(self.definition["frequency"], self.definition["close"])

    @property
    def extent(self) -> Body:
        """The latest append's account of the whole dataset: `columns`, `first`, `last` and `weekends`."""
        if not self.entries["append"]:
            raise VerificationError(f"The dataset {self.name} has no observations.")
        return self.log.body(self.entries["append"][-1])

    def period(self, label: str) -> int:
        """Reads a period that an entry names."""
        try:
            return parse_period(label, self.calendar.frequency)
        except InputError as error:
            raise VerificationError(f"An entry names a period wrongly. {error.message}") from error

    @property
    def first(self) -> int:
        return self.period(self.extent["first"])

    @property
    def last(self) -> int:
        return self.period(self.extent["last"])

    @property
    def layout(self) -> Body:
        """How its files are read."""
        entry = self.latest("layout")
        fixed = {key: self.definition[key] for key in ("frequency", "aggregate")}
        return (self.log.body(entry)["layout"] if entry else {}) | fixed


class Experiment(_Subject):
    @property
    def draft(self) -> Entry:
        """The methodology as it stands. No draft may follow a freeze."""
        return self.entries["draft"][-1]

    @property
    def is_open(self) -> bool:
        return self.log.is_open(self.draft)

    @property
    def terms(self) -> Body:
        terms: Body = self.log.body(self.draft)["terms"]
        return terms

    @property
    def name(self) -> str:
        if not is_name(name := self.terms.get("name")):
            raise VerificationError(f"The name in {self.draft} is malformed.")
        return str(name)

    @property
    def freeze(self) -> Entry | None:
        return self.latest("freeze")

    @property
    def fit(self) -> Entry | None:
        """The freeze, or else the last fit of the methodology as it stands."""
        entry = self.freeze or self.latest("fit")
        return entry if entry and entry.at > self.draft.at else None

    @property
    def withdrawal(self) -> Entry | None:
        return self.latest("withdraw")

    @property
    def is_draft(self) -> bool:
        return not (self.freeze or self.withdrawal)


class Catalogue:
    """Raises VerificationError if the leaves are in an order that the protocol forbids."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.datasets: list[Dataset] = []
        self.experiments: list[Experiment] = []
        self.not_understood: list[Entry] = []
        self._filed = 0
        self._routine: dict[tuple[object, ...], list[list[Entry]]] = {}  # where each repeatable leaf goes
        self.catch_up()

    def catch_up(self) -> None:
        """Files the entries that the log has gained."""
        for entry in self.log.entries[self._filed :]:
            if (shelves := self._routine.get(entry[2:])) is not None:
                for shelf in shelves:
                    shelf.append(entry)
            elif is_understood(entry):
                shelves = self._file(entry)
                if entry.kind in _REPEATABLE and entry.supersedes is None:
                    self._routine[entry[2:]] = shelves
            else:
                self.not_understood.append(entry)
                self._introduce(entry)
        self._filed = self.log.size

    def _introduce(self, entry: Entry) -> None:
        if entry.kind == "dataset":
            if entry.datasets != (len(self.datasets),):
                raise VerificationError(f"Datasets are numbered in order, but {entry} breaks it.")
            self.datasets.append(Dataset(self.log, len(self.datasets)))
        elif entry.kind == "draft" and entry.experiment == len(self.experiments):
            self.experiments.append(Experiment(self.log, len(self.experiments)))

    def _file(self, entry: Entry) -> list[list[Entry]]:
        """Returns the lists that it joined."""
        check_leaf(entry)
        self._introduce(entry)
        try:
            subjects: list[_Subject] = [self.datasets[ordinal] for ordinal in entry.datasets]
            if entry.supersedes is not None and not self.experiments[entry.supersedes].freeze:
                raise VerificationError(f"What {entry} supersedes was never frozen.")
            if entry.experiment is not None:
                _check_turn(self.experiments[entry.experiment], entry)
                subjects.append(self.experiments[entry.experiment])
        except IndexError:
            raise VerificationError(f"The leaf of {entry} names something that does not exist yet.") from None
        shelves = [subject.entries[entry.kind] for subject in subjects]
        for shelf in shelves:
            shelf.append(entry)
        return shelves

    def dataset_of(self, experiment: Experiment) -> Dataset:
        return self.datasets[experiment.draft.datasets[0]]

    def linked(self, dataset: Dataset) -> list[Dataset]:
        """A dataset and all that hold the same data under other names, however indirectly."""
        group = [dataset]
        for member in group:
            ordinals = {ordinal for link in member.entries["link"] for ordinal in link.datasets}
            group += [
                self.datasets[ordinal] for ordinal in sorted(ordinals) if self.datasets[ordinal] not in group
            ]
        return group

    def experiments_on(self, datasets: Iterable[Dataset]) -> list[Experiment]:
        ordinals = {dataset.ordinal for dataset in datasets}
        return [experiment for experiment in self.experiments if experiment.draft.datasets[0] in ordinals]

    @property
    def frozen(self) -> list[Experiment]:
        return [experiment for experiment in self.experiments if experiment.freeze]

    def successors(self, experiment: Experiment) -> list[Experiment]:
        return [other for other in self.frozen if other.draft.supersedes == experiment.ordinal]

    def find_dataset(self, name: str) -> Dataset | None:
        return next((each for each in self.datasets if each.is_open and each.name == name), None)

    def find_experiment(self, name: str) -> Experiment | None:
        return next((each for each in self.experiments if each.is_open and each.name == name), None)

    def dataset(self, name: str) -> Dataset:
        if found := self.find_dataset(name):
            return found
        known = [each.name for each in self.datasets if each.is_open]
        raise _not_found("dataset", name, known, "Create it with `registry append NAME FILE`.")

    def experiment(self, name: str) -> Experiment:
        if found := self.find_experiment(name):
            return found
        known = [each.name for each in self.experiments if each.is_open]
        raise _not_found(
            "experiment", name, known, "Start one with `registry new NAME`, then fit or freeze it."
        )


def _check_turn(experiment: Experiment, entry: Entry) -> None:
    if entry.kind in ("draft", "fit", "freeze") and not experiment.is_draft:
        raise VerificationError(f"The experiment of {entry} was already frozen or withdrawn.")
    if entry.kind in ("call", "grid") and not experiment.freeze:
        raise VerificationError(f"The experiment of {entry} was not yet frozen.")
    if entry.kind == "withdraw" and experiment.withdrawal:
        raise VerificationError(f"The experiment of {entry} was already withdrawn.")
    if entry.kind in ("fit", "freeze"):
        draft = experiment.draft
        if (entry.datasets, entry.supersedes) != (draft.datasets, draft.supersedes):
            raise VerificationError(f"The leaf of {entry} disagrees with its draft.")


def _not_found(what: str, name: str, known: list[str], advice: str) -> InputError:
    from difflib import get_close_matches

    if near := get_close_matches(name, known + [f"{each}.toml" for each in known], 1):
        advice = f"Did you mean {near[0].removesuffix('.toml')}?"
    elif known:
        advice = f"There are: {', '.join(known[:12])}."
    return InputError(f"There is no {what} named {name[:80]!r}.", advice)
