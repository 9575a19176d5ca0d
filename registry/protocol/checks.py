"""The questions a sceptic asks, each answered in one sentence from a report's own fields.

`ok` is True, False, or None where the question does not arise yet.
"""

from collections.abc import Callable, Mapping
from typing import Any

from registry.protocol.events import counted

Report = Mapping[str, Any]
Answer = tuple[bool | None, str]

FEW = 30  # below this many calls, even a large edge is within chance
_LABELS = {"in_sample": "in sample", "holdout": "on the holdout", "prospective": "prospectively"}


def figure(report: Report, value: float | None) -> str:
    """A headline figure as it is shown."""
    if value is None:
        return "undefined"
    if not report["headline"]["percent"]:
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    # A day's return is a few hundredths of a per cent.
    decimals = 1 if report["kind"] == "direction" else 3 if abs(value) < 0.001 else 2
    return f"{value:z.{decimals}%}" if abs(value) < 1e9 else f"{100 * value:.4g}%"


def _scored(report: Report, name: str) -> Report | None:
    segment = report["segments"][name]
    return segment if segment and segment["n"] and segment.get("headline") is not None else None


def _cut(report: Report) -> Answer:
    if report["terms"]["calls_from"] == "submitted":
        return None, "Calls are submitted, so nothing was fitted."
    if report["cuts_tried"] > 1:
        return False, f"Each cut was logged before its fit, but {report['cuts_tried']} cuts were tried."
    return True, "The cut was logged before the first fit, and no other was tried under this name."


def _coverage(report: Report) -> Answer:
    shown = {name: each for name, each in report["segments"].items() if each and "missed" in each}
    if not shown:
        return None, "Nothing has been scored yet."
    scored = ", ".join(f"{shown[name]['n']:,} {label}" for name, label in _LABELS.items() if name in shown)
    total = {
        key: sum(each.get(key) or 0 for each in shown.values())
        for key in ("missed", "unresolved", "unscored")
    }
    others = [
        (report["warm_up"], "period", "before the rule had a value"),
        (total["unscored"], "flat outcome", ""),
        (report["dropped"], "window", "across the cut or the holdout's end"),
        (total["missed"], "window", "with no call"),
        (total["unresolved"], "call", "with no outcome"),
    ]
    rest = ", ".join(f"{counted(number, noun)} {why}".strip() for number, noun, why in others if number)
    return not (
        total["missed"] or total["unresolved"]
    ), f"Scored: {scored}{'; not scored: ' + rest if rest else ''}."


def _reads(report: Report) -> Answer:
    reads = report["reads"]["holdout"]
    if report["holdout_status"] == "none":
        return None, "There is no holdout."
    attempts = f"{counted(reads['attempts'], 'attempt')} to open it, {reads['refused']:,} refused"
    if reads["before_freeze"]:
        earlier = counted(reads["before_freeze"], "logged read")
        return (
            False,
            f"{earlier} touched the holdout before the freeze, so it is not out-of-sample ({attempts}).",
        )
    return (
        True,
        f"No logged read touched the holdout{' before the freeze' * bool(report['frozen'])} ({attempts}).",
    )


def _changes(report: Report) -> Answer:
    if not report["frozen"]:
        return None, "The methodology is not frozen, and may still change."
    changes = []
    if report["edits_refused"]:
        changes.append(f"{counted(report['edits_refused'], 'edit')} tried and refused")
    if report["superseded_by"]:
        changes.append(f"superseded by {', '.join(report['superseded_by'])}")
    if report["withdrawal"]:
        changes.append("withdrawn" if report["withdrawal"]["effective"] else "a withdrawal awaits its stamp")
    if changes:
        return False, f"The frozen methodology stands, but since the freeze: {'; '.join(changes)}."
    return True, "No edit was tried after the freeze, and it has no successor."


def _beats(report: Report) -> Answer:
    holdout = _scored(report, "holdout")
    if holdout is None or holdout["baseline_headline"] is None:
        return None, "There is no holdout result to compare."
    own, rival, p = holdout["headline"], holdout["baseline_headline"], holdout.get("p_baseline")
    ahead = (own - rival) * (1 if report["headline"]["higher_is_better"] else -1) > 1e-9 * abs(rival)
    figures = f"{figure(report, own)} against {figure(report, rival)} for {report['baseline']}"
    if not ahead:
        return False, f"It does not beat its baseline on the holdout: {figures}."
    if p is None or p > 0.05:
        chance = "" if p is None else f" (p = {p:.3f})"
        return False, f"It is ahead on the holdout, {figures}, but by no more than chance allows{chance}."
    return True, f"It beats its baseline on the holdout: {figures} (p = {p:.2g})."


