"""Experiments side by side."""

from registry_cli.screen import Cell, Screen
from registry_cli.views import words
from registry_cli.views.words import BRIEFLY, Document, number


def _scores(found: Document, shown: Document) -> list[list[Cell]]:
    def cell(name: str, segment: Document) -> Cell:
        score = segment["scores"][name]
        whole = found["kind"] == "direction" and score is not None
        text = number(round(score)) if whole else words.headline(found, score)
        return (f"* {text}", "strong") if name == segment["winner"] else text

    return [[name, *(cell(name, segment) for segment in shown.values())] for name in found["names"]]


def comparison(screen: Screen, found: Document) -> None:
    names, segments = found["names"], found["segments"]
    shown = {name: each for name, each in segments.items() if each and each["n"]}
    label = "hits" if found["kind"] == "direction" else found["headline"]["label"]
    screen.heading(f"{words.capital(label)} on the targets that all of them scored")
    rows = _scores(found, shown)
    rows.append(["Targets", *(number(each["n"]) for each in shown.values())])
    if any(tests := [each.get("diebold_mariano") for each in shown.values()]):
        for title, key in (("Diebold-Mariano", "statistic"), ("  its p-value", "p")):
            rows.append([title, *(number(test[key] if test else None) for test in tests)])
    for name in names if "wins" in found else ():
        rows.append(
            [f"Series won by {name}", *(number(found["wins"].get(each, {}).get(name)) for each in shown)]
        )
    screen.table(["", *(BRIEFLY[name] for name in shown)], rows)
    screen.gap()
    screen.say(
        f"* marks the winner; {'higher' if found['headline']['higher_is_better'] else 'lower'} is better."
    )
    if any(tests):
        screen.say(f"Diebold-Mariano is positive where {names[0]} is worse.")
    if segments["holdout"] is None:
        screen.say("No holdout is compared, since one of them has none that is open.")
    elif "prospective" not in shown:
        screen.say("They share 0 prospective observations.")
    if found["inverted"]:
        first, later = (segments[name]["winner"] for name in ("in_sample", "holdout"))
        screen.say(f"{first} won in sample, but lost to {later} on the holdout.", "caution")
    if found.get("inversions") is not None:
        screen.say(f"In {found['inversions']:,} series, the in-sample winner lost on the holdout.")
    screen.next("see whether a holdout was pristine, and the rest", f"report {names[0]}")
