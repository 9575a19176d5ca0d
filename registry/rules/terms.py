"""The public part of a methodology: what is claimed and how it is scored, but not how calls are made."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from registry.data.panel import MAX_COLUMNS, MAX_SERIES
from registry.data.periods import parse_written
from registry.errors import InputError
from registry.rules.fields import MAX_INTEGER, Fields, is_text
from registry.rules.grid import Grid
from registry.rules.lookback import check_arguments, reach
from registry.rules.nodes import OVER_TIME, Node, number
from registry.rules.parser import Context, parse
from registry.rules.plans import Refit, Validation, share

KINDS = ("direction", "position", "forecast", "probability", "ranking")
MAX_HORIZON = 10_000
MAX_PERMUTATIONS = 10_000_000
MAX_SIZES = 20
MAX_DEADLINE = 3_660 * 86_400
_PERMUTATIONS = 100_000
_ONLY_FOR = {
    "cost": "position",
    "cash": "position",
    "top": "ranking",
    "benchmark": "ranking",
    "permutations": "ranking",
}


@dataclass(frozen=True)
class Terms:
    name: str
    hypothesis: str
    dataset: str
    kind: str
    cut: str
    calls_from: str = "rule"  # or "code" or "submitted"
    level: str | None = None
    returns: str | None = None
    target: str | None = None
    horizon: int = 1
    every: int = 1
    delay: int = 0
    cost: float = 0.0
    baseline: str | None = None
    periods_per_year: float | None = None
    cash: str | None = None
    universe: tuple[str, ...] | str | None = None
    sources: Mapping[str, str] = field(default_factory=dict, hash=False)
    deadline: int | None = None  # seconds
    top: tuple[int, ...] = ()
    benchmark: str | None = None
    permutations: int = _PERMUTATIONS
    until: str | None = None
    prior_trials: int = 0
    refit: Refit | None = None
    validation: Validation | None = None

    def encode(self) -> dict[str, Any]:
        """Plain JSON with every key, which `decode` reads back."""
        plain = {key: getattr(self, key) for key in TERM_KEYS}
        plain |= {key: list(value) for key, value in plain.items() if isinstance(value, tuple)}
        plain |= {key: plain[key].encode() for key in ("refit", "validation") if plain[key]}
        return plain | {"sources": dict(self.sources)}

    @classmethod
    def decode(cls, table: object) -> "Terms":
        """Trusts nothing about its input. Raises InputError, naming the key."""
        fields = Fields(table, TERM_KEYS)
        horizon = fields.whole("horizon", 1, MAX_HORIZON, 1)
        listed = not isinstance(fields.get("universe"), str)
        terms = cls(
            name=fields.name("name"),
            hypothesis=fields.text("hypothesis") or "",
            dataset=fields.name("dataset"),
            kind=fields.choice("kind", KINDS),
            cut=_cut(fields),
            calls_from=fields.choice("calls_from", ("rule", "code", "submitted")),
            level=fields.text("level"),
            returns=fields.text("returns"),
            target=fields.text("target"),
            horizon=horizon,
            every=fields.whole("every", 1, MAX_HORIZON, horizon),
            delay=fields.whole("delay", 0, MAX_HORIZON, 0),
            cost=fields.real("cost", 0, 1, 0),
            baseline=fields.expression("baseline"),
            periods_per_year=fields.real("periods_per_year", 0.01, 1e4)
            if "periods_per_year" in fields
            else None,
            cash=fields.expression("cash"),
            universe=fields.texts("universe", MAX_SERIES) if listed else fields.text("universe"),
            sources=_sources(fields),
            deadline=fields.whole("deadline", 0, MAX_DEADLINE) if "deadline" in fields else None,
            top=_top(fields),
            benchmark=fields.text("benchmark"),
            permutations=fields.whole("permutations", 1, MAX_PERMUTATIONS, _PERMUTATIONS),
            until=_period(fields, "until", 'a period such as "2030-12"') if "until" in fields else None,
            prior_trials=fields.whole("prior_trials", 0, MAX_INTEGER // 2, 0),
            refit=Refit.decode(fields.get("refit")) if "refit" in fields else None,
            validation=Validation.decode(fields.get("validation")) if "validation" in fields else None,
        )
        terms._check_keys()
        terms._check_expressions()
        return terms

    @property
    def outcome_key(self) -> str:
        return "target" if self.kind == "forecast" else "level" if self.returns is None else "returns"

    @cached_property
    def outcome(self) -> Node:
        return self._parse_plain(self.outcome_key)

    @cached_property
    def expressions(self) -> dict[str, Node]:
        """By key: the outcome, and the cash, universe and baseline where they are given."""
        found = {self.outcome_key: self.outcome}
        if self.cash is not None:
            found["cash"] = self._parse_plain("cash")
        if self.universe is not None and self._universe is not None:
            found["universe"] = self._universe
        if self.baseline is not None:
            found["baseline"] = self.parse_rule(self.baseline, "baseline")
        return found

    @property
    def outcome_columns(self) -> frozenset[str]:
        return self.outcome.columns

    @property
    def target_overlaps(self) -> bool:
        """Whether the outcome reads periods before the origin, as a twelve-month change does a month ahead."""
        spans = reach(self.outcome, Grid(), (), 0).values()
        return any(farthest is None or farthest > self.horizon for _, farthest in spans)

    @property
    def columns(self) -> frozenset[str]:
        return frozenset[str]().union(*(node.columns for node in self.expressions.values()))

    @cached_property
    def sole_series(self) -> str | None:
        """The first series named by an outcome that is the same for all of them, such as `close["SPY"]`."""
        columns = self.outcome.find("column")
        return columns[0].names[1] if columns and all(len(each.names) > 1 for each in columns) else None

    @property
    def listed(self) -> tuple[str, ...] | None:
        """The universe, where it is a list. By default one outcome gets one call, not one for every series."""
        if self.universe is None and self.sole_series is not None:
            return (self.sole_series,)
        return self.universe if isinstance(self.universe, tuple) else None

    @cached_property
    def eligible(self) -> Node:
        """In a panel, the series that may get a call: in the universe, with a value, and no benchmark."""
        own = [column for column in self.outcome.find("column") if len(column.names) == 1]
        eligible = Node("and", Node("known", *own, number(0)), self._not_benchmark)
        return eligible if self._universe is None else Node("and", eligible, self._universe)

    def parse_rule(self, text: str, key: str, parameters: Collection[str] = ()) -> Node:
        """Reads an expression that makes calls under these terms. Raises InputError."""
        history = Node("pct_change", self.outcome, number(1)) if self.outcome_key == "level" else self.outcome
        return parse(text, Context(key, self.eligible, parameters, history, self.delay + self.horizon))

    @property
    def _not_benchmark(self) -> Node:
        return Node("not", Node("among", names=() if self.benchmark is None else (self.benchmark,)))

    @cached_property
    def _universe(self) -> Node | None:
        if self.listed is not None:
            return Node("among", names=self.listed)
        return None if self.universe is None else self._parse_plain("universe")

    def _parse_plain(self, key: str) -> Node:
        return parse(getattr(self, key), Context(key, self._not_benchmark))

    def _check_keys(self) -> None:
        if not self.hypothesis:
            raise InputError("`hypothesis` is missing.", "Say in a sentence what you expect to find.")
        wanted = ["target"] if self.kind == "forecast" else ["level", "returns"]
        given = [key for key in ("level", "returns", "target") if getattr(self, key) is not None]
        if len(given) != 1 or given[0] not in wanted:
            found = " and ".join(f"`{key}`" for key in given) or "none"
            raise InputError(
                f"A {self.kind} needs one outcome, and has {found}.",
                f"Give {' or '.join(f'`{key}`' for key in wanted)} alone, naming the column.",
            )
        for key, kind in _ONLY_FOR.items():
            if self.kind != kind and getattr(self, key) != getattr(Terms, key):
                raise InputError(f"`{key}` applies only to the kind {kind!r}.", "Remove it.")
        if self.kind == "ranking" and not self.top:
            raise InputError("`top` is missing.", "Say how many series are held, like `top = [3, 5]`.")
        if self.kind == "position" and self.every != self.horizon:
            raise InputError(
                "A position is held until the next, so `every` must equal `horizon`.",
                f"To trade every {self.every} periods, write `horizon = {self.every}` and remove `every`.",
            )
        if self.deadline is not None and (self.kind, self.calls_from) != ("forecast", "submitted"):
            raise InputError("`deadline` applies only to submitted forecasts.", "Remove it.")
        if self.validation and self.calls_from == "submitted":
            raise InputError("`validation` does not apply to submitted calls.", "Remove it.")
        if self.refit and self.refit.window is not None and self.refit.window < self.horizon:
            raise InputError(
                "`refit.window` is shorter than `horizon`, so it holds no outcome.", "Lengthen it."
            )
        if self.universe == ():
            raise InputError("`universe` is empty.", "List the series that may be held, or remove it.")

    def _check_expressions(self) -> None:
        for key, node in self.expressions.items():
            check_arguments(node, Grid(), key)
        if not self.outcome_columns:
            raise InputError(
                f"`{self.outcome_key}` reads no column.", "Name the column that holds the outcome."
            )
        if self.kind == "ranking" and self.sole_series is not None:
            raise InputError(
                f"`{self.outcome_key}` is the same for every series, so there is nothing to rank.",
                "Name the column alone, without a series.",
            )
        if self.kind != "forecast" and (found := self.outcome.find(*OVER_TIME, "rank")):
            raise InputError(
                f"`{self.outcome_key}` may not use `{found[0].op}`: an outcome holds no known period.",
                "Name a column of levels in `level`, or of one-period returns in `returns`.",
            )
        if min(each.nearest for each in reach(self.outcome, Grid(), (), 0).values()) >= self.horizon:
            raise InputError(
                f"`{self.outcome_key}` is already known at the origin, so it is no outcome.",
                "Remove its `lag`.",
            )


TERM_KEYS = tuple(item.name for item in dataclasses.fields(Terms))


def _period(fields: Fields, key: str, wanted: str) -> str:
    text = fields.period(key) or ""
    try:
        parse_written(text)
    except InputError:
        raise fields.wrong(key, wanted) from None
    return text


def _cut(fields: Fields) -> str:
    given = fields.get("cut")
    if given == "none" or 0 < (share(given) or 0) <= 1:
        return str(given)
    return _period(fields, "cut", 'the last development period (like "2021-12"), a share ("70%") or "none"')


def _sources(fields: Fields) -> dict[str, str]:
    table = fields.get("sources") if "sources" in fields else {}
    fits = isinstance(table, Mapping) and len(table) <= MAX_COLUMNS
    if fits and all(is_text(column) and is_text(text) and text.strip() for column, text in table.items()):
        return dict(table)
    raise fields.wrong("sources", "a table of columns, each with text that says where anyone can check it")


def _top(fields: Fields) -> tuple[int, ...]:
    given = fields.get("top") if "top" in fields else ()
    sizes = tuple(given) if isinstance(given, list | tuple) else (given,)
    fits = len(sizes) <= MAX_SIZES and all(type(size) is int and 1 <= size <= MAX_SERIES for size in sizes)
    if fits and len(set(sizes)) == len(sizes):
        return sizes
    raise fields.wrong("top", f"a list of up to {MAX_SIZES} different sizes, like [3, 5, 10]")
