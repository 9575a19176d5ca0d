"""What the verdict tests, and the e-value against its bars."""

from registry.page.axes import Plot, between, end_of, logarithmic
from registry.page.blocks import Block, Chart, Facts, Figure, Label, Section, Text
from registry.page.segment_charts import FEW_POINTS
from registry.page.wording import TIMES, Json, baseline_name, dig, e_value, is_submitted, number, whole
from registry.protocol.events import counted


def _question(report: Json) -> str:
    baseline, kind = baseline_name(report), report["kind"]
    if kind == "direction":
        return f"its calls are right more often than those of {baseline}"
    if kind == "ranking":
        return f"its top {report['terms']['top'][0]} earn more than {baseline}"
    if kind != "position":
        return f"its squared error is smaller than that of {baseline}"
    size = dig(report, "detail", "scales", "size")
    if size == 1 or is_submitted(report):
        return f"it earns more after costs than {baseline}"
    factor = f" ({number(size, 2)} times its size)" if size else ""
    return f"it earns more after costs than {baseline} scaled to the rule's in-sample volatility{factor}"


def _explanation(report: Json, segment: Json) -> list[Block]:
    bar, frozen = segment["bar"], report["experiments_frozen"]
    test = (
        f"The verdict tests whether {_question(report)}, on prospective calls. Its measure is the e-value: what a "
        f"stake of 1, bet on the experiment against the baseline, has become. Without an edge, the chance that it "
        f"ever reaches {bar} is at most 1 in {bar}. Reaching {bar} makes the verdict supported; a bet on the "
        "baseline reaching it first makes it worse. Undecided is usual for years, and does not mean refuted."
    )
    terms = [
        f"With {counted(frozen, 'frozen experiment')}, one may pass by luck: the bar that allows for all of them is "
        f"{bar} {TIMES} {frozen:,} = {whole(segment['family_bar'])}." * (frozen > 1),
        "Support must hold against the default baseline too." * bool(report["terms"]["baseline"]),
        "Support must hold on revised data too." * bool(report["restated"]),
        "A call with no outcome counts as a full loss, and one that missed its stamp counts only if it lost.",
        "Large gains and losses are clipped to a limit set at the freeze, so the test says nothing of rare crashes."
        * (report["kind"] not in ("direction", "probability")),
    ]
    return [Text(test), Text(" ".join(filter(None, terms)), "aside")]


def _chart(path: Json, segment: Json) -> Figure:
    bars = {segment["family_bar"]: "Bar for all experiments", segment["bar"]: "Bar"}
    y = logarithmic([*path["values"], 0.5, 1.5 * max(bars)])
    plot = Plot(between(path["origin"], path["periods"][-1]), y)
    points = list(zip(map(end_of, [path["origin"], *path["periods"]]), [1, *path["values"]], strict=True))
    shapes = [plot.level("baseline", 1), *(plot.level("marker", bar) for bar in bars)]
    shapes.append(plot.line("prospective", points))
    if len(points) <= FEW_POINTS:
        shapes.append(plot.dots("prospective", points[1:]))
    # Two bars may lie close together, so their labels go to opposite ends. A line that soars clears the right.
    ends = [("1", "start"), ("99", "end")][:: -1 if y.share(max(bars)) < 0.5 else 1]
    sides = zip(sorted(bars), ends, strict=False)
    labels = [
        Label(x, f"{float(y.down(bar)) - 2.5:.1f}", f"{bars[bar]}: {whole(bar)}", anchor)
        for bar, (x, anchor) in sides
    ]
    described = f"It starts at 1 and is now {e_value(segment['e_value'])}. The bar is {segment['bar']}."
    title = "The e-value against its bar (log scale)"
    chart = Chart(title, described, plot.x.x_ticks(), y.y_ticks(), shapes, labels, 210)
    return Figure([chart], "It starts at 1. A bar once reached stands, even if the e-value falls back.")


def verdict_section(report: Json) -> Section:
    segment = report["segments"]["prospective"]
    if not segment.get("verdict"):
        return Section("Verdict", [])
    pairs = [
        ("Verdict", segment["verdict"] + " (owner-reported)" * bool(report["owner_reported"])),
        ("E-value now", e_value(segment["e_value"])),
        ("Highest so far", e_value(segment["e_highest"])),
        ("Highest for the baseline", e_value(segment["e_mirrored_highest"])),
    ]
    if segment["e_highest_everywhere"] != segment["e_highest"]:
        pairs.append(("Highest in the hardest test", e_value(segment["e_highest_everywhere"])))
    if report["kind"] not in ("direction", "probability"):
        pairs.append(("Scores clipped", whole(segment["clipped"])))
    blocks = [*_explanation(report, segment), Facts(pairs)]
    if dig(report, "detail", "e_values", "periods"):
        blocks.append(_chart(report["detail"]["e_values"], segment))
    return Section("Verdict", blocks)
