"""The files of a site, the reader's own page and the notebook's: safe, complete and the same every time."""

import os
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from page.records import Page, page_of, results_of
from registry.page.drawing import draw_site, file_names
from support.owner import ASHWIN, method

HOSTILE = "<script>alert(1)</script>\"'><img src=x onerror=alert(1)>{{ 7 * 7 }}&amp;"
REDRAW = """
import json, sys
from registry.page.drawing import draw_site
sys.stdout.buffer.write(draw_site(json.loads(sys.stdin.buffer.read()))["index.html"])
"""


def links(page):
    return {each["href"] for each in page.all("a")}


def test_names_never_collide_even_where_case_is_ignored():
    names = ["index", "Index", "trend", "Trend", "trend-2", "a" * 64, "A" * 64, "results", "trend.html"]
    files = file_names(names)
    assert len({name.lower() for name in files}) == 1 + 2 * len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name) for name in files)


def test_badge_keeps_its_name_when_another_experiment_joins():
    assert file_names(["trend"]) == ["index.html", "trend.svg"]
    assert file_names(["trend", "carry"]) == [
        "index.html",
        "trend.html",
        "carry.html",
        "trend.svg",
        "carry.svg",
    ]


def test_several_experiments_get_an_index_whose_links_all_lead_somewhere(owner):
    owner.with_history()
    for name in ("ashwin", "index"):
        owner.freeze(method(name, cut="none"))
    index = page_of(owner)
    assert sorted(draw_site(results_of(owner))) == sorted(file_names(["ashwin", "index"]))
    assert "These are 2 of 2 frozen experiments" in index.text
    assert {"ashwin.html", "index-2.html"} <= links(index)
    page = Page((owner.site / "index-2.html").read_bytes())
    places = {f"#{each['id']}" for each in page.all("section")}
    assert "index.html" in links(page)
    assert all(link in places or (owner.site / link).is_file() for link in links(index) | links(page))
    assert owner.verified()["ok"]


def test_badge_is_a_dated_image(record):
    image = ElementTree.fromstring((record("direction").site / "direction.svg").read_bytes())
    assert image[0].text == "direction: 6 prospective · undecided · 2005-07-01"


def test_another_process_draws_the_same_bytes(record):
    site = record("position").site
    strange = os.environ | {
        "PYTHONHASHSEED": "12345",
        "TZ": "Pacific/Kiritimati",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
    }
    results = (site / "results.json").read_bytes()
    drawn = subprocess.run(
        [sys.executable, "-c", REDRAW], input=results, env=strange, capture_output=True, check=True
    )
    assert drawn.stdout == (site / "index.html").read_bytes()


def test_users_text_stays_text_everywhere(owner):
    owner.with_history().freeze(method(hypothesis=HOSTILE))
    owner.evaluate("ashwin")
    owner.note("ashwin", HOSTILE)
    owner.withdraw("ashwin", reason=HOSTILE)
    published = page_of(owner)
    owner.verified(html=owner.folder / "own.html")
    for page in (
        published,
        Page((owner.folder / "own.html").read_bytes()),
        Page(owner.report("ashwin")._repr_html_()),
    ):
        assert page.text.count(HOSTILE) >= 3
        assert not page.all("script") + page.all("img")


def test_text_from_a_file_or_certificate_stays_text(record):
    results = results_of(record("ranking"))
    report = results["reports"][0]
    results["origin"] = report["frozen"]["authority"] = report["baseline"] = report["headline"]["label"] = (
        HOSTILE
    )
    report["detail"]["calls"][-1]["series"] = HOSTILE
    report["detail"]["methodology"]["code"] = "safe = True # \u202e\x1b[2J"
    page = Page(draw_site(results)["index.html"])
    assert not page.all("script") + page.all("img")
    assert not [name for _, attributes in page.tags for name in attributes if name.startswith("on")]
    assert "safe = True # \ufffd\ufffd[2J" in page.text


def test_key_cannot_add_a_command_to_the_one_that_readers_paste(record):
    results = results_of(record("direction")) | {"key": "x;$(reboot)'+1234abcd+AAAA"}
    command = re.search(r"registry verify .*? confirmed\.html", Page(draw_site(results)["index.html"]).text)[
        0
    ]
    assert shlex.split(command)[3] == f"--key={results['key']}"
    assert "--key='x;$(reboot)'" in command


def test_readers_page_shows_what_the_reader_confirmed(record, tmp_path):
    owner, own = record("direction"), tmp_path / "own.html"
    owner.verified(html=own)
    page = Page(own.read_bytes())
    assert "Every check passed. You checked this record on 1 July 2005" in page.text
    assert "Passed One history" in page.text
    assert "It has 6 prospective observations" in page.text
    assert not links(page)

    owner.verified(html=own, tsa_roots=[], now=owner.now + 100 * 86_400)
    page = Page(own.read_bytes())
    assert "not every claim could be confirmed" in page.text
    assert "Unconfirmed Time" in page.text
    assert "It has 0 prospective observations" in page.text
    assert "The data lacks 3 closed periods" in page.text


def test_notebook_shows_a_draft_and_a_sealed_holdout_without_their_results(owner):
    owner.with_history()
    draft = Page(owner.draft(ASHWIN)._repr_html_())
    assert "This is a draft" in draft.text
    assert "Not fitted" in draft.text
    assert Page(owner.fit(ASHWIN)._repr_html_()).row("Hits")[0] == "26"
    owner.freeze(ASHWIN)
    sealed = Page(owner.append_months().report("ashwin")._repr_html_())
    assert "Sealed 2022-01 to 2024-12 has not been evaluated" in sealed.text
    assert "6 prospective observations not shown while the holdout is sealed" in sealed.text
    assert sealed.row("Hits") == ["26", "—"]
    assert "The verdict is" not in sealed.text


def test_notebook_styles_reach_nothing_outside(owner):
    page = Page(owner.with_history().fit(ASHWIN)._repr_html_())
    style = re.search(r"<style>(.*)</style>", page.markup, re.S)[1]
    selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", style) for each in rule.split(",")]
    assert len(selectors) > 50
    assert all(each.startswith((".registry-record", "@media")) for each in selectors)
    assert not [tag for tag, attributes in page.tags if tag in ("html", "body", "meta") or "id" in attributes]


@pytest.mark.parametrize("scheme", [0, 1], ids=["light", "dark"])
def test_text_and_lines_have_enough_contrast(record, scheme):
    markup = (record("direction").site / "index.html").read_text(encoding="utf-8")

    def brightness(name):
        digits = re.findall(rf"--{name}: #(\w{{6}})", markup)[scheme]
        channels = [(((byte / 255) + 0.055) / 1.055) ** 2.4 for byte in bytes.fromhex(digits)]
        return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2] + 0.05

    least = dict.fromkeys(["ink", "soft", "link", "good", "caution", "bad"], 4.5)
    least |= dict.fromkeys(["in-sample", "holdout", "interim", "self-dated", "prospective"], 3)
    for name, ratio in least.items():
        for ground in ("paper", "panel"):
            darker, lighter = sorted([brightness(name), brightness(ground)])
            assert lighter / darker >= ratio, (name, ground)
