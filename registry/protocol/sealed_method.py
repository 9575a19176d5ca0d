"""A methodology as bytes: the file, and the code and attachments that it names, as they were when logged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Protocol

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.data.periods import Frequency
from registry.ledger.entries import Entry
from registry.ledger.log import Log
from registry.rules.methodology import Methodology, parse_methodology, read_document
from registry.scoring.callers import RunCode

FILE, CODE, ATTACHMENT = "methodology", "code", "attachment/"


@dataclass(frozen=True)
class Method:
    blobs: Mapping[str, bytes]

    @classmethod
    def gather(cls, file: bytes, fetch: Callable[[str], bytes]) -> "Method":
        """Copies in whatever the file names. Roles are numbered, since a file's name can give a rule away."""
        methodology = parse_methodology(read_document(file))
        blobs = {FILE: file} | ({CODE: fetch(methodology.code)} if methodology.code else {})
        return cls(
            blobs | {f"{ATTACHMENT}{n}": fetch(name) for n, name in enumerate(methodology.attachments)}
        )

    @classmethod
    def logged(cls, log: Log, draft: Entry) -> "Method":
        return cls({role: log.blob(draft, role) for role in {FILE: None} | log.body(draft)["blobs"]})

    @cached_property
    def document(self) -> dict[str, Any]:
        return read_document(self.blobs[FILE])

    @cached_property
    def methodology(self) -> Methodology:
        return parse_methodology(self.document)

    @property
    def attachments(self) -> dict[str, bytes]:
        return {name: self.blobs[f"{ATTACHMENT}{n}"] for n, name in enumerate(self.methodology.attachments)}

    @property
    def files(self) -> dict[str, bytes]:
        return {role: content for role, content in self.blobs.items() if role != FILE}

    def same_as(self, other: "Method") -> bool:
        """Comments and layout are not content. The order of parameters is, since it settles ties."""
        order = [list(each.document.get("parameters", ())) for each in (self, other)]
        return (self.document, self.files, order[0]) == (other.document, other.files, order[1])

    @property
    def trial_key(self) -> tuple[object, ...]:
        """What, with a setting, makes one trial. A new cut, baseline or wording makes none."""
        terms = self.methodology.terms
        code = (
            sorted(sha256(content).digest() for content in self.files.values()) if CODE in self.blobs else []
        )
        outcome = (
            terms.kind,
            terms.level,
            terms.returns,
            terms.target,
            terms.horizon,
            terms.every,
            terms.delay,
        )
        return self.methodology.rule_key, code, outcome, terms.cost, terms.universe, terms.top, terms.refit

    def on(self, columns: Sequence[str], periods_per_year: float) -> Methodology:
        """The methodology with the defaults that depend on its dataset filled in."""
        found = self.methodology
        inputs = tuple(columns) if found.code and found.inputs is None else found.inputs
        return replace(found, inputs=inputs, terms=replace(found.terms, periods_per_year=periods_per_year))


class Launcher(Protocol):
    """Starts Python rules. Running code is I/O, so the caller supplies it."""

    def __call__(
        self, method: Method, columns: Sequence[str], frequency: Frequency, panel: bool
    ) -> RunCode: ...


def code_runner(
    launch: Launcher, method: Method, methodology: Methodology, frequency: Frequency, panel: bool
) -> RunCode:
    """Runs the code only on rows that have an outcome: comparing with NaN gives False, which is a call."""
    run = launch(method, methodology.inputs or (), frequency, panel)

    def run_where_known(data: Panel, rows: Ints, settings: Sequence[Mapping[str, Any]]) -> Floats:
        known = np.ones(len(rows), bool)
        for column in methodology.terms.outcome_columns:
            known &= ~np.isnan(data.columns[column][rows]).all(axis=1)
        calls = np.full((len(settings), len(rows), len(data.series)), np.nan)
        if known.any():
            calls[:, known] = run(data, rows[known], settings)
        return calls

    return run_where_known
