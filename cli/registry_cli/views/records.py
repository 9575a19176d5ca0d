"""What was published, and what a reader could confirm of it."""

from registry_cli.screen import Screen, Tone, quoted
from registry_cli.views import words
from registry_cli.views.summary import account
from registry_cli.views.words import Document, counted

_TONES: dict[str, Tone] = {"passed": "good", "unconfirmed": "caution", "failed": "bad"}


def _withheld(withheld: Document) -> str:
    parts = [f"the {part}" for part in ("rule", "data") if withheld[part]]
    return words.listed([*parts, *withheld["columns"]]) or "nothing: the rules and the data are in the record"


def published(screen: Screen, found: Document) -> None:
    share = f"{len(found['experiments'])} of {counted(found['experiments_frozen'], 'frozen experiment')}"
    screen.heading(f"Wrote the record of {share} to {found['out']}.")
    screen.facts(
        [
            ("Shows", words.listed(found["experiments"])),
            ("Withheld", _withheld(found["withheld"])),
            ("Files", words.listed(found["files"])),
            ("Timestamp", words.stamp(found["stamp"])),
        ]
    )
    screen.next(
        "put the folder on any static host, where anyone can check it",
        f"verify {quoted(found['out'])} --key {quoted(found['key'])}",
        local=False,
    )


def findings(screen: Screen, found: Document) -> None:
    screen.heading("Verification")
    for check in found["checks"]:
        name, status = words.capital(check["name"].replace("_", " ")), check["status"]
        for at, note in enumerate(check["notes"]):
            screen.item((f"{name:14}{status}" * (at == 0), _TONES[status]), note, 27)
    if found["key"]:
        screen.say("The key:", "faint")
        screen.verbatim(found["key"], indent=2)


def verified(
    screen: Screen, found: Document, *, full: bool, target: str | None, key: str | None, html: str | None
) -> None:
    for report in found["reports"]:
        account(screen, report, full=full)
    findings(screen, found)
    screen.gap()
    if found["ok"]:
        screen.say("It is intact, and every check passed.", "good")
    else:
        screen.say("Nothing in it was found false, but not all of it could be confirmed.", "caution")
    is_record = "published" in found
    if is_record:
        share = f"{len(found['reports'])} of {counted(found['experiments_frozen'], 'frozen experiment')}"
        screen.say(f"It shows {share}, and was published at {found['published']}.")
    if html and is_record:
        screen.say(f"The page, as you confirmed it, is in {html}.")
    again = f"verify {quoted(target or '.')}"
    if not found["ok"]:
        screen.next(
            "see the options that supply what the notes say is missing",
            "verify --help",
            local=False,
        )
    elif not is_record:
        screen.next("see what is due", "status")
    elif key is None:
        screen.next(
            "check that it is signed by the key its owner announced", f"{again} --key KEY", local=False
        )
    else:
        screen.next(
            "keep a copy, and check that later records extend it", f"{again} --since COPY", local=False
        )
