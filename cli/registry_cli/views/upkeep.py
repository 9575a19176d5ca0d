"""The registry's own state, and failures."""

from registry_cli.screen import Screen, Tone, quoted
from registry_cli.views import words
from registry_cli.views.words import Document, counted

_URGENCY: dict[str, Tone] = {"owed": "bad", "overdue": "bad", "due": "caution", "later": "faint"}


def failure(screen: Screen, found: Document) -> None:
    screen.item(("Refused:" if "diff" in found else "Error:", "bad"), found["error"])
    for line in found.get("diff", ()):
        changed = line.startswith(("+", "-")) and not line.startswith(("+++", "---"))
        screen.verbatim(line, ("good" if line[0] == "+" else "bad") if changed else "faint", 2)
    if found["next_step"]:
        screen.item(("Next:", "strong"), found["next_step"])


def _timestamps(found: Document) -> str:
    if found["offline"]:
        return "none, since this registry is offline; see `registry stamp --help`"
    witnesses = counted(len(found["witnesses"]), "witness", "witnesses")
    return f"{counted(len(found['authorities']), 'authority', 'authorities')} and {witnesses}"


def status(screen: Screen, found: Document) -> None:
    screen.heading(f"{found['origin']}: {counted(found['size'], 'entry', 'entries')}")
    screen.verbatim(found["key"])
    screen.say(f"Timestamps: {_timestamps(found)}.")
    if found["datasets"]:
        screen.gap()
        rows = [
            [
                each["name"],
                each["frequency"],
                words.span(each["first"], each["last"]),
                f"{len(each['columns']):,}",
            ]
            for each in found["datasets"]
        ]
        screen.table(["Dataset", "Frequency", "Periods", "Columns"], rows, left=3)
    if found["experiments"]:
        screen.gap()
        rows = [
            [each[key] for key in ("name", "dataset", "kind", "state", "holdout_status")]
            + [("attested" if each["attested"] else "unattested") if each["frozen"] else "-"]
            for each in found["experiments"]
        ]
        screen.table(["Experiment", "Dataset", "Kind", "State", "Holdout", "Freeze"], rows, left=6)
    screen.gap()
    for step in found["to_do"]:
        screen.item((words.capital(step["urgency"]), _URGENCY[step["urgency"]]), step["text"], 9)
        if len(found["to_do"]) > 1:
            screen.verbatim(screen.command(step["command"].removeprefix("registry ")), "faint", 9)
    if not found["to_do"]:
        screen.next("nothing is due, so you could start an experiment", "new NAME --kind direction")
        return
    first = found["to_do"][0]
    purpose = (
        "once it has closed, append it" if first["urgency"] == "later" else f"do what is {first['urgency']}"
    )
    screen.next(purpose, first["command"].removeprefix("registry "))


def events(screen: Screen, found: list[Document], *, subjects: bool) -> None:
    """An entry's number, its claimed time, and what it says."""
    digits = len(str(found[-1]["entry"])) if found else 0
    for each in found:
        subject = subjects and (each["experiment"] or ", ".join(each["datasets"]))
        text = (
            f"{subject}: " * bool(subject)
            + each["text"]
            + f" Reason: {each['reason']}" * bool(each["reason"])
        )
        label = f"{each['entry']:>{digits}}  {each['time'] or 'undisclosed'}"
        screen.item((label, "faint"), (text, "bad" if each["refused"] else "plain"), digits + 24)


def entries(screen: Screen, found: Document) -> None:
    events(screen, found["entries"], subjects=True)
    screen.next("check every entry against its signature", "verify")


def stamped(screen: Screen, found: Document) -> None:
    if found["offline"]:
        screen.heading("This registry is offline, so no authority was asked.")
        screen.next("name an RFC 3161 authority", "stamp --tsa URL")
    elif found["owed"]:
        screen.heading("A timestamp is still owed.")
        screen.next("try again soon", "stamp")
    else:
        screen.heading("Nothing is owed.")
        screen.facts([("Timestamp", words.stamp(found))])
        screen.next("see what is due", "status")


def backed_up(screen: Screen, found: Document) -> None:
    screen.heading(f"Copied {counted(found['size'], 'entry', 'entries')} to {found['path']}.")
    screen.say("The copy holds every rule and value, so keep it private. The private key is not in it.")
    screen.next("check the copy", f"verify {quoted(found['path'])}", local=False)
