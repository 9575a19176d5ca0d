"""What several test modules share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"


def shared(relative):
    """A path under the optional folder of outside cases. Skips the test where that folder is absent."""
    path = ROOT.parent / "shared" / "cases" / relative
    if not path.exists():
        pytest.skip(f"the outside cases are absent ({relative})")
    return path
