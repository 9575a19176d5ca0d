"""What a sceptic goes through next: the checks, the timeline and the calls."""

from collections.abc import Sequence

from registry.page.blocks import Block, Fold, Point, Points, Section, Table, Text
from registry.page.wording import NOTHING, Json, day, dig, moment, number, percent, segment_name, whole

OPEN_CALLS, OPEN_REVISIONS, MOST_HOLDINGS = 12, 10, 20
_MARKS = {True: ("Sound", "good"), False: ("Caution", "caution"), None: ("Open", "neutral")}


def checks_section(report: Json) -> Section:
    points = [Point(each["question"], each["answer"], *_MARKS[each["ok"]]) for each in report["checks"]]
    whose = [Text("Answers about results rest on owner-reported figures.", "aside")] * bool(
        report["owner_reported"]
    )
    return Section("Checks", [*whose, Points(points, "marked")])


def _event(event: Json) -> Point:
    reason = f" The owner's reason: “{event['reason']}”" if event["reason"] else ""
    when = day(event["time"]) if event["time"] else "Date not disclosed"
    return Point("", event["text"] + reason, when, "bad" if event["refused"] else "neutral")


def timeline_section(report: Json) -> Section:
    """Routine revisions can run to thousands. The older ones are folded, so that they bury nothing."""
    events = report["events"]
    older = [each for each in events if each["kind"] == "append" and not each["reason"]][:-OPEN_REVISIONS]
    folded = {each["entry"] for each in older}
    blocks: list[Block] = [
        Points([_event(each) for each in events if each["entry"] not in folded], "dated"),
        Text("The log fixes the order of these entries. Their dates are by the owner's clock.", "aside"),
    ]
    if older:
        table = Table(
            "Earlier revisions", ["Logged", "Change"], [[moment(e["time"]), e["text"]] for e in older]
        )
        blocks.append(Fold(f"Earlier revisions of the data ({len(older):,})", table))
    return Section("Timeline", blocks)


def _call(kind: str, value: float | None) -> str:
    if value is None:
        return NOTHING
    if kind == "direction":
        return "up" if value > 0 else "down"
    if kind == "ranking":
        return f"rank {whole(int(value))}"
    return number(value, 6) if kind == "forecast" else percent(value)


def _window(call: Json) -> str:
    return str(call["first"] if call["first"] == call["last"] else f"{call['first']} to {call['last']}")


def _next_call(kind: str, call: Json) -> str:
    if not isinstance(call["value"], dict):
        return (
            f"The latest call, for {_window(call)}, is {_call(kind, call['value'])}. It awaits its outcome."
        )
    held = [
        f"{name} {_call(kind, value)}" for name, value in call["value"].items() if value or kind != "position"
    ]
    more = f", and {len(held) - MOST_HOLDINGS:,} more" * (len(held) > MOST_HOLDINGS)
    calls = ", ".join(held[:MOST_HOLDINGS]) or "nothing is held"
    return f"The latest call, for {_window(call)}, awaits its outcome: {calls}{more}."


def _result(call: Json) -> str:
    if not call["outcome"] or call["call"] is None:
        return NOTHING
    return "hit" if call["call"] * call["outcome"] > 0 else "miss"


def _calls(report: Json, caption: str, calls: Sequence[Json]) -> Table:
    kind = report["kind"]
    columns = {"Window": list(map(_window, calls))}
    if any(call["series"] for call in calls):
        columns["Series"] = [call["series"] for call in calls]
    columns["Call"] = [_call(kind, call["call"]) for call in calls]
    if kind in ("forecast", "probability") or report["terms"]["baseline"]:
        columns["Baseline"] = [_call(kind, call["baseline"]) for call in calls]
    outcomes = [call["outcome"] for call in calls]
    columns["Outcome"] = [number(each, 6) if kind == "forecast" else percent(each, 2) for each in outcomes]
    if kind == "direction":
        columns["Result"] = list(map(_result, calls))
    columns["Segment"] = [segment_name(report, call["segment"]) for call in calls]
    return Table(caption, list(columns), list(zip(*columns.values(), strict=True)))


def calls_section(report: Json, elsewhere: str) -> Section:
    """`elsewhere` says where the rest of the calls are."""
    calls = dig(report, "detail", "calls") or []
    if report["kind"] == "ranking":
        calls = sorted(calls, key=lambda call: call["call"])
    calls = sorted(calls, key=lambda call: call["origin"], reverse=True)
    blocks: list[Block] = []
    if report["next_call"]:
        blocks.append(Text(_next_call(report["kind"], report["next_call"])))
    if calls:
        blocks.append(_calls(report, "The latest calls, newest first", calls[:OPEN_CALLS]))
        if earlier := calls[OPEN_CALLS:]:
            blocks.append(
                Fold(f"The {len(earlier):,} before those", _calls(report, "Earlier calls", earlier))
            )
        blocks.append(Text(elsewhere, "aside"))
    return Section("Calls", blocks)
