"""Records kept as data. A vector that starts to fail means that published records would."""

import pytest

from conformance import dishonest, honest, malformed  # noqa: F401  (importing them declares their recipes)
from conformance.reading import VECTORS, assert_outcome, index, run
from conformance.recipe import RECIPES

INDEX = index()
# What the vectors' code was frozen under. A mismatch under other versions is only unconfirmed.
PACKAGES = {"python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2"}


@pytest.mark.parametrize("name", INDEX)
def test_vector_has_its_outcome(name, monkeypatch):
    monkeypatch.setattr("registry.workflows.auditing.packages_of", lambda _: PACKAGES)
    assert_outcome(run(name, INDEX[name]["reader"]), INDEX[name])


def test_a_mismatch_under_other_package_versions_is_unconfirmed(monkeypatch):
    monkeypatch.setattr("registry.workflows.auditing.packages_of", lambda _: PACKAGES | {"numpy": "9.9"})
    vector = INDEX["call-against-the-code"]
    findings = run("call-against-the-code", vector["reader"])
    assert_outcome(findings, vector | {"outcome": "unconfirmed", "reason": "other versions"})


def test_every_recipe_is_built_and_every_record_indexed():
    records = {path.stem for path in VECTORS.glob("*.zip") if not path.stem.endswith(".since")}
    assert RECIPES.keys() <= INDEX.keys() == records


def test_most_of_at_least_sixty_vectors_are_failures():
    assert 2 * sum(each["outcome"] == "failed" for each in INDEX.values()) > len(INDEX) >= 60
