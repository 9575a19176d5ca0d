"""What was fitted: the grid, the coefficients, the folds and the parameter path."""

from collections.abc import Sequence
from heapq import nlargest
from math import inf
from typing import TypeVar

from registry_cli.screen import Cell, Screen
from registry_cli.views import words
from registry_cli.views.words import Document, counted, number

Row = TypeVar("Row")

_SHORT, _BEST, _LONG = 15, 10, 200  # rows
_NOT_COEFFICIENTS = ("t", "r2", "n", "others", "operator")


def _side(found: Document, scores: Document | None) -> str:
    if not scores or scores.get(found["headline"]["key"]) is None:
        return "-"
    text = words.headline(found, scores[found["headline"]["key"]])
    return (
        f"{number(scores['hits'])} of {number(scores['n'])}  {text:>6}"
        if found["kind"] == "direction"
        else text
    )


def _best(found: Document, most: int) -> list[Document]:
    """By the figure that chooses the setting."""
    sign = 1 if found["headline"]["higher_is_better"] else -1
    criterion = "hits" if found["kind"] == "direction" else found["headline"]["key"]

    def merit(row: Document) -> float:
        score = row["in_sample"].get("validation", row["in_sample"][criterion])
        return -inf if score is None else sign * float(score)

    return nlargest(most, found["grid"], key=merit)


def grid(screen: Screen, found: Document, *, full: bool) -> None:
    rows = found["grid"]
    if len(rows) < 2 or not rows[0]["in_sample"]:
        return
    shown = rows if len(rows) <= (_LONG if full else _SHORT) else _best(found, _LONG if full else _BEST)
    which = "Every setting" if shown is rows else f"The best {len(shown)} of {len(rows):,} settings in sample"
    screen.heading(f"{which}, by {found['headline']['label']}")
    validated, opened = "validation" in rows[0]["in_sample"], rows[0]["holdout"] is not None
    table: list[list[Cell]] = []
    for row in shown:
        score = row["in_sample"].get("validation")
        cells = [*map(words.exact, row["parameters"].values()), _side(found, row["in_sample"])]
        cells += [number(score) if found["kind"] == "direction" else words.headline(found, score)] * validated
        cells += [_side(found, row["holdout"])] * opened
        chosen = row["parameters"] == found["parameters"]
        cells[0] = "* " * chosen + cells[0]
        table.append([(cell, "strong" if chosen else "plain") for cell in cells])
    header = [*rows[0]["parameters"], "In sample", *["Validation"] * validated, *["Holdout"] * opened]
    screen.table(header, table, left=0)
    screen.say("* is chosen. Settings are compared on the calls that all of them can make.", "faint")


def _coefficients(fit: Document) -> dict[str, float | None]:
    return {name: value for name, value in fit.items() if name not in _NOT_COEFFICIENTS}


def _spaced(screen: Screen, rows: Sequence[Row], most: int) -> Sequence[Row]:
    """Evenly spaced rows, the first and the last among them."""
    if len(rows) <= most:
        return rows
    screen.say(f"{most} of {len(rows):,} rows, evenly spaced. --json has all.", "faint")
    return [rows[at * (len(rows) - 1) // (most - 1)] for at in range(most)]


def _fits(screen: Screen, titles: list[str], fits: Sequence[tuple[list[str], Document]], most: int) -> None:
    """A row for each fit, with each coefficient's t in brackets."""
    rows, names = [], list(_coefficients(fits[0][1]))
    regression = "r2" in fits[0][1]
    for labels, fit in _spaced(screen, fits, most):
        figures = [
            number(fit[name]) + (f" ({number(fit['t'][name])})" if regression else "") for name in names
        ]
        rows.append([*labels, *figures, *[number(fit.get("r2"))] * regression])
    header = [*titles, *(name + " (t)" * regression for name in names), *["R2"] * regression]
    screen.table(header, rows, left=len(titles))


def fitted(screen: Screen, found: Document) -> None:
    screen.heading("Fitted on the development periods")
    if "series" in found:
        if found["series"]:
            _fits(screen, ["Series"], [([name], fit) for name, fit in found["series"].items()], _LONG)
        return
    if "t" in found:
        rows = [
            [name, number(value), number(found["t"][name])] for name, value in _coefficients(found).items()
        ]
        screen.table(["", "Estimate", "t"], rows)
        screen.say(f"R2 is {number(found['r2'])}, on {counted(found['n'], 'call')}.")
    for other in [*[found] * ("t" not in found), *found.get("others", ())]:
        figures = ", ".join(f"{name} {number(value)}" for name, value in _coefficients(other).items())
        screen.say(f"{other['operator']}: {figures}" if "operator" in other else figures)


def path(screen: Screen, runs: Sequence[Document], *, full: bool) -> None:
    screen.heading("Parameter path")
    panel = bool(runs) and "series" in runs[0]["fitted"]
    fits = [
        ([words.span(run["first"], run["last"]), *[name] * panel], fit)
        for run in runs
        for name, fit in (run["fitted"]["series"] if panel else {"": run["fitted"]}).items()
    ]
    if fits:
        _fits(screen, ["Periods", *["Series"] * panel], fits, _LONG if full else _SHORT)
    else:
        screen.say("No run of that many periods could be fitted.")


def folds(screen: Screen, validation: Document) -> None:
    screen.heading(f"Validation: {validation['scheme']}, by {validation['criterion']}")
    screen.say(
        f"The chosen setting scores {number(validation['score'])} on {counted(validation['n'], 'test call')}. "
        f"With each fold choosing for itself, the score is {number(validation['nested_score'])}."
    )
    rows = [
        [
            words.span(*fold["test"]),
            words.setting(fold["chosen"] or {}) or "-",
            *(number(fold[key]) for key in ("n_train", "n_test", "score")),
        ]
        for fold in _spaced(screen, validation["folds"], 40)
    ]
    screen.table(["Tested on", "Would choose", "Trained", "Tested", "Score"], rows, left=2)
