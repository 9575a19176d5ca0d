"""One call as JSON, with the periods that it is for."""

from typing import Any

from registry.data.panel import Floats
from registry.protocol.schedule import Plan, Schedule
from registry.rules.terms import Terms


def _call_value(terms: Terms, series: tuple[str, ...], calls: Floats) -> Any:
    """One window's call as JSON: a number, or for a panel a number by series."""
    number = int if terms.kind == "direction" else float
    made = {name: number(call) for name, call in zip(series, calls.tolist(), strict=True) if call == call}
    if len(series) == 1:
        return made[series[0]]
    if terms.kind == "ranking":
        held = sorted(made, key=lambda name: (made[name], name))[: max(terms.top)]
        return {name: place for place, name in enumerate(held, 1)}
    return dict(sorted(made.items()))


def describe_call(
    plan: Plan, series: tuple[str, ...], schedule: Schedule, window: int, calls: Floats
) -> dict[str, Any]:
    periods = {"origin": schedule.opens, "first": schedule.starts, "last": schedule.ends}
    labels: dict[str, Any] = {key: plan.calendar.label(each[window]) for key, each in periods.items()}
    return labels | {"value": _call_value(plan.terms, series, calls)}
