"""What `append` understood and did, and what `export` read."""

from registry_cli.screen import Cell, Screen
from registry_cli.views import words
from registry_cli.views.words import Document, counted

Facts = list[tuple[str, Cell | None]]


def _values(found: Document) -> str:
    counts = ("added", "unchanged", "revised", *["rescaled"] * bool(found["rescaled"]))
    return ", ".join(f"{found[key]:,} {key}" for key in counts)


def understood(found: Document) -> Facts:
    """How the input was read, with every line accounted for."""
    headers = found["headers"]
    columns = [
        name if headers.get(name, name).lower() == name.lower() else f"{name} (from {headers[name]})"
        for name in found["columns"]
    ]
    unfinished = words.listed(found["unfinished_periods"], found["unfinished"])
    skipped = [f"{each['where']}: {each['why']}" for each in found["skipped"]]
    return [
        ("Columns", words.listed(columns, most=40)),
        ("Series", words.listed(found["series_names"], found["series"]) if found["series_names"] else None),
        ("Frequency", words.calendar(found) + " (fixed from now on)" * found["created"]),
        ("Periods", found["first"] and words.span(found["first"], found["last"])),
        ("Values", (_values(found), "caution" if found["revised"] or found["rescaled"] else "plain")),
        ("Unfinished", unfinished and f"{unfinished}, left out"),
        *(("Skipped" * (at == 0), text) for at, text in enumerate(skipped)),
        *(("Note", (text, "caution")) for text in found["notes"]),
    ]


def appended(screen: Screen, found: Document, *, dry_run: bool, previewed: bool) -> None:
    name = found["dataset"]
    if found["written"]:
        screen.heading(f"Created the dataset {name}." if found["created"] else f"Appended to {name}.")
    else:
        screen.heading(
            "A dry run: nothing was written."
            if dry_run
            else f"Nothing is new to {name}, so nothing was written."
        )
    facts: Facts = [("Values", _values(found))] if previewed else understood(found)
    facts.append(("Timestamp", words.stamp(found["stamp"])))
    for experiment, made in found["next_calls"].items():
        said = words.call(found["kinds"][experiment], made) if made else "none to show"
        facts.append(("Next call", (f"{experiment}: {said}", "strong" if made else "plain")))
    screen.facts(facts)
    if dry_run:
        screen.gap()
        screen.item(("Next:", "strong"), "if that is right, run it again without --dry-run.")
    elif found["created"]:
        screen.next("start an experiment on it", f"new NAME --kind direction --dataset {name}")
    elif any(found["next_calls"].values()):
        screen.next("bring the record up to date", "publish --out site")
    else:
        screen.next("see what is due", "status")


def exported(screen: Screen, dataset: str, rows: int, path: str | None) -> None:
    screen.say(
        f"Exported {counted(rows, 'row')} of {dataset}{f' to {path}' if path else ''}. The read was logged."
    )
    screen.next("when you have a rule, write it down", f"new NAME --dataset {dataset}")
