"""A methodology: the terms of an experiment, and the rule or code and the settings that make its calls."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from registry.data.panel import MAX_COLUMNS, UNNAMED
from registry.errors import InputError
from registry.rules.fields import Fields, suggestion
from registry.rules.grid import Grid, parse_grid
from registry.rules.lookback import check_arguments
from registry.rules.nodes import Node
from registry.rules.terms import MAX_DEADLINE, TERM_KEYS, Terms

MAX_BYTES = 1 << 20
MAX_ATTACHMENTS = 100
_OWN_KEYS = ("rule", "code", "submitted", "inputs", "time_limit", "attachments", "supersedes", "parameters")
KEYS = (*(key for key in TERM_KEYS if key != "calls_from"), *_OWN_KEYS)

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_DURATION = re.compile(r"(\d{1,9}) ?([smhdw])", re.ASCII)
# tomllib takes time and memory that grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


@dataclass(frozen=True)
class Methodology:
    terms: Terms
    rule: str | None = None
    code: str | None = None  # a file's name
    inputs: tuple[str, ...] | None = None  # the columns handed to the code; None is all
    time_limit: float = 30.0  # seconds for one call of the code
    attachments: tuple[str, ...] = ()
    supersedes: str | None = None
    grid: Grid = field(default_factory=Grid)

    @cached_property
    def node(self) -> Node | None:
        return None if self.rule is None else self.terms.parse_rule(self.rule, "rule", self.grid.names)

    @property
    def columns(self) -> frozenset[str]:
        """All that the rule, the code's `inputs` and the terms read."""
        return self.terms.columns.union(self.node.columns if self.node else self.inputs or ())

    @property
    def rule_key(self) -> str:
        """The rule's text without regard to spacing, comments or spare brackets."""
        return self.node.text if self.node else ""

    @property
    def unused(self) -> list[str]:
        """The parameters that the rule never reads."""
        return [name for name in self.grid.names if self.node and name not in self.node.parameters]

    def check(self, columns: Collection[str], series: Sequence[str]) -> None:
        """Raises InputError, naming the key, unless this can run on these columns and series."""
        terms, named = self.terms, tuple(series) != UNNAMED
        for name in self.grid.names:
            if self.node and name in columns:
                raise InputError(f"`parameters.{name}` has the name of a column.", "Rename the parameter.")
        _require("inputs", "column", self.inputs or (), columns)
        _require("sources", "column", terms.sources, columns)
        for key, node in (terms.expressions | ({"rule": self.node} if self.node else {})).items():
            _require(key, "column", node.columns, [*columns, *(self.grid.names if key == "rule" else ())])
            picked = [name for column in node.find("column") for name in column.names[1:]]
            if not named and (picked or key == "universe" or node.find("rank")):
                raise InputError(f"`{key}` needs a panel, but the dataset has a single series.")
            _require(key, "series", picked, series)
        if self.node and self.node.find("rank") and terms.universe is None and terms.sole_series is not None:
            raise InputError(
                f"`rule` uses `rank`, but `{terms.outcome_key}` leaves only {terms.sole_series!r} to rank.",
                "Name the outcome's column alone, without a series.",
            )
        listed = terms.listed
        _require("universe", "series", listed or (), series)
        if terms.kind == "ranking":
            if len(series) < 2:
                raise InputError(
                    "`kind` is 'ranking', but the dataset has a single series.",
                    "Append a panel with --wide or --series.",
                )
            _require("benchmark", "series", [terms.benchmark] if terms.benchmark else [], series)
            ranked = len(set(listed or series) - {terms.benchmark})
            if max(terms.top) > ranked:
                raise InputError(
                    f"`top` holds {max(terms.top)} series, but only {ranked} can be ranked.", "Lower it."
                )


def _require(key: str, sort: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in sorted(set(names).difference(known)):
        raise InputError(f"`{key}` names the unknown {sort} {name[:64]!r}.", suggestion(name, known))


def read_document(data: bytes) -> dict[str, Any]:
    """Parses a methodology file's TOML. Raises InputError."""
    if len(data) > MAX_BYTES:
        raise InputError("The methodology is larger than 1 MB.", "Move long text to `attachments`.")
    try:
        text = data.decode("utf-8-sig")
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("The methodology is not UTF-8 text.", "Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("The methodology is nested too deep.") from None
    except ValueError as error:
        raise InputError(f"The methodology is not valid TOML: {str(error)[:200]}.") from None


def parse_methodology(document: Mapping[str, Any]) -> Methodology:
    """Checks all that can be checked without the data. Raises InputError, naming the key."""
    fields = Fields(document, KEYS)
    given = {"rule": "rule" in fields, "code": "code" in fields, "submitted": fields.flag("submitted")}
    if sum(given.values()) != 1:
        raise InputError(
            "Exactly one of `rule`, `code` and `submitted = true` must say where calls come from."
        )
    calls_from = next(key for key, present in given.items() if present)
    for key in ("inputs", "time_limit"):
        if key in fields and calls_from != "code":
            raise InputError(f"`{key}` applies only to `code`.", "Remove it.")
    public = {key: fields.get(key) for key in TERM_KEYS}
    terms = Terms.decode(public | {"calls_from": calls_from, "deadline": _deadline(fields)})
    table = fields.get("parameters") if "parameters" in fields else {}
    methodology = Methodology(
        terms,
        rule=fields.expression("rule"),
        code=fields.text("code"),
        inputs=fields.texts("inputs", MAX_COLUMNS),
        time_limit=fields.real("time_limit", 0.01, 86_400, Methodology.time_limit),
        attachments=fields.texts("attachments", MAX_ATTACHMENTS) or (),
        supersedes=fields.name("supersedes") if "supersedes" in fields else None,
        grid=parse_grid(table, numbers_only=calls_from == "rule"),
    )
    if calls_from == "submitted" and methodology.grid.names:
        raise InputError("`parameters` do not apply to submitted calls.", "Remove them.")
    if methodology.supersedes == terms.name:
        raise InputError("`supersedes` names the experiment itself.", "A new version needs a new `name`.")
    if methodology.node:
        for key, node in terms.expressions.items():
            for name in sorted(node.columns.intersection(methodology.grid.names)):
                raise InputError(
                    f"`{key}` uses {name!r}, which is a parameter, but only `rule` may use parameters.",
                    "Write a number there, or rename the parameter.",
                )
        check_arguments(methodology.node, methodology.grid, "rule")
    return methodology


def _deadline(fields: Fields) -> int | None:
    given = fields.get("deadline")
    if given is None:
        return None
    match = _DURATION.fullmatch(given.strip()) if isinstance(given, str) else None
    if match and (seconds := int(match[1]) * _SECONDS[match[2]]) <= MAX_DEADLINE:
        return seconds
    raise fields.wrong("deadline", 'a time of up to ten years, like "40d", "36h" or "2w"')
