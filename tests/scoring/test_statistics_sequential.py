"""The e-process: its values, its limits, and how often it is fooled."""

import json

import numpy as np
import pytest

from registry.scoring.statistics.sequential import BAR, CAP, e_values
from support import shared


def share_supported(records):
    return np.mean([e_values(scores).max() >= BAR for scores in records])


def test_e_value_is_the_average_wealth_of_nine_gamblers():
    scores = np.random.default_rng(0).uniform(-1, 1, 50)
    wanted = np.mean([np.cumprod(1 + tenths / 10 * scores) for tenths in range(1, 10)], axis=0)
    assert e_values(scores) == pytest.approx(wanted, rel=1e-12)


def test_seven_straight_wins_are_the_quickest_way_to_the_bar():
    assert (e_values(np.ones(7)) >= BAR).tolist() == [False] * 6 + [True]


def test_later_scores_change_no_earlier_e_value():
    scores = np.random.default_rng(1).uniform(-1, 1, 40)
    for n in range(41):
        assert e_values(scores[:n]).tolist() == e_values(scores)[:n].tolist()


def test_e_value_stays_finite_and_comes_back_from_either_extreme():
    scores = np.repeat([1, -1], 9000)
    rising, falling = e_values(scores), e_values(scores[::-1])
    assert rising.max() == CAP
    assert falling.min() == 0
    assert [rising[-1], falling[-1]] == pytest.approx([0.99**9000 / 9] * 2, rel=1e-8, abs=0)


@pytest.mark.parametrize("score", [-1.01, np.nan, np.inf])
def test_score_that_would_void_the_guarantee_is_refused(score):
    with pytest.raises(ValueError, match="at least -1"):
        e_values([0.5, score])


def test_rule_without_skill_read_monthly_for_ten_years_is_rarely_supported():
    random = np.random.default_rng(2)
    assert 0.02 < share_supported(random.choice([-1, 1], (4000, 120))) <= 0.05
    assert share_supported(np.clip(random.standard_t(4, (2000, 120)) / 4.2, -1, 1)) <= 0.05


def test_rule_with_skill_is_usually_supported():
    assert share_supported(np.random.default_rng(3).choice([-1, 1], (500, 120), p=[0.3, 0.7])) > 0.93


def test_published_vectors():
    vectors = json.loads(shared("studies/sequential.json").read_text())["vectors"]
    vectors["clipped"]["x"] = np.clip(np.divide(vectors["clipped"]["d"], vectors["clipped"]["c"]), -1, 1)
    del vectors["gaussian"]
    for vector in vectors.values():
        assert e_values(vector["x"]) == pytest.approx(vector["e"], rel=1e-12)
