"""Published records of every kind, on constructed data, and a reader of their pages."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from support.owner import Owner

PANEL = ("ALDER", "BIRCH", "CEDAR", "ELM", "FIR", "HAZEL")
KINDS = {
    "direction": {"rule": "pct_change(close, n) > 0", "parameters": {"n": [1, 2, 3, 4, 6, 9, 12]}},
    "position": {
        "rule": "mean(close, fast) > mean(close, slow)",
        "cost": 0.0005,
        "parameters": {"fast": [1, 2, 3], "slow": [4, 6, 9, 12]},
        "validation": {"scheme": "kfold", "folds": 3},
    },
    "forecast": {"level": None, "target": "100 * pct_change(close)", "rule": "ar(1)"},
    "probability": {"rule": "0.6 if pct_change(close) > 0 else 0.45"},
    "ranking": {"rule": "pct_change(close, 2)", "top": [2, 3], "permutations": 500},
}


def prices(periods, series):
    """A walk whose steps persist a little, so that a rule can have an edge."""
    steps = np.random.default_rng(7).normal(0.0004, 0.01, (len(periods), len(series)))
    for row in range(1, len(steps)):
        steps[row] += 0.25 * steps[row - 1]
    return pd.DataFrame((100 * np.exp(steps.cumsum(axis=0))).round(4), periods, series)


def of_kind(folder, authority, kind, *, calls=6, panel=False, daily=False, **changes):
    """An owner who froze and evaluated at the end of 2004, and has had `calls` prospective periods since."""
    panel, step, before = panel or kind == "ranking", "B" if daily else "ME", 1200 if daily else 96
    past = pd.date_range(end="2004-11-30", periods=before, freq=step)
    periods = past.append(pd.date_range("2004-12-01", periods=calls + 1, freq=step)).rename("date")
    table = prices(periods, PANEL if panel else ["close"]).reset_index()
    reading = {"wide": "close"} if panel else {}
    owner = Owner(folder, authority, "2004-12-01T12:00")
    owner.append("prices", table[:before], source="Constructed for the tests.", **reading)
    terms = {"name": kind, "hypothesis": "Recent moves persist.", "dataset": "prices", "kind": kind}
    terms |= {"cut": "60%", "level": "close"} | KINDS[kind] | changes
    owner.freeze({key: value for key, value in terms.items() if value is not None})
    owner.evaluate(kind, grid="parameters" in terms)
    if calls:
        owner.at(f"{periods[-1] + pd.Timedelta(days=1):%Y-%m-%d}T09:00")
        owner.append("prices", table[before:], reason="The later years, in one file.")
    return owner


def results_of(owner):
    return json.loads((owner.site / "results.json").read_bytes())


class Page(HTMLParser):
    """A page's visible `text`, its `tags` with their attributes, and its table `rows`."""

    def __init__(self, markup):
        super().__init__()
        self.markup = markup.decode() if isinstance(markup, bytes) else markup
        self.tags, self.rows, self._words, self._inside = [], [], [], None
        self.feed(self.markup)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._inside = tag
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside != "style":
            self._words.append(data)
        if self._inside in ("th", "td"):
            self.rows[-1].append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    def row(self, heading):
        return next(row[1:] for row in self.rows if row[0] == heading)

    @property
    def charts(self):
        return [svg for svg in self.all("svg") if svg.get("role") == "img"]


def page_of(owner, *names, **options):
    return Page((owner.published(*names, **options).site / "index.html").read_bytes())
