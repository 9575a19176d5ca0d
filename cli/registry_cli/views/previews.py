"""What is about to become permanent. Each preview returns the question to ask."""

from collections.abc import Callable

from registry_cli.screen import Screen
from registry_cli.views import words
from registry_cli.views.data import understood
from registry_cli.views.words import Document


def _append(screen: Screen, found: Document) -> str:
    screen.heading(f"About to {'create the dataset' if found['created'] else 'append to'} {found['dataset']}")
    screen.facts(understood(found))
    return "An append cannot be undone. Append?"


def _freeze(screen: Screen, found: Document) -> str:
    screen.heading(f"About to freeze {found['name']}")
    screen.facts(
        [
            ("Claim", found["hypothesis"]),
            ("Kind", f"{found['kind']}, on {found['dataset']}"),
            ("Calls", found["calls"]),
            ("Setting", f"the best of {found['settings']:,} in sample" if found["settings"] > 1 else None),
            ("Cut", found["cut"]),
            ("Holdout", words.span(*found["holdout"]) if found["holdout"] else "none"),
        ]
    )
    return "It can never be edited, and every record will count it. Freeze?"


def _evaluate(screen: Screen, found: Document) -> str:
    screen.heading(f"About to open the holdout of {found['name']}")
    screen.facts(
        [
            ("Holdout", words.span(*found["holdout"])),
            ("Scored", "every setting" if found["grid"] else "the frozen setting"),
            ("Effect", "These periods will not be out-of-sample for any experiment that is frozen later."),
        ]
    )
    return "This can be done once. Evaluate?"


def _call(screen: Screen, found: Document) -> str:
    screen.heading(f"About to submit a call to {found['name']}")
    late = f"{found['due']}, which has passed, so it will not be prospective"
    screen.facts(
        [
            ("Call", words.call(found["kind"], found, most=100)),
            ("Due", found["due"] if found["in_time"] else (late, "caution")),
        ]
    )
    return "A call cannot be changed. Submit?"


PREVIEWS: dict[str, Callable[[Screen, Document], str]] = {
    "append": _append,
    "freeze": _freeze,
    "evaluate": _evaluate,
    "call": _call,
}
