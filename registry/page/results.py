"""The segments side by side. No figure here spans two of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from registry.page.axes import end_of, start_of
from registry.page.blocks import Block, Card, Cards, Fold, Point, Points, Section, Table, Text
from registry.page.segment_charts import by_year, calendar, running_results
from registry.page.wording import (
    MAIN_SEGMENTS,
    NOTHING,
    SEGMENT_NAMES,
    Json,
    capital,
    chance,
    dig,
    duration,
    e_value,
    headline,
    how_often,
    is_reused,
    is_submitted,
    number,
    percent,
    segment_name,
    whole,
)
from registry.protocol.events import counted

Row = tuple[str, str, Callable[[Any], str]]  # a heading, a dotted path into a segment, and how to write it

_MEANINGS = {
    "in_sample": "The rule was chosen on this data, so it flatters.",
    "holdout": "The holdout: kept from the fit, but already history at the freeze.",
    "prospective": "Each call was fixed before its window opened, by an attested time.",
}
_UNCREDITED = {
    "interim": "A window that opened before the freeze earns no prospective credit.",
    "self_dated": "A call that no trusted authority attested in time earns no prospective credit.",
}
_OF_KIND: dict[str, Sequence[Row]] = {
    "direction": (
        ("Hits", "hits", whole),
        ("Baseline's hits", "baseline_hits", whole),
        ("Hits needed to beat a coin", "hits_needed", whole),
        ("p-value against a coin", "p_coin", chance),
    ),
    "position": (
        ("Annual growth", "cagr", percent),
        ("Baseline's annual growth", "baseline.cagr", percent),
        ("Deepest fall", "max_drawdown", percent),
        ("Baseline's deepest fall", "baseline.max_drawdown", percent),
        ("Total turnover", "turnover", number),
        ("Probabilistic Sharpe ratio", "psr", chance),
        ("Deflated Sharpe ratio", "deflated_sharpe", chance),
    ),
    "forecast": (
        ("Mean absolute error", "mae", number),
        ("Baseline's mean absolute error", "baseline.mae", number),
        ("R² against the baseline", "r2_vs_baseline", partial(number, digits=3)),
    ),
    "probability": (),
    "ranking": (),
}
_EXCEPTIONS = {  # shown only where there are any
    "missed": "Windows with no call",
    "unresolved": "Calls with no outcome",
    "unscored": "Flat outcomes, not scored",
    "stopped": "Holdings whose series stopped",
    "late": "Calls whose inputs were attested late",
}


def _rows(report: Json) -> Iterator[Row]:
    label, shown = report["headline"]["label"], partial(headline, report)
    yield "First period", "first", str
    yield "Last period", "last", str
    yield "Calls scored", "n", whole
    yield capital(label), "headline", shown
    yield "95% interval", "interval", lambda ends: " to ".join(map(shown, ends))
    yield f"Baseline's {label}", "baseline_headline", shown
    yield from _OF_KIND[report["kind"]]
    for size in report["terms"]["top"]:
        yield f"Top {size}: mean excess return", f"top.{size}.mean_excess", shown
        yield f"Top {size}: p-value against random picks", f"top.{size}.p_permutation", chance
        if len(report["terms"]["top"]) > 1:
            yield f"Top {size}: the same, allowing for all sizes", f"top.{size}.p_holm", chance
        yield f"Top {size}: ties decided by name", f"top.{size}.ties", whole
    yield "p-value against the baseline", "p_baseline", chance
    yield "E-value", "e_value", e_value


def _value(segment: Json | None, path: str) -> Any:
    if path != "n" and not dig(segment, "n"):
        return None
    if path.endswith("cagr") and segment and segment.get("first"):  # a few good days are no annual rate
        days = end_of(segment["last"]) - start_of(segment["first"])
        return dig(segment, *path.split(".")) if days >= 360 else None
    return dig(segment, *path.split("."))


def _table(report: Json, caption: str, segments: Json, names: Sequence[str]) -> Table:
    columns, rows = [segments[name] for name in names], []
    for heading, path, write in _rows(report):
        values = [_value(each, path) for each in columns]
        if any(value is not None for value in values):
            rows.append([heading, *(NOTHING if value is None else write(value) for value in values)])
    if any(dig(each, "n_tested") not in (None, dig(each, "n")) for each in columns):
        rows.append(["Independent windows tested", *(whole(dig(each, "n_tested")) for each in columns)])
    for key, heading in _EXCEPTIONS.items():
        if any(dig(each, key) for each in columns):
            rows.append([heading, *(whole(dig(each, key)) for each in columns)])
    marked = f"{caption} (owner-reported)" if report["owner_reported"] else caption
    return Table(marked, ["Figure", *(segment_name(report, name) for name in names)], rows)


def _absence(report: Json, name: str) -> tuple[str, str] | None:
    """Why a historical segment has no figure, in a word and in a sentence."""
    if name == "prospective":
        return None
    if is_submitted(report):
        return "None", "Submitted calls have no history."
    if name == "in_sample":
        return None if report["segments"][name] else ("Not fitted", "Nothing has been read yet.")
    if report["holdout_status"] == "none":
        return "None", "There is no holdout: no period was set aside."
    if report["holdout_status"] == "sealed":
        return "Sealed", "{} to {} has not been evaluated.".format(*report["holdout_periods"])
    return None


def _card(report: Json, name: str) -> Card:
    title, segment = segment_name(report, name), report["segments"][name]
    if absence := _absence(report, name):
        return Card(name, title, absence[0], [], absence[1])
    meaning, deadline = _MEANINGS[name], report["terms"]["deadline"]
    if name == "holdout" and is_reused(report):
        meaning = "It had been read before the freeze."
    if name == "prospective" and report["credit"] == "inputs":
        meaning = "The rule was fixed and attested before each window opened."
    if name == "prospective" and deadline:
        meaning = f"Each call was attested by its deadline, {duration(deadline)} after its window opened."
    if name == "prospective" and not segment["n"]:
        meaning = "A call counts here only if it is attested in time."
    lines = [counted(segment["n"], "prospective observation" if name == "prospective" else "call")]
    if segment.get("headline") is not None:
        label = report["headline"]["label"] + " per call" * (report["kind"] == "ranking")
        lines.insert(0, f"{label}; baseline {headline(report, segment['baseline_headline'])}")
    elif segment["n"] and report["holdout_status"] == "sealed":
        lines.append("not shown while the holdout is sealed")
    lines += ["owner-reported"] * bool(report["owner_reported"])
    return Card(name, title, headline(report, segment.get("headline")), lines, meaning)


def _reads(report: Json) -> str:
    reads, sentences = report["reads"]["holdout"], []
    if report["holdout_status"] == "pristine":
        sentences.append("No logged read touched the holdout before the freeze.")
    if report["holdout_status"] != "none":
        sentences.append(
            f"The log holds {counted(reads['attempts'], 'attempt')} to open the holdout ({reads['granted']:,} "
            f"granted, {reads['refused']:,} refused) and {counted(reads['views'], 'view')} of its results."
        )
    if report["frozen"]:
        sentences.append(f"Later results were viewed {how_often(report['reads']['prospective']['views'])}.")
    return " ".join([*sentences, "Counts of reads are a lower bound, since the owner has the source file."])


def _occupied(segments: Json, names: Sequence[str]) -> list[str]:
    return [name for name in names if any(dig(segments, name, key) for key in ("n", "missed", "unresolved"))]


def _uncredited(report: Json, name: str) -> Point:
    segment = report["segments"][name]
    parts = [counted(segment["n"], "call")]
    if segment.get("headline") is not None:
        own, rival = (headline(report, segment[key]) for key in ("headline", "baseline_headline"))
        parts.append(f"{report['headline']['label']} {own} against the baseline's {rival}")
    if segment.get("missed"):
        parts.append(f"{counted(segment['missed'], 'window')} with no call")
    return Point(f"{SEGMENT_NAMES[name]}:", f"{', '.join(parts)}. {_UNCREDITED[name]}")


def results_section(report: Json) -> Section:
    blocks: list[Block] = [
        Cards([_card(report, name) for name in MAIN_SEGMENTS]),
        Text(_reads(report), "aside"),
    ]
    segments = report["segments"]
    if not report["headline"]:
        return Section("Results", blocks)
    if not report["owner_reported"]:
        blocks += filter(None, [calendar(report), running_results(report)])
    if shown := [name for name in MAIN_SEGMENTS if not _absence(report, name)]:
        blocks.append(_table(report, "The segments side by side, never pooled", segments, shown))
    if any(dig(segments, name, "p_baseline") is not None for name in MAIN_SEGMENTS):
        note = (
            "A p-value is the chance of doing this well by luck. Those in sample ignore the search that chose the "
            "rule. Prospective calls get an e-value instead, which stays valid however often it is looked at."
        )
        blocks.append(Text(note, "aside"))
    if others := _occupied(segments, list(_UNCREDITED)):
        blocks.append(Points([_uncredited(report, name) for name in others], "limits"))
        table = _table(report, "Later calls that earn no prospective credit", segments, others)
        blocks.append(Fold("The figures for later calls without credit", table))
    if restated := report["restated"]:
        names = _occupied(restated, list(SEGMENT_NAMES))
        blocks.append(_table(report, "Restated: the same calls, scored on the latest data", restated, names))
    return Section("Results", blocks)


def years_section(report: Json) -> Section:
    chart = None if report["owner_reported"] else by_year(report)
    if chart is None:
        return Section("By year", [])
    rows = [
        [str(year["year"]), segment_name(report, name), whole(year["n"])]
        + [headline(report, year[key]) for key in ("headline", "baseline_headline")]
        for name in SEGMENT_NAMES
        for year in dig(report, "segments", name, "by_year") or []
    ]
    head = ["Year", "Segment", "Calls", capital(report["headline"]["label"]), "Baseline"]
    return Section(
        "By year", [chart, Fold("The figures for each year", Table("Results by year", head, rows))]
    )
