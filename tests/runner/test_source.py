import platform

import numpy
import pandas
import pytest
import scipy

from registry.errors import InputError
from registry.runner import check_source, package_versions


@pytest.mark.parametrize(
    "source",
    [
        b"raise SystemExit\ndef call(history): pass",
        b"from helper import call",
        b"if True:\n    call = lambda history: '\\d'",
        b"\xef\xbb\xbfdef call(history):\r\n    pass\r\n",
        b"# coding: latin-1\ndef call(history): '\xe9'",
    ],
)
def test_any_binding_of_call_is_accepted_without_running(source):
    assert check_source(source, "model.py") is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"x = 1\ndef call(:", "model.py, line 2"),
        (b"def call(h): pass\nreturn", "line 2: 'return' outside"),
        (b"class Model:\n    def call(self): pass", "does not define `call`"),
        (b"call(1)", "does not define `call`"),
        (b"\0", "null bytes"),
        (b"call = '\xff'", "model.py"),
        pytest.param(b"call = " + b"-" * 100_000 + b"1", "model.py", id="deep"),
        pytest.param(b"#" * 1_000_001, "the limit is", id="long"),
    ],
)
def test_unusable_source_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        check_source(source, "model.py")


def test_versions_cover_imports_anywhere_in_the_code():
    source = b"import json, helper, absent\nraise SystemExit\ndef call(h):\n    from sklearn.svm import SVC"
    versions = package_versions(source, {"helper.py": b"import scipy.stats", "notes.txt": b"import click"})
    assert versions.pop("scikit-learn")[0].isdigit()
    assert versions == {
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "pandas": pandas.__version__,
        "scipy": scipy.__version__,
    }
