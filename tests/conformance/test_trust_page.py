import re

from conformance.reading import index
from support import ROOT


def test_each_row_of_the_trust_page_names_vectors_or_tests_that_exist():
    page = (ROOT / "docs" / "trust.md").read_text()
    table = page[page.index("| The owner could") :].split("\n\n")[0].splitlines()[2:]
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    known = {*index(), *re.findall(r"^def (test_\w+)", sources, re.MULTILINE)}
    assert len(table) >= 8
    for row in table:
        names = re.findall(r"`([^`]+)`", row.split("|")[3])
        assert names and not set(names) - known, row
