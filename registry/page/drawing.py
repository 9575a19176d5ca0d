"""The page, drawn from a record's results alone.

`verify` draws a site again and compares bytes, so nothing here may depend on the clock, the locale, the order
of a set or the machine. A page has no script, and its policy forbids every request.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from registry.page import articles
from registry.page.badge import badge
from registry.page.blocks import Article
from registry.page.names import INDEX, badge_names, page_names
from registry.page.wording import Json

if TYPE_CHECKING:
    from jinja2 import Template

_TEMPLATES = Path(__file__).with_name("templates")
_SWATCHES = {"lin": "M0 5H22", "dot": "M11 5h.01", "box": "M6 0H16V10H6Z"}
# Control characters, and those that reorder text: code could be made to read otherwise than it runs.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _source(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


@cache
def _template(name: str) -> "Template":
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    environment.filters["shaped"] = lambda blocks: [(type(block).__name__, block) for block in blocks]
    return environment.from_string(_source(name))


def _markup(content: Sequence[Article], title: str | None) -> str:
    """With a title it is a whole document. Without, it is a fragment whose styles reach nothing outside it."""
    style = _source("record.css") + (_source("page.css") if title else "")
    style_hash = b64encode(sha256(style.encode()).digest()).decode()
    drawn = _template("page.html").render(
        articles=content, title=title, style=style, style_hash=style_hash, swatches=_SWATCHES
    )
    return _UNSEEN.sub("\N{REPLACEMENT CHARACTER}", drawn.lstrip())


def file_names(names: Sequence[str]) -> list[str]:
    """The files that `draw_site` writes for these experiments. No two differ only in case."""
    return list(dict.fromkeys([INDEX, *page_names(names), *badge_names(names)]))


def draw_site(results: Json) -> dict[str, bytes]:
    """A page and a badge for each experiment, and an index where there are several."""
    names = [report["name"] for report in results["reports"]]
    pages, files = page_names(names), {}
    if len(names) > 1:
        files[INDEX] = _markup([articles.index(results, pages)], f"Track records of {results['origin']}")
    for report, page, image in zip(results["reports"], pages, badge_names(names), strict=True):
        files[page] = _markup([articles.published(report, results)], f"{report['name']}: track record")
        files[image] = _template("badge.svg").render(badge(report, results["published"])._asdict())
    return {name: text.encode() for name, text in files.items()}


def draw_confirmed(results: Json, findings: Json) -> bytes:
    """One file that links to no other: the outcome of each check, then the results as the reader confirmed them."""
    return _markup(articles.confirmed(results, findings), f"Your check of {results['origin']}").encode()


def draw_fragment(report: Json) -> str:
    """A report with its `detail`, for a notebook."""
    return _markup([articles.in_notebook(report)], None)