def _overlap(report: Report) -> Answer:
    if report["target_overlaps"]:
        return (
            False,
            "Part of the target is known at each origin, so a baseline that ignores that is easy to beat.",
        )
    if report["terms"]["calls_from"] == "submitted" or report["segments"]["in_sample"] is None:
        return None, "Nothing was trained here."
    purged = ", and validation folds are purged of their neighbours" * bool(report["terms"]["validation"])
    return True, f"No: a window that straddles the cut is dropped{purged}."


def _training(report: Report) -> Answer:
    source = report["terms"]["calls_from"]
    if source == "submitted":
        return None, "Calls are submitted, so the registry cannot know how they were made."
    if report["segments"]["in_sample"] is None:
        return None, "Nothing has been fitted yet."
    if report["parameters"] is None or "segments" in report["owner_reported"]:
        return None, "The fit is withheld, so this rests on the owner's word."
    if source == "code":
        return None, "The code is handed no row after an origin, but could carry knowledge of its own."
    if report["terms"]["refit"]:
        return True, "Yes: each refit saw only outcomes that were complete by then."
    return True, "Yes: the setting and all fitted numbers come from periods through the cut."


def _length(report: Report) -> Answer:
    unseen = [(name, _scored(report, name)) for name in ("holdout", "prospective")]
    name, longest = max(unseen, key=lambda pair: pair[1]["n"] if pair[1] else 0)
    if longest is None:
        return None, "No out-of-sample call has been scored yet."
    count = longest.get("n_tested") or longest["n"]
    calls = f"{counted(count, 'independent call')} {_LABELS[name]}"
    if count < FEW:
        return False, f"{calls}: too few to tell skill from luck."
    if (needed := longest.get("min_track_record")) and needed > count:
        return False, f"{calls}, where a Sharpe ratio of this size needs {needed:,.0f} to be told from zero."
    return True, f"{calls}: enough to show a large edge, though not always a small one."


def _loss(report: Report) -> Answer:
    before, after = _scored(report, "in_sample"), _scored(report, "holdout")
    if before is None or after is None or None in (before["baseline_headline"], after["baseline_headline"]):
        return None, "There is no holdout result to compare."
    sign = 1 if report["headline"]["higher_is_better"] else -1
    edge, kept = (sign * (each["headline"] - each["baseline_headline"]) for each in (before, after))
    moved = f"{figure(report, before['headline'])} in sample to {figure(report, after['headline'])} on the holdout"
    if edge <= 0:
        return None, f"The {report['headline']['label']} went from {moved}; it had no edge in sample to lose."
    share = "none" if kept <= 0 else "all" if kept >= edge else f"{kept / edge:.0%}"
    rival = " to ".join(figure(report, each["baseline_headline"]) for each in (before, after))
    return (
        kept >= edge / 2,
        f"The {report['headline']['label']} went from {moved}, and the baseline's from {rival}, so it kept "
        f"{share} of its edge.",
    )


def _upkeep(report: Report) -> Answer:
    faults = [
        (report["overdue"], f"{counted(report['overdue'], 'closed period')} not yet appended"),
        (
            report["void"],
            f"values for {', '.join(report['void'][:3])} were logged before the period closed, and are void",
        ),
        (report["restated"], "revised data would change later results"),
        (report["restored"], "the log was restored from an older copy, so reads may have been lost"),
    ]
    if found := [text for present, text in faults if present]:
        return False, f"No: {'; '.join(found)}."
    return True, "Yes: nothing is overdue, void or restated, and the log was never restored."


_QUESTIONS: dict[str, tuple[str, Callable[[Report], Answer]]] = {
    "cut": ("Was the cut logged before the first fit, and how many were tried?", _cut),
    "coverage": ("How many periods could be scored, and why not the others?", _coverage),
    "holdout_read": ("Had the holdout been read, and how often?", _reads),
    "changes": ("Did anything change afterwards?", _changes),
    "beats_baseline": ("Does it beat its baseline on the holdout?", _beats),
    "overlap": ("Do training and test windows overlap?", _overlap),
    "training_only": ("Was everything fitted on training calls only?", _training),
    "sample_size": ("Is the sample too short to say anything?", _length),
    "decay": ("How much was lost between in sample and holdout?", _loss),
    "upkeep": ("Is the record up to date and unaltered?", _upkeep),
}


def checks(report: Report) -> list[dict[str, Any]]:
    answers = {key: (question, *answer(report)) for key, (question, answer) in _QUESTIONS.items()}
    return [
        {"id": key, "question": asked, "ok": ok, "answer": text} for key, (asked, ok, text) in answers.items()
    ]
