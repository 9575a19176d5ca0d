"""The rows of `call --file`."""

import io

import pytest

from registry import InputError
from registry.ingest.pairs import read_pairs


def read(text, encoding="utf-8"):
    pairs = read_pairs(io.BytesIO(text.encode(encoding)))
    return {series: value if value.isalpha() else float(value) for series, value in pairs.items()}


@pytest.mark.parametrize(
    "text",
    [
        "A,0.5\nNA,-0.125\n",
        "series,value\r\nA,0.5\r\n\r\nNA,-0.125\r\n,\r\n",
        '\ufeff"Ticker";"Gewicht"\nA;0,5\nNA;-0,125',
        ",0\nA,.5\nNA,-1.25e-1\nB,\n",
        "A\t0.5\nNA\t\u22120.125\nB\tn/a",
        "A  0.5\nNA  -0.125",
    ],
)
def test_ordinary_files_read_alike(text):
    assert read(text) == {"A": 0.5, "NA": -0.125}


def test_words_numeric_names_and_other_encodings():
    assert read("7203,Up\nNestl\xe9,down\n", "utf-16") == {"7203": "Up", "Nestl\xe9": "down"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no call"),
        ("series,value\n", "no call"),
        ("A,dwon\nB,up", "line 1"),
        ("A,1\nB,2,3", "line 2"),
        ("A,1\nA,2", "twice"),
        ("A,5%", "plain number"),
        ("A,inf", "plain number"),
        ("A;1,250", "decimals or thousands"),
        ("A;0,5\nB;0.25", "line 2"),
    ],
)
def test_a_doubtful_file_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        read(text)
