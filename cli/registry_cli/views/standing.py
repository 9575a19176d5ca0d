"""The labelled facts of a report: where the experiment came from, and how it has been run."""

from registry_cli.screen import Cell
from registry_cli.views import words
from registry_cli.views.words import Document, counted

Facts = list[tuple[str, Cell | None]]

INDENT = 12
_REASONS = 5  # the latest that a short report shows


def _frozen(frozen: Document | None) -> Cell:
    if frozen is None:
        return "no, so it can earn no credit"
    if frozen["attested"] is None:
        return f"{frozen['claimed']} by the owner's clock; no trusted authority attests it", "caution"
    return f"{frozen['claimed']}; attested at {frozen['attested']} by {frozen['authority']}"


def _withdrawal(withdrawal: Document | None) -> Cell | None:
    if withdrawal is None:
        return None
    when = withdrawal["effective"] or "not until it is stamped"
    return f"{when}. Reason: {withdrawal['reason']}", "caution"


def _calls(found: Document) -> str:
    terms = found["terms"]
    source = {"rule": "from a rule", "code": "from Python code", "submitted": "submitted by the owner"}
    parts = [source[terms["calls_from"]], f"horizon {terms['horizon']}"]
    parts += [f"every {terms['every']}"] * (terms["every"] != terms["horizon"]) + [f"delay {terms['delay']}"]
    parts += [f"cost {words.exact(terms['cost'])}"] * (found["kind"] == "position")
    if terms["top"]:
        parts.append(f"top {terms['top'][0]}" + f" over {terms['benchmark']}" * bool(terms["benchmark"]))
    if terms["deadline"]:
        parts.append(f"deadline {_duration(terms['deadline'])} after the origin's close")
    return ", ".join(parts + [f"until {terms['until']}"] * bool(terms["until"]))


def _duration(seconds: int) -> str:
    units = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
    return next(counted(seconds // size, unit) for unit, size in units.items() if seconds % size == 0)


def _setting(found: Document) -> str | None:
    if isinstance(found["parameters"], dict):
        refit = found["terms"]["refit"]
        again = f"refitted every {counted(refit['every'], 'period')}" if refit else ""
        return "; ".join(filter(None, [words.setting(found["parameters"]), again]))
    return "withheld" if found["frozen"] else None


def origins(found: Document) -> Facts:
    dataset = found["dataset"]
    return [
        ("Frozen", _frozen(found["frozen"])),
        ("Withdrawn", _withdrawal(found["withdrawal"])),
        ("Supersedes", found["supersedes"]),
        ("Superseded", found["superseded_by"] and f"by {words.listed(found['superseded_by'])}"),
        ("Data", f"{dataset['name']}, {words.calendar(dataset)}; cut {found['cut'] or 'none'}"),
        ("Calls", _calls(found)),
        ("Setting", _setting(found)),
    ]


def _reads(found: Document) -> str:
    holdout, views = found["reads"]["holdout"], found["reads"]["prospective"]["views"]
    later = f"{counted(views, 'view')} of later results"
    if found["holdout_status"] == "none":
        return later
    attempts = f"{counted(holdout['attempts'], 'attempt')} on the holdout ({holdout['refused']:,} refused"
    earlier = f", {holdout['before_freeze']:,} before the freeze" * bool(holdout["before_freeze"])
    return f"{attempts}{earlier}), {counted(holdout['views'], 'view')} of it" + f", {later}" * bool(views)


def _trials(found: Document) -> str:
    text = f"{found['trials']:,} under this name, {found['dataset_trials']:,} on this data"
    return text + f"; {counted(found['edits_refused'], 'edit')} refused" * bool(found["edits_refused"])


def _late(found: Document) -> Cell | None:
    count = sum(
        late for each in found["segments"].values() if each and isinstance(late := each.get("late"), int)
    )
    return (
        (f"{counted(count, 'call')} whose inputs were not attested before the window closed", "caution")
        if count
        else None
    )


def _reasons(found: Document, *, full: bool) -> Facts:
    given = [each for each in found["events"] if each["reason"] and each["kind"] != "withdraw"]
    shown = given if full else given[-_REASONS:]
    facts: Facts = [("Reason", f'"{each["reason"]}" ({each["text"].removesuffix(".")})') for each in shown]
    return [*facts, ("", f"and {len(given) - len(shown):,} earlier; see --full" if shown != given else None)]


def conduct(found: Document, *, full: bool) -> Facts:
    made = found["next_call"]
    return [
        ("Reads", _reads(found)),
        ("", ("A lower bound: the owner has the source file.", "faint")),
        ("Trials", _trials(found)),
        ("On trust", found["on_trust"] and f"the values of {words.listed(found['on_trust'], most=40)}"),
        ("Late", _late(found)),
        *_reasons(found, full=full),
        ("Next call", made and (words.call(found["kind"], made, 10**6 if full else words.LISTED), "strong")),
    ]
