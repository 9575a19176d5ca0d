"""`status` and `log`. They show no result, so they log no read, and they start without numpy."""

from typing import Any

from registry.protocol.catalogue import Dataset, Experiment
from registry.protocol.events import counted, describe_entry
from registry.protocol.facts import state_of
from registry.protocol.reads import Holdout
from registry.protocol.times import NEVER, format_time
from registry.workflows.session import Session
from registry.workflows.stamping import is_owed


def _dataset(dataset: Dataset, now: float) -> dict[str, Any]:
    calendar, extent = dataset.calendar, dataset.extent
    following = calendar.following(dataset.last, extent["weekends"])
    return {
        **{key: dataset.definition[key] for key in ("name", "frequency", "close", "aggregate")},
        **{key: extent[key] for key in ("columns", "first", "last")},
        "vintages": len(dataset.entries["append"]),
        "overdue": calendar.overdue(dataset.last, now, extent["weekends"]),
        "next_period": calendar.label(following),
        "next_close": format_time(calendar.closes(following)),
    }


def _call_due(session: Session, experiment: Experiment) -> dict[str, str] | None:
    """For submitted calls one period apart, the next window to open, if it has no call."""
    dataset, terms = session.catalogue.dataset_of(experiment), experiment.terms
    if terms["calls_from"] != "submitted" or terms["every"] != 1:
        return None
    calendar, weekends, grace = dataset.calendar, dataset.extent["weekends"], terms["deadline"] or 0
    origin = max(dataset.last, calendar.last_closed(session.clock() - grace) - 1)
    while calendar.opens_after(origin) + grace <= session.clock():
        origin = calendar.following(origin, weekends)
    period = calendar.label(calendar.following(origin, weekends))
    if any(session.log.body(entry)["period"] == period for entry in experiment.entries["call"]):
        return None
    return {"period": period, "by": format_time(calendar.opens_after(origin) + grace)}


def _experiment(session: Session, experiment: Experiment) -> dict[str, Any]:
    dataset, freeze = session.catalogue.dataset_of(experiment), experiment.freeze
    state = state_of(session.catalogue, experiment, session.times, dataset.last)
    return {
        "name": experiment.name,
        "kind": experiment.terms["kind"],
        "dataset": dataset.name,
        "state": state,
        "holdout_status": Holdout.of(session.catalogue, experiment).status,
        "frozen": format_time(session.times.claimed(freeze)) if freeze else None,
        "attested": bool(freeze and session.times.attested(freeze.at) < NEVER),
        "call_due": _call_due(session, experiment) if state == "frozen" else None,
    }


def _to_do(found: dict[str, Any]) -> list[dict[str, Any]]:
    """Most urgent first."""
    steps = []

    def step(urgency: str, text: str, command: str) -> None:
        steps.append({"urgency": urgency, "text": text, "command": f"registry {command}"})

    if found["stamp_owed"] and not found["offline"]:
        step("owed", "The latest entries have no timestamp.", "stamp")
    running = {each["dataset"] for each in found["experiments"] if each["state"] == "frozen"}
    for data in found["datasets"]:
        if data["name"] in running and data["overdue"]:
            text = f"{data['name']} lacks {counted(data['overdue'], 'closed period')}, from {data['next_period']}."
            step("overdue", text, f"append {data['name']} FILE")
        elif data["name"] in running:
            text = f"{data['next_period']} of {data['name']} closes at {data['next_close']}."
            step("later", text, f"append {data['name']} FILE")
    for each in found["experiments"]:
        if call := each["call_due"]:
            step(
                "due",
                f"{each['name']} needs a call for {call['period']} by {call['by']}.",
                f"call {each['name']} VALUE",
            )
        elif each["state"] == "draft":
            step(
                "due",
                f"{each['name']} is a draft, and earns nothing until frozen.",
                f"freeze {each['name']}.toml",
            )
        elif each["frozen"] and each["holdout_status"] == "sealed":
            step("due", f"The holdout of {each['name']} is sealed.", f"evaluate {each['name']}")
    if not found["datasets"]:
        step("due", "There is no data yet.", "append NAME FILE")
    elif not found["experiments"]:
        step("due", "There is no experiment yet.", "new NAME --kind direction")
    return sorted(steps, key=lambda each: ("owed", "overdue", "due", "later").index(each["urgency"]))


def status(session: Session) -> dict[str, Any]:
    older_copy = session.read()
    settings, catalogue = session.settings, session.catalogue
    found = {
        "origin": session.log.origin,
        "key": str(session.log.key),
        "size": session.log.size,
        "offline": settings.offline,
        "authorities": list(settings.authorities),
        "witnesses": [{"url": url, "key": key} for url, key in settings.asked_witnesses],
        "stamp_owed": is_owed(session),
        "older_copy": older_copy,
        "datasets": [_dataset(dataset, session.clock()) for dataset in catalogue.datasets],
        "experiments": [_experiment(session, experiment) for experiment in catalogue.experiments],
    }
    return found | {"to_do": _to_do(found)}


def entries(session: Session, name: str | None, last: int | None) -> list[dict[str, Any]]:
    """All entries, or those of the experiment or dataset of this name."""
    session.read()
    catalogue, chosen = session.catalogue, session.log.entries
    if name is not None:
        subject = (
            catalogue.find_experiment(name) or catalogue.find_dataset(name) or catalogue.experiment(name)
        )
        chosen = sorted(entry for kind in subject.entries.values() for entry in kind)
    described = []
    for entry in chosen[-last if last else 0 :]:
        attested = session.times.attested(entry.at)
        described.append(
            describe_entry(catalogue, entry, session.times)
            | {"datasets": [catalogue.datasets[ordinal].name for ordinal in entry.datasets]}
            | {"attested": format_time(attested) if attested < NEVER else None}
        )
    return described
