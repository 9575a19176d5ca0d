"""The text that `new` writes. Its rules fit nothing, so no values can make them singular."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import NamedTuple


@dataclass(frozen=True)
class Subject:
    dataset: str
    extent: str | None  # its frequency and range, or None before it exists
    columns: Sequence[str]
    column: str
    series: int
    cut: str
    lookbacks: Sequence[int]
    top: int


class _Kind(NamedTuple):
    """`{x}` stands for the column, `{n}` for the parameter and `{weight}` for one series' part of the capital."""

    hypothesis: str
    meaning: str
    rule: str
    another: str
    baseline: str


KINDS = {
    "direction": _Kind(
        "{x} goes on in the direction of its recent change.",
        "A call is up if the rule is true or above 0, and down otherwise.",
        "change({x}, {n}) > 0",
        "{x} > mean({x}, {n})",
        "always up",
    ),
    "position": _Kind(
        "Holding only after {x} has risen beats holding all the time.",
        "A call is the fraction of capital held in a series; below 0 is short, and the rest is cash.",
        "{weight} if change({x}, {n}) > 0 else 0",
        "{weight} if {x} > mean({x}, {n}) else 0",
        "holding all the time",
    ),
    "forecast": _Kind(
        "{x} keeps up its recent pace.",
        "A call is the value that the target will have at the end of the window.",
        "{x} + change({x}, {n}) / {n}",
        "ar({n})",
        "the last value or the training mean, whichever is better in sample",
    ),
    "probability": _Kind(
        "{x} is more likely to rise after it has risen.",
        "A call is the chance of a rise, from 0 to 1.",
        "0.5 + 0.05 * sign(change({x}, {n}))",
        "ols(pct_change({x}, {n}))",
        "the in-sample rate of rises",
    ),
    "ranking": _Kind(
        "The series whose {x} rose most go on to beat the rest.",
        "A call is a score for each series, and those with the highest are held.",
        "pct_change({x}, {n})",
        "-pct_change({x}, {n})",
        "all ranked series",
    ),
}

_TEXT = """\
# Edit this file, and try it with `registry fit {name}.toml` as often as you like.
# `registry freeze {name}.toml` then fixes it for good.

name = "{name}"
kind = "{kind}"

# The claim, in your own words. It heads the published page.
hypothesis = "{hypothesis}"

{data}
dataset = "{dataset}"

# The last period that a fit may see. Later ones are the holdout, which is opened
# once, after the freeze. Give a period, a share like "70%", or "none".
cut = "{cut}"

{outcome}

{calls}
rule = "{rule}"
{own_keys}
# horizon = 1       # periods that each call covers
# delay = 0         # periods between a call's last data and its window; use 1
#                   # for data that comes out late, or if you will withhold the rule
# prior_trials = 0  # settings that you have tried elsewhere

# Every combination is tried, and counts as a trial. Give one number, a list, or
# a range like {{ from = 2, to = 12, step = 2 }}.
[parameters]
{n} = {lookbacks}

# To choose the setting on calls that its fit never saw:
# [validation]
# scheme = "kfold"
# folds = 5
"""

_LEVEL = """\
# The outcome is the move in this column. CHECK THIS: no value was read, so it is
# only assumed to hold levels, such as prices. If it holds returns, write
# returns = "{x}" in its place ("{x} / 100" for per cent),
# and in the rule use sum({x}, {n}) for the change.
level = "{x}\""""

_TARGET = """\
# What is forecast. CHECK THIS: no value was read, so the column may hold levels
# or returns. To forecast the growth of a level, write "pct_change({x})".
target = "{x}\""""


def _comment(text: str) -> str:
    return fill(
        text, 80, initial_indent="# ", subsequent_indent="# ", break_long_words=False, break_on_hyphens=False
    )


def _data(subject: Subject) -> str:
    if subject.extent is None:
        return (
            f"There is no data yet. Run `registry append {subject.dataset} FILE`, and put one of its columns in "
            f"place of {subject.column} below."
        )
    columns = ", ".join(subject.columns[:30]) + ", ..." * (len(subject.columns) > 30)
    series = f", with {subject.series:,} series" * (subject.series > 1)
    return f"The data is {subject.extent}{series}. Its columns: {columns}."


def _own_keys(kind: str, top: int) -> str:
    if kind == "position":
        return "\n# The fraction that is paid on each unit of capital traded.\ncost = 0.001\n"
    if kind == "ranking":
        return f"\n# How many series are held, or a list of sizes.\ntop = {top}\n"
    return ""


def methodology_text(name: str, kind: str, subject: Subject) -> str:
    """Every name in it has been checked to hold no quote or line break."""
    parameter = "lookback"
    while parameter in subject.columns:
        parameter += "_n"
    words = {
        "x": subject.column,
        "n": parameter,
        "weight": "1" + f" / {subject.series}" * (subject.series > 1),
    }
    hypothesis, meaning, rule, another, baseline = (each.format(**words) for each in KINDS[kind])
    calls = (
        f"{meaning} It is scored against {baseline}, unless `baseline` gives another rule. A rule cannot look "
        "ahead. It may use arithmetic, comparisons, lag, change, pct_change, mean, sum, std, min, max, ema, "
        "zscore, rank, and the fitted trend, ar and ols. Another to try:"
    )
    return _TEXT.format(
        name=name,
        kind=kind,
        hypothesis=hypothesis,
        data=_comment(_data(subject)),
        dataset=subject.dataset,
        cut=subject.cut,
        outcome=(_TARGET if kind == "forecast" else _LEVEL).format(**words),
        calls=f'{_comment(calls)}\n# rule = "{another}"',
        rule=rule,
        own_keys=_own_keys(kind, subject.top),
        n=parameter,
        lookbacks=list(subject.lookbacks),
    )
