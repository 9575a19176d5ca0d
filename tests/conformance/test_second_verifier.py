"""The format's page is enough to write another verifier, and names all that the product writes."""

import ast
import json
import sys
from pathlib import Path

import pytest

from conformance import second_verifier
from conformance.reading import FIXTURES, VECTORS, index
from conformance.second_verifier import Record, Refused, score_worked_example
from record.scenarios import worked
from registry.protocol.bodies import KINDS
from registry.rules.terms import TERM_KEYS
from support import ROOT

SPOILED = {
    "member-missing": "members",
    "member-repeated": "members",
    "member-changed": "hashes",
    "manifest-changed": "the manifest",
    "checkpoint-signed-by-another-key": "no signature",
    "leaves-reordered": "the tree",
    "leaf-removed": "the tree",
    "leaf-with-spaces": "not canonical",
    "second-init": "one init",
    "rotation-without-the-new-keys-consent": "a false signature",
    "rotation-without-the-old-keys-consent": "a false signature",
    "body-changed": "a false opening",
    "past-value-changed": "a false opening",
    "body-with-a-repeated-key": "a repeated key",
    "unopened-read": "is missing",
    "unopened-stamp": "is missing",
    "rule-missing-but-not-declared-withheld": "is missing",
    "opening-that-the-manifest-does-not-admit": "opens too much",
}


def vector(name):
    return Record((VECTORS / f"{name}.zip").read_bytes())


def test_it_imports_only_the_standard_library_and_cryptography():
    nodes = list(ast.walk(ast.parse(Path(second_verifier.__file__).read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"cryptography"}


def test_it_recomputes_the_worked_example_as_published_today(owner):
    record = Record((worked(owner, 7).published().site / "record.zip").read_bytes())
    assert score_worked_example(record) == {"in_sample": [29, 26], "holdout": [36, 18], "later": [7, 4]}
    segments = json.loads(record.results)["reports"][0]["segments"]
    assert segments["prospective"]["hits"] + segments["interim"]["hits"] == 4
    assert record.key == owner.show_key()["key"]


def test_it_follows_the_fixtures_rotation():
    record = Record((FIXTURES / "record.zip").read_bytes())
    assert record.key == json.loads(record.results)["key"] != record.body(0)["key"]


def test_it_opens_every_vector_that_passes_and_those_that_withhold():
    names = [name for name, line in index().items() if line["outcome"] == "passed"]
    for name in [*names, "rule-withheld", "data-withheld"]:
        record = vector(name)
        assert json.loads(record.results)["size"] == len(record.leaves), name


@pytest.mark.parametrize("name", SPOILED)
def test_it_refuses_what_the_product_refuses(name):
    with pytest.raises(Refused, match=SPOILED[name]):
        vector(name)


def test_it_finds_a_call_against_the_rule():
    with pytest.raises(Refused, match="against the rule"):
        score_worked_example(vector("holdout-call-against-the-rule"))


def test_the_page_names_every_kind_field_and_term():
    page = (ROOT / "docs" / "format.md").read_text()
    rows = page[page.index("## Bodies") : page.index("### Stamps")].splitlines()
    for name, kind in KINDS.items():
        (row,) = [row for row in rows if row.startswith(f"| `{'freeze' if name == 'fit' else name}` |")]
        assert [field for field in kind.shapes.keys() - {"time", "blobs"} if f"`{field}`" not in row] == []
    assert [key for key in TERM_KEYS if f"`{key}`" not in page] == []
