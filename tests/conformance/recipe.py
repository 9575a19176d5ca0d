"""How a vector is declared: a function that makes a record, and what a verifier must say of it."""

from dataclasses import dataclass, field

RECIPES = {}


@dataclass
class Brought:
    """A record with what its reader brings. `since` is a record too, and `against` is CSV text."""

    record: object
    options: dict = field(default_factory=dict)


def read_with(record, **options):
    return Brought(record, options)


def _declare(outcome, check, reason, report):
    def register(make):
        expected = {"outcome": outcome, "check": check, "reason": reason, "report": report}
        RECIPES[make.__name__.replace("_", "-")] = make, expected
        return make

    return register


def fails(check, reason):
    return _declare("failed", check, reason, None)


def unconfirmed(check, reason, **report):
    return _declare("unconfirmed", check, reason, report or None)


def passes(check="replay", reason="follow from the rule", **report):
    return _declare("passed", check, reason, report or None)
