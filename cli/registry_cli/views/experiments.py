"""The answers of `new`, `call`, `note` and `withdraw`."""

from registry_cli.screen import Screen, quoted
from registry_cli.views import words
from registry_cli.views.words import Document


def started(screen: Screen, found: Document) -> None:
    screen.heading(f"Wrote {found['path']}.")
    if not found["has_data"]:
        screen.say("There is no dataset yet, so its dataset and column are only examples.")
        screen.next("append your data", f"append {found['dataset']} FILE")
        return
    screen.facts(
        [
            ("Kind", found["kind"]),
            ("Outcome", f"{found['column']} of {found['dataset']}, taken to hold levels; check that it does"),
            (
                "Cut",
                "none, since there are too few periods for a holdout"
                if found["cut"] == "none"
                else found["cut"],
            ),
        ]
    )
    screen.next("edit it, then try it on the development periods", f"fit {quoted(found['path'])}")


def called(screen: Screen, found: Document) -> None:
    screen.heading(f"Logged a call for {found['name']}.")
    screen.facts(
        [
            ("Call", words.call(found["kind"], found)),
            ("Due", found["due"] if found["in_time"] else (f"{found['due']}, so it is late", "caution")),
            ("Timestamp", words.stamp(found["stamp"])),
        ]
    )
    screen.next(f"see what is due, and append {found['last']} once it has closed", "status")


def noted(screen: Screen, found: Document) -> None:
    screen.heading(f"Added a note to {found['name']}, as entry {found['entry']:,}.")
    screen.next("readers see it in the next record", "publish --out site")


def withdrawn(screen: Screen, found: Document) -> None:
    screen.heading(f"Withdrew {found['name']}. It stays in the record.")
    screen.facts(
        [
            ("Reason", found["reason"]),
            ("Effective", found["effective"] or ("not until it is stamped", "caution")),
            ("Timestamp", words.stamp(found["stamp"])),
        ]
    )
    if found["effective"]:
        screen.next("see what is still due", "status")
    else:
        screen.next("have the withdrawal stamped", "stamp")
