"""Asking to read. The request is logged whether it is granted or not, before anything is shown."""

from typing import NamedTuple

from registry.errors import RefusedError
from registry.protocol.catalogue import Dataset, Experiment
from registry.protocol.reads import Span, drafts_spoiled
from registry.workflows.session import Session


class Objection(NamedTuple):
    logged: str  # any reader of the dataset sees this, so it names no experiment
    message: str
    next_step: str


def request_read(
    session: Session,
    dataset: Dataset,
    span: Span,
    purpose: str,
    experiment: Experiment | None = None,
    *,
    objection: Objection | None = None,
    later: bool = False,
    trials: tuple[int, int] = (0, 0),
) -> None:
    """Raises RefusedError. `later` says that the segments after the holdout are shown, even if empty.

    `trials` counts those of a fit that are new to its name, and to the dataset.
    """
    label = dataset.calendar.label
    if (
        not objection
        and not session.reason
        and (drafts := drafts_spoiled(session.catalogue, dataset, span, experiment))
    ):
        names = ", ".join(draft.name for draft in drafts)
        objection = Objection(
            "it would be the first to touch the holdout of a draft",
            f"Reading {label(span.first)} to {label(span.last)} would spend the holdout of the draft {names}.",
            "Freeze or withdraw that first, or add --reason TEXT to read anyway.",
        )
    body = {
        "purpose": purpose,
        "first": label(span.first),
        "last": label(span.last),
        "later": later,
        "refused": objection.logged if objection else None,
        "reason": session.reason,
        "trials": 0 if objection else trials[0],
        "dataset_trials": 0 if objection else trials[1],
    }
    session.add(
        "read", body, experiment=experiment.ordinal if experiment else None, datasets=[dataset.ordinal]
    )
    if objection:
        raise RefusedError(f"{objection.message} The attempt was logged.", objection.next_step)
