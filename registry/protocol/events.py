"""Entries in plain sentences, for `log` and for an experiment's timeline. None shows a value or a result."""

from collections.abc import Callable
from typing import Any

from registry.ledger.entries import Body, Entry
from registry.protocol.bodies import VIEWS
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.facts import name_of
from registry.protocol.reads import Holdout
from registry.protocol.times import Times, format_time

_READERS = {
    "fit": "A fit",
    "freeze": "A freeze",
    "evaluate": "An evaluation",
    "grid": "An evaluation of every setting",
    "export": "An export",
    "report": "A report",
    "compare": "A comparison",
    "publish": "A publication",
}
_PARTS = {"in_sample": "In-sample", "holdout": "Holdout", "later": "Later"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _read(body: Body) -> str:
    periods = f"{body['first']} to {body['last']}"
    if body["refused"] is not None:
        return f"{_READERS[body['purpose']]} of {periods} was refused: {body['refused']}."
    return f"{_READERS[body['purpose']]} read {periods}."


def _rescales(body: Body) -> bool:
    return any(role.startswith("factors/") for role in body["blobs"])


def _append(body: Body) -> str:
    parts = [
        f"{counted(body['added'], 'value')} added",
        f"{body['revised']:,} revised" * bool(body["revised"]),
    ]
    parts.append("earlier values rescaled" * _rescales(body))
    return f"{', '.join(filter(None, parts))}; the data runs to {body['last']}."


def _stamp(body: Body) -> str:
    parts = [counted(len(body[key]), key[:-1]) for key in ("tokens", "cosignatures") if body[key]]
    return f"{' and '.join(parts) or 'Nothing'} over the first {body['size']:,} entries."


_SENTENCES: dict[str, Callable[[Body], str]] = {
    "init": lambda body: f"The registry {body['origin']} was created.",
    "settings": lambda body: "The authorities and witnesses to ask were set.",
    "rotate": lambda body: f"The key was changed to {body['key']}.",
    "restore": lambda body: f"An older copy of the log took over from one of {body['size']:,} entries.",
    "stamp": _stamp,
    "dataset": lambda body: f"A {body['frequency']} dataset was created.",
    "layout": lambda body: "The way its files are read was recorded.",
    "append": _append,
    "link": lambda body: "Two datasets hold the same values, so they share their reads.",
    "read": _read,
    "draft": lambda body: (
        f"The methodology was logged, with {'the cut at ' + body['cut'] if body['cut'] else 'no cut'}."
    ),
    "fit": lambda body: f"It was fitted on the periods through {body['cut']}.",
    "freeze": lambda body: f"The methodology was frozen, on data through {body['last']}.",
    "calls": lambda body: f"{_PARTS[body['part']]} calls were logged.",
    "call": lambda body: f"A call was submitted for {body['period']}.",
    "grid": lambda body: "The score of every setting was logged.",
    "refusal": lambda body: (
        f"{'An' if body['request'] == 'edit' else 'A'} {body['request']} was refused: {body['detail']}."
    ),
    "note": lambda body: f"Note: {body['text']}",
    "withdraw": lambda body: "The experiment was withdrawn.",
}


def describe_entry(catalogue: Catalogue, entry: Entry, times: Times) -> dict[str, Any]:
    body = catalogue.log.body(entry)
    return {
        "entry": entry.at,
        "time": format_time(times.claimed(entry)),
        "kind": entry.kind,
        "experiment": None if entry.experiment is None else name_of(catalogue.experiments[entry.experiment]),
        "text": _SENTENCES[entry.kind](body),
        "reason": reason if isinstance(reason := body.get("reason"), str) else None,
        "refused": entry.kind == "refusal" or (entry.kind == "read" and body["refused"] is not None),
    }


def timeline(catalogue: Catalogue, experiment: Experiment, times: Times) -> list[dict[str, Any]]:
    """What a sceptic would want to know happened. Routine views and appends are counted elsewhere."""
    log, dataset, holdout = catalogue.log, catalogue.dataset_of(experiment), Holdout.of(catalogue, experiment)
    entries = {
        entry
        for kind in ("draft", "freeze", "refusal", "note", "withdraw")
        for entry in experiment.entries[kind]
    }
    entries |= {*log.of_kind("restore"), *log.of_kind("rotate"), *dataset.entries["link"]}
    entries |= {read.entry for read in holdout.before_freeze}
    for read in (*holdout.own, *holdout.touching):
        if read.purpose not in VIEWS or not read.granted or read.body["reason"]:
            entries.add(read.entry)
    for entry in dataset.entries["append"]:
        body = log.body(entry)
        if body["revised"] or body["reason"] or _rescales(body):
            entries.add(entry)
    events = [describe_entry(catalogue, entry, times) for entry in entries]
    for successor in catalogue.successors(experiment):
        at, text = (
            successor.entries["freeze"][0].at,
            f"It was superseded by {name_of(successor)}, and runs on.",
        )
        time = format_time(times.claimed(log.entries[at])) if successor.is_open else None
        events.append(
            {"entry": at, "time": time, "kind": "successor", "experiment": name_of(successor), "text": text}
            | {"reason": None, "refused": False}
        )
    return sorted(events, key=lambda event: event["entry"])
