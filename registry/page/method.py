"""The methodology: its terms in words, then the file as it was frozen."""

from collections.abc import Iterator

from registry.page.blocks import Block, Facts, Section, Text
from registry.page.wording import Json, dig, duration, listed, number
from registry.protocol.events import counted

MOST_SERIES = 30
_CALLS = {
    "direction": "up or down",
    "position": "a fraction of capital to hold",
    "forecast": "a forecast of a value",
    "probability": "the chance of a rise",
    "ranking": "an order of the series",
}
_SOURCES = {"rule": "made by a rule", "code": "made by Python code", "submitted": "submitted by the owner"}
_AGGREGATES = {"last": "the last", "mean": "the mean", "sum": "the sum"}


def _data(report: Json) -> Iterator[tuple[str, str]]:
    dataset, series = report["dataset"], dig(report, "detail", "series") or 1
    panel = f", {series:,} series" * (series > 1)
    yield "Data", f"{dataset['name']}: {dataset['frequency']}{panel}, {dataset['first']} to {dataset['last']}"
    if sources := dig(report, "detail", "sources"):
        yield "From, the owner says", "; ".join(sources)
    yield "Closing time", f"{dataset['close'] or '24:00 UTC'}, on a period's last day"
    if dataset["aggregate"]:
        yield "Aggregation", f"{_AGGREGATES[dataset['aggregate']]} of the values within each period"
    else:
        yield "Aggregation", "none: one value a period, as supplied"
    if dataset["linked"]:
        yield "Shared reads", f"with {counted(dataset['linked'], 'other dataset')} holding the same values"
    if report["holdout_periods"]:
        yield "Cut", "after {}; the holdout is {} to {}".format(report["cut"], *report["holdout_periods"])


def _claim(report: Json) -> Iterator[tuple[str, str]]:
    terms = report["terms"]
    yield "A call is", f"{_CALLS[report['kind']]}, {_SOURCES[terms['calls_from']]}"
    for key, words in (
        ("level", "the move in {}"),
        ("returns", "the return {}"),
        ("target", "the value of {}"),
    ):
        if terms[key]:
            yield "Outcome", words.format(terms[key])
    every = "period" if terms["every"] == 1 else counted(terms["every"], "period")
    yield "Window", f"{counted(terms['horizon'], 'period')}, with a call every {every}"
    if terms["delay"]:
        yield "Delay", f"a call uses data up to {counted(terms['delay'], 'period')} before its window opens"
    else:
        yield "Delay", "none: a call may use the close at which its window opens"
    if terms["deadline"]:
        yield "Deadline", f"{duration(terms['deadline'])} after the window opens"
    if report["kind"] == "position":
        yield (
            "Costs",
            f"{number(100 * terms['cost'])}% of each amount traded" if terms["cost"] else "none charged",
        )
        yield "Cash earns", terms["cash"] or "nothing"
    else:
        yield "Costs", "not counted"
    if baseline := report["baseline"] or terms["baseline"]:
        yield "Baseline", baseline
    if universe := terms["universe"]:
        few = isinstance(universe, list) and len(universe) <= MOST_SERIES
        yield (
            "Universe",
            universe if isinstance(universe, str) else listed(universe) if few else "a fixed list",
        )
    if terms["top"]:
        yield "Held", f"the top {listed(map(str, terms['top']))}"
        yield "Benchmark", terms["benchmark"] or "none"
    if refit := terms["refit"]:
        window = f"the last {counted(refit['window'], 'period')}" if refit["window"] else "all periods so far"
        yield "Refitted", f"every {counted(refit['every'], 'period')}, on {window}"
    if terms["until"]:
        yield "Runs until", terms["until"]


def _trust(report: Json) -> Iterator[tuple[str, str]]:
    if report["credit"]:
        what = (
            "the freeze and the call's inputs were" if report["credit"] == "inputs" else "the call itself was"
        )
        yield "Prospective if", f"{what} attested in time"
    if report["on_trust"]:
        yield "Taken on trust", f"the values of {listed(report['on_trust'])}, whenever they were logged"
    for column, source in report["terms"]["sources"].items():
        yield f"Source of {column}", source


def method_section(report: Json) -> Section:
    blocks: list[Block] = [Facts([*_data(report), *_claim(report), *_trust(report)])]
    if method := dig(report, "detail", "methodology"):
        blocks += [Text("The methodology file", "heading"), Text(method["file"].rstrip("\n"), "code")]
        if method["code"] is not None:
            blocks += [Text("Its code", "heading"), Text(method["code"].rstrip("\n"), "code")]
        files = [
            (each["name"], f"{counted(each['bytes'], 'byte')}, SHA-256 {each['sha256']}")
            for each in method["attachments"]
        ]
        blocks += [Text("Attachments", "heading"), Facts(files)] * bool(files)
    return Section("Methodology", blocks)
