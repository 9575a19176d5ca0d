"""A badge for a README. It carries its date, since a copy outlives the record that it was drawn from."""

from typing import NamedTuple

from registry.page.wording import Json

_COLOURS = {"supported": "#1b6b50", "undecided": "#35597a", "worse": "#9c3b2e"}
_DOUBTFUL = "#6b5d3a"
_LETTER, _MARGIN = 6.6, 16  # a monospaced letter at 11 pixels


class Badge(NamedTuple):
    name: str
    status: str
    colour: str
    left: int  # the widths of its two halves
    right: int


def badge(report: Json, published: str) -> Badge:
    segment = report["segments"]["prospective"]
    doubts = ["owner-reported"] * bool(report["owner_reported"]) + ["overdue"] * bool(report["overdue"])
    doubts += ["unattested"] * (not report["frozen"]["attested"]) + ["withdrawn"] * (
        report["state"] == "withdrawn"
    )
    parts = [
        f"{segment['n']:,} prospective",
        segment["verdict"],
        *doubts,
        *["ended"] * (report["state"] == "ended"),
    ]
    status = " · ".join([*parts, published[:10]])
    widths = (round(len(text) * _LETTER) + _MARGIN for text in (report["name"], status))
    return Badge(report["name"], status, _DOUBTFUL if doubts else _COLOURS[segment["verdict"]], *widths)
