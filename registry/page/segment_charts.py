"""Charts of the segments. Each is drawn by itself, and no line runs from one into the next."""

from registry.page.axes import Axis, Plot, between, end_of, linear, logarithmic, start_of, years
from registry.page.blocks import Chart, Figure, Label, Shape
from registry.page.wording import SEGMENT_NAMES, Json, baseline_name, capital, day, dig, number, segment_name
from registry.protocol.detail import POINTS

FEW_POINTS = 24  # up to this many are marked one by one
_ROW = 38
_FLAT = 0.08  # of a chart's height
_RUNNING = {
    "direction": "Hits so far, less the baseline's: above zero, it is ahead",
    "position": "What 1 grew to, after costs",
    "forecast": "Squared error saved against the baseline: above zero, it is ahead",
    "probability": "Squared error saved against the baseline: above zero, it is ahead",
    "ranking": "The sum of excess returns so far, before costs",
}


def _scored(report: Json) -> dict[str, Json]:
    return {
        name: report["segments"][name] for name in SEGMENT_NAMES if dig(report, "segments", name, "first")
    }


def _charted(report: Json) -> dict[str, Json]:
    """Most freezes leave one interim call behind them. It is no curve, and as a bar it would dwarf the years."""
    return {name: each for name, each in _scored(report).items() if name != "interim" or each["n"] > 1}


