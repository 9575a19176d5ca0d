"""How the rule was chosen: the settings tried, the validation folds, the fitted numbers and their path."""

from collections.abc import Iterator

from registry.page.axes import Plot, between, end_of, linear
from registry.page.blocks import Block, Chart, Figure, Fold, Section, Table, Text
from registry.page.wording import (
    Json,
    capital,
    chance,
    dig,
    headline,
    is_submitted,
    number,
    segment_name,
    setting,
    whole,
)
from registry.protocol.events import counted

MOST_ROWS, MOST_PATHS = 200, 6
_SIDES = ("in_sample", "holdout")
_NO_COEFFICIENTS = ("t", "r2", "n", "others")


def _summary(report: Json) -> str:
    prior, luck = report["terms"]["prior_trials"], report["reality_check"]
    sentences = [
        f"{counted(report['trials'], 'setting')} {'was' if report['trials'] == 1 else 'were'} tried under this "
        f"name, and {report['dataset_trials']:,} on this dataset in all"
        f"{f', with {prior:,} declared as tried elsewhere' if prior else ''}."
    ]
    if report["parameters"]:
        sentences.append(f"The chosen setting is {setting(report['parameters'])}.")
    if luck:
        sentences.append(
            f"Allowing for that search, the in-sample p-value against the baseline is {chance(luck['p'])} "
            "(White's Reality Check)."
        )
    return " ".join(sentences)


def _swept(rows: list[Json]) -> str | None:
    """The one parameter that varies, if there is just one and it is a number."""
    values = {name: [row["parameters"][name] for row in rows] for name in rows[0]["parameters"]}
    varying = [name for name, each in values.items() if len(set(each)) > 1]
    numeric = len(varying) == 1 and all(isinstance(each, int | float) for each in values[varying[0]])
    return varying[0] if numeric else None


def _grid_figure(report: Json, rows: list[Json]) -> Figure:
    key, label, percent = (report["headline"][each] for each in ("key", "label", "percent"))
    scores = {side: [dig(row, side, key) for row in rows] for side in _SIDES}
    y = linear(scores["in_sample"] + scores["holdout"], percent=percent)
    chosen = [place for place, row in enumerate(rows) if row["parameters"] == report["parameters"]]
    if name := _swept(rows):
        values = [row["parameters"][name] for row in rows]
        plot, x_title = Plot(linear(values, whole=all(each == int(each) for each in values)), y), name
        shapes = [plot.upright("marker", values[place]) for place in chosen]
        shapes += [plot.dots(side, zip(values, scores[side], strict=True)) for side in _SIDES]
        legend = [(f"dots {side}", segment_name(report, side)) for side in _SIDES]
        legend += [("line marker", "The chosen setting")] * len(chosen)
        title = f"{capital(label)} of every setting, on both sides of the cut"
    else:
        plot, x_title = Plot(y, y), f"{capital(label)} in sample"
        pairs = dict(enumerate(zip(*scores.values(), strict=True)))
        points = {place: pair for place, pair in pairs.items() if pair[0] is not None}
        shapes = [
            plot.line("baseline", [(y.low, y.low), (y.high, y.high)]),
            plot.dots("holdout", points.values()),
        ]
        shapes.append(plot.dots("chosen", [points[place] for place in chosen if place in points]))
        legend = [("dots holdout", "A setting"), ("line baseline", "The same on both sides")]
        legend += [("dots chosen", "The chosen setting")] * len(chosen)
        title = f"{capital(label)} of every setting on the holdout, against in sample"
    caption = "Settings are compared on the calls that all of them can make. Only the chosen one is on trial."
    described = "A dot for each setting. The table below holds the figures."
    chart = Chart(title, described, plot.x.x_ticks(), y.y_ticks(), shapes, height=230, x_title=x_title)
    return Figure([chart], caption, legend)


def _grid(report: Json, grid: Json) -> Iterator[Block]:
    rows, key = grid["rows"], report["headline"]["key"]
    yield _grid_figure(report, rows)
    if len(rows) < grid["size"]:
        yield Text(f"An evenly spaced {len(rows):,} of the {grid['size']:,} settings are shown.", "aside")
    cells = [
        [setting(row["parameters"]) + " (chosen)" * (row["parameters"] == report["parameters"])]
        + [headline(report, dig(row, side, key)) for side in _SIDES]
        for row in rows
    ]
    head = ["Setting", *(segment_name(report, side) for side in _SIDES)]
    yield Fold("The figures for each setting", Table(capital(report["headline"]["label"]), head, cells))


