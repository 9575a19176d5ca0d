"""The page as a browser lays it out."""

import pytest

from page.browser import CHROMIUM, Browser
from page.records import KINDS, results_of
from registry.page.drawing import draw_site

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

PHONE = 360
OPEN_FOLDS = "document.querySelectorAll('details').forEach(each => each.open = true) || true"
WIDTH = "document.documentElement.scrollWidth"
CUT_OFF = """[...document.querySelectorAll('svg text')].filter(each => {
    const box = each.getBoundingClientRect();
    return box.left < 0 || box.right > innerWidth;
}).map(each => each.textContent)"""
COLOURS = "[getComputedStyle(document.querySelector('main'))].flatMap(s => [s.color, s.backgroundColor])"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    running = Browser(tmp_path_factory.mktemp("chromium"))
    yield running
    running.close()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in KINDS),
        ("direction", {"calls": 0}),
        ("position", {"calls": 5000, "daily": True}),
    ],
)
def test_page_fits_a_phone_and_asks_for_nothing(browser, record, kind, options):
    path = record(kind, **options).site / "index.html"
    browser.open(path, PHONE).value(OPEN_FOLDS)
    assert browser.value(WIDTH) == PHONE
    assert browser.value(CUT_OFF) == []
    asked = {each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")}
    assert asked - {"data:,"} == {path.as_uri()}
    assert browser.heard("Log.entryAdded") == []


def test_unbroken_text_does_not_widen_a_phone(browser, record, tmp_path):
    results, long = results_of(record("ranking")), "W" * 64
    report = results["reports"][0]
    results["origin"] = report["name"] = report["hypothesis"] = report["baseline"] = long
    report["detail"]["calls"][-1]["series"] = report["detail"]["methodology"]["file"] = long
    (tmp_path / "long.html").write_bytes(draw_site(results)["index.html"])
    assert browser.open(tmp_path / "long.html", PHONE).value(WIDTH) == PHONE


def test_dark_mode_is_dark_but_prints_on_white(browser, record):
    path = record("direction").site / "index.html"
    assert browser.open(path, scheme="dark").value(COLOURS) == ["rgb(229, 228, 223)", "rgb(21, 24, 27)"]
    assert browser.open(path, scheme="dark", media="print").value(COLOURS) == [
        "rgb(30, 35, 40)",
        "rgb(255, 255, 255)",
    ]


def test_policy_would_stop_a_script_that_got_in(browser, record, tmp_path):
    markup = (record("direction").site / "index.html").read_bytes()
    (tmp_path / "bad.html").write_bytes(
        markup.replace(b"<body>", b"<body><script>document.title = 'ran'</script>")
    )
    assert browser.open(tmp_path / "bad.html").value("document.title") == "direction: track record"