def calendar(report: Json) -> Figure | None:
    """Where the segments lie in time, to scale, with the cut and the freeze."""
    spans = {name: (each["first"], each["last"]) for name, each in _scored(report).items()}
    if not spans or not report["frozen"]:
        return None
    frozen = report["frozen"]["attested"] or report["frozen"]["claimed"]
    marks = [(start_of(frozen[:10]), f"Freeze, {day(frozen)}")]
    if report["holdout_periods"]:
        marks.append((end_of(report["cut"]), f"Cut, {report['cut']}"))
    days = {name: (start_of(first), end_of(last)) for name, (first, last) in spans.items()}
    extent = [at for at, _ in marks] + [at for span in days.values() for at in span]
    top = len(spans) + 0.5 * len(marks) + 0.1
    plot = Plot(years(min(extent), max(extent)), Axis(0, top, []))
    # The mark nearer an edge stands taller, so that its line does not cross the other's label.
    marks.sort(key=lambda mark: -abs(plot.x.share(mark[0]) - 0.5))
    shapes, labels = [], []
    for place, (at, text) in enumerate(marks):
        height = top - 0.5 * place
        shapes.append(plot.line("marker", [(at, 0), (at, height - 0.45)]))
        labels.append(Label(plot.x.across(at), plot.y.down(height - 0.3), text, _inward(plot.x, at)))
    for place, (name, (left, right)) in enumerate(days.items()):
        floor = len(spans) - place - 0.85
        shapes.append(plot.box(f"span {name}", left, right, floor, floor + 0.24))
        room = {"start": 1 - plot.x.share(left), "end": plot.x.share(right)}
        anchor = max(room, key=room.__getitem__) if max(room.values()) > 0.7 else "middle"
        at = {"start": left, "middle": (left + right) // 2, "end": right}[anchor]
        labels.append(Label(plot.x.across(at), plot.y.down(floor + 0.38), segment_name(report, name), anchor))
    described = "; ".join(f"{segment_name(report, name)}: {a} to {b}" for name, (a, b) in spans.items())
    chart = Chart(
        "Where the segments lie", described, plot.x.x_ticks(), [], shapes, labels, round(_ROW * top)
    )
    return Figure([chart], "Each bar runs from a segment's first scored period to its last, to scale.")


def _inward(axis: Axis, at: float) -> str:
    return "start" if axis.share(at) < 0.25 else "end" if axis.share(at) > 0.75 else "middle"


def _lines(kind: str, curve: Json) -> tuple[list[float | None], list[float | None]]:
    """The rule's and the baseline's, from the origin. Totals that only rise would hide their difference."""
    if kind in ("position", "ranking"):
        start = float(kind == "position")
        return [start, *curve["rule"]], [start, *curve["baseline"]]
    sign, pairs = 1 if kind == "direction" else -1, zip(curve["rule"], curve["baseline"], strict=True)
    lead = [0, *(None if None in pair else sign * (pair[0] - pair[1]) for pair in pairs)]
    return lead, [0] * len(lead)


def _axis(kind: str, values: list[float]) -> Axis:
    if kind == "position" and max(values) > 4 * min(values) > 0:
        return logarithmic(values)
    return linear(values, percent=kind == "ranking", whole=kind == "direction")


def _running(report: Json, name: str, curve: Json, y: Axis) -> Chart:
    own, baseline = _lines(report["kind"], curve)
    plot = Plot(between(curve["origin"], curve["periods"][-1]), y)
    days = list(map(end_of, [curve["origin"], *curve["periods"]]))
    points = list(zip(days, own, strict=True))
    shapes = [plot.line("baseline", zip(days, baseline, strict=True)), plot.line(name, points)]
    if len(points) <= FEW_POINTS:
        shapes.append(plot.dots(name, points[1:]))
    title = segment_name(report, name) + " (log scale)" * (y.scale is not float)
    described = f"It ends at {number(own[-1])}, and the baseline at {number(baseline[-1])}."
    return Chart(title, described, plot.x.x_ticks(), y.y_ticks(), shapes, height=170)


def running_results(report: Json) -> Figure | None:
    """The segments share a vertical scale, unless that would flatten one of them."""
    kind = report["kind"]
    curves = {name: curve for name in _charted(report) if (curve := dig(report, "detail", "curves", name))}
    if not curves:
        return None
    values = [[x for line in _lines(kind, curve) for x in line if x is not None] for curve in curves.values()]
    common = _axis(kind, [value for each in values for value in each])
    shared = all(common.share(max(each)) - common.share(min(each)) >= _FLAT for each in values)
    charts = [
        _running(report, name, curve, common if shared else _axis(kind, each))
        for (name, curve), each in zip(curves.items(), values, strict=True)
    ]
    caption = "Each segment starts afresh, " + (
        "on one vertical scale but its own scale of time." if shared else "and has scales of its own."
    )
    if any(len(curve["periods"]) >= POINTS for curve in curves.values()):
        caption += " A long one is drawn through a sample of its windows."
    return Figure(charts, caption, [("line baseline", capital(baseline_name(report)))], _RUNNING[kind])


def by_year(report: Json) -> Figure | None:
    """A bar from zero for each year of each segment. A year that two segments share has a bar in each."""
    groups = {name: each["by_year"] for name, each in _charted(report).items() if each["by_year"]}
    rows = [(name, year) for name, group in groups.items() for year in group]
    if len({year["year"] for _, year in rows}) < 2:
        return None
    figures = [year[key] for _, year in rows for key in ("headline", "baseline_headline")]
    y = linear([0, *figures], percent=report["headline"]["percent"])
    slots = [place + 0.5 + 0.5 * list(groups).index(name) for place, (name, _) in enumerate(rows)]
    stride = -(-len(rows) // 8)
    marks = [(at, str(year["year"])) for at, (_, year) in zip(slots, rows, strict=True)][::stride]
    plot, fullest = Plot(Axis(0, slots[-1] + 0.5, marks), y), max(year["n"] for _, year in rows)
    shapes: list[Shape] = []
    for at, (name, year) in zip(slots, rows, strict=True):
        if year["headline"] is not None:
            style = f"{name} faint" if 2 * year["n"] < fullest else name
            shapes.append(plot.box(style, at - 0.3, at + 0.3, 0, year["headline"]))
        if (rival := year["baseline_headline"]) is not None:
            shapes.append(plot.line("rival", [(at - 0.4, rival), (at + 0.4, rival)]))
    label, better = (
        report["headline"]["label"],
        "Higher" if report["headline"]["higher_is_better"] else "Lower",
    )
    ticks = [tick._replace(anchor="middle") for tick in plot.x.x_ticks()]
    described = "A bar for each year of each segment. The table below holds the figures."
    chart = Chart(f"{capital(label)} by year", described, ticks, y.y_ticks(), shapes)
    legend = [*((f"box {name}", segment_name(report, name)) for name in groups), ("line rival", "Baseline")]
    caption = f"{better} is better. A pale bar rests on less than half as many calls as the fullest year."
    return Figure([chart], caption, legend)
