"""`note` and `withdraw`. Each adds to an experiment's record and takes nothing from it."""

from typing import Any

from registry.errors import InputError
from registry.protocol.facts import withdrawn_at
from registry.protocol.times import NEVER, format_time
from registry.workflows.session import Session, checked_text
from registry.workflows.stamping import stamp


def note(session: Session, name: str, text: str, reason: str | None) -> dict[str, Any]:
    checked_text(text, "A note")
    with session.writing(reason) as catalogue:
        entry = session.add("note", {"text": text}, experiment=catalogue.experiment(name).ordinal)
    return {"name": name, "entry": entry.at, "text": text}


def withdraw(session: Session, name: str, reason: str) -> dict[str, Any]:
    checked_text(reason or "", "--reason")
    with session.writing(reason) as catalogue:
        experiment = catalogue.experiment(name)
        if experiment.withdrawal:
            raise InputError(
                f"{name} is already withdrawn.", f"Add to its record with `registry note {name} TEXT`."
            )
        session.add("withdraw", {"reason": reason}, experiment=experiment.ordinal)
    stamped = stamp(session)
    ended = withdrawn_at(experiment, session.times)
    if ended == NEVER:
        session.observer.warn(
            f"The freeze of {name} is attested, so it runs on until this withdrawal is too."
        )
    return {
        "name": name,
        "reason": reason,
        "effective": format_time(ended) if ended < NEVER else None,
        "stamp": stamped,
    }
