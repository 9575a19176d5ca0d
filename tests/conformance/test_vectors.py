"""Records kept as data. A vector that starts to fail means that published records would."""

import pytest

from conformance import dishonest, honest, malformed  # noqa: F401  (importing them declares their recipes)
from conformance.reading import VECTORS, assert_outcome, index, run
from conformance.recipe import RECIPES

INDEX = index()


@pytest.mark.parametrize("name", INDEX)
def test_vector_has_its_outcome(name):
    assert_outcome(run(name, INDEX[name]["reader"]), INDEX[name])


def test_every_recipe_is_built_and_every_record_indexed():
    records = {path.stem for path in VECTORS.glob("*.zip") if not path.stem.endswith(".since")}
    assert RECIPES.keys() <= INDEX.keys() == records


def test_most_of_at_least_sixty_vectors_are_failures():
    assert 2 * sum(each["outcome"] == "failed" for each in INDEX.values()) > len(INDEX) >= 60
