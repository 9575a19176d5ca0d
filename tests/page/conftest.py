"""Records that several tests read, and none changes."""

from functools import cache

import pytest

from page.records import of_kind
from support.authority import Authority


@pytest.fixture(scope="session")
def record(tmp_path_factory):
    """Takes the arguments of `of_kind`, and gives the owner who has published that record."""
    with Authority() as authority:

        @cache
        def published(kind, **options):
            return of_kind(tmp_path_factory.mktemp(kind), authority, kind, **options).published()

        yield published