def _validation(report: Json, validation: Json) -> Iterator[Block]:
    folds, counts = validation["folds"], validation["criterion"] == "hits"

    def score(value: float | None) -> str:
        return number(value) if counts else headline(report, value)

    measure = "number of hits" if counts else report["headline"]["label"]
    yield Text(
        f"It was validated in {counted(len(folds), 'fold')} before the cut. On {counted(validation['n'], 'test call')} "
        f"the chosen setting's {measure} was {score(validation['score'])}. The settings that each fold would have "
        f"chosen for itself scored {score(validation['nested_score'])}, which is the fairer estimate."
    )
    rows = [
        [
            " to ".join(fold["test"]),
            whole(fold["n_train"]),
            whole(fold["n_test"]),
            setting(fold["chosen"]),
            score(fold["score"]),
        ]
        for fold in folds[:MOST_ROWS]
    ]
    head = ["Tested on", "Training calls", "Test calls", "Would have chosen", capital(measure)]
    yield Fold("The folds", Table(f"{len(rows):,} of {counted(len(folds), 'fold')}", head, rows))


def _coefficients(fitted: Json) -> list[str]:
    return [name for name in fitted if name not in _NO_COEFFICIENTS]


def _fitted(fitted: Json) -> Iterator[Block]:
    if "series" not in fitted:
        rows = [
            [name, number(fitted[name]), number(dig(fitted, "t", name), 3)] for name in _coefficients(fitted)
        ]
        quality = (
            f" (R² {number(fitted['r2'], 3)}, on {counted(fitted['n'], 'call')})" if "r2" in fitted else ""
        )
        yield Table(f"Fitted in sample{quality}", ["Term", "Estimate", "t"], rows)
    elif fits := list(fitted["series"].items())[:MOST_ROWS]:
        names = _coefficients(fits[0][1])
        rows = [[series, *(number(fit[name]) for name in names)] for series, fit in fits]
        caption = f"Fitted in sample: {len(rows):,} of {len(fitted['series']):,} series"
        yield Fold("The fitted numbers of each series", Table(caption, ["Series", *names], rows))


def _path(report: Json, path: list[Json]) -> Figure:
    x, charts = between(path[0]["last"], path[-1]["last"]), []
    for name in _coefficients(path[0]["fitted"])[:MOST_PATHS]:
        points = [(end_of(run["last"]), run["fitted"][name]) for run in path]
        frozen = dig(report, "fitted", name)
        plot = Plot(x, linear([0, frozen, *(value for _, value in points)]))
        shapes = [] if frozen is None else [plot.level("baseline", frozen)]
        if report["holdout_periods"] and x.low <= end_of(report["cut"]) <= x.high:
            shapes.append(plot.upright("marker", end_of(report["cut"])))
        shapes.append(plot.dots("chosen small", points))
        described = f"From {number(points[0][1])} in the first run to {number(points[-1][1])} in the last."
        charts.append(
            Chart(f"The path of {name}", described, x.x_ticks(), plot.y.y_ticks(), shapes, height=150)
        )
    caption = (
        f"The model fitted again on each of {counted(len(path), 'run')} of periods, as long as {path[0]['first']} to "
        f"{path[0]['last']}, and drawn at the run's end. It shows whether the relation holds; it changes no call."
    )
    legend = [("line baseline", "The value fitted in sample")]
    return Figure(charts, caption, legend + [("line marker", "The cut")] * bool(report["holdout_periods"]))


def search_section(report: Json) -> Section:
    if is_submitted(report) or not report["segments"]["in_sample"]:
        return Section("How the rule was chosen", [])
    blocks: list[Block] = [Text(_summary(report))]
    if grid := dig(report, "detail", "grid"):
        blocks += _grid(report, grid)
    if report["validation"]:
        blocks += _validation(report, report["validation"])
    if report["fitted"]:
        blocks += _fitted(report["fitted"])
    if len(path := dig(report, "detail", "path") or []) > 1:
        blocks.append(_path(report, path))
    return Section("How the rule was chosen", blocks)
