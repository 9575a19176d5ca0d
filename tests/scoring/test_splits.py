"""Folds against their definition, row by row, and the splitters inside scikit-learn."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.linear_model import Ridge

from registry.errors import InputError
from registry.scoring.splits import LeaveOneOut, PurgedKFold, SingleSplit, WalkForward, folds

SCHEMES = [
    ("kfold", {"folds": 4}),
    ("leave_one_out", {}),
    ("walk_forward", {"train": 20, "test": 9}),
    ("walk_forward", {"train": 20, "test": 9, "rolling": True}),
    ("split", {"train": 0.6}),
]


def sizes(scheme, periods, **keys):
    found = folds(scheme, periods, np.arange(4, periods), **{"look_back": 4, "horizon": 1} | keys)
    return [(fold.first, fold.last, len(fold.train), len(fold.test)) for fold in found]


def listed(splitter, samples):
    return [(train.tolist(), test.tolist()) for train, test in splitter.split(np.zeros(samples))]


def test_k_fold_purges_the_look_back():
    assert sizes("kfold", 300, folds=3) == [(0, 99, 195, 95), (100, 199, 190, 100), (200, 299, 195, 100)]


def test_walk_forward_expands_or_rolls_and_keeps_a_short_last_part():
    parts = [(700, 799, 695, 100), (800, 899, 795, 100), (900, 949, 895, 50)]
    assert sizes("walk_forward", 950, train=700, test=100) == parts
    assert [fold[2] for fold in sizes("walk_forward", 950, train=700, test=100, rolling=True)] == [
        695,
        700,
        700,
    ]


def test_split_takes_a_count_or_a_fraction():
    assert sizes("split", 1000, train=0.75) == sizes("split", 1000, train=750) == [(750, 999, 745, 250)]
    assert sizes("split", 100, train=0.29)[0][0] == sizes("split", 100, train=0.299)[0][0] == 29


@pytest.mark.parametrize(("scheme", "keys"), SCHEMES)
def test_folds_hold_exactly_the_calls_that_the_definition_names(scheme, keys):
    for look_back, horizon, every in itertools.product((0, 1, 6), (1, 2, 5), (1, 3)):
        origins = np.delete(np.arange(look_back, 50, every), 7)
        found = list(folds(scheme, 50, origins, look_back=look_back, horizon=horizon, **keys))
        assert found
        for fold in found:
            part, train, test = set(range(fold.first, fold.last + 1)), [], []
            earliest = fold.first - keys["train"] if keys.get("rolling") else 0
            end = fold.first if "train" in keys else 50
            for index, origin in enumerate(origins):
                window = set(range(origin + 1, origin + horizon + 1))
                read = set(range(origin - look_back, origin + 1))
                if window <= part:
                    test.append(index)
                if not (window | read) & part and window <= set(range(earliest, end)):
                    train.append(index)
            assert (fold.train.tolist(), fold.test.tolist()) == (train, test)


def test_leave_one_out_holds_out_each_whole_window_once():
    found = list(folds("leave_one_out", 20, np.arange(20), look_back=0, horizon=3))
    assert [fold.test.tolist() for fold in found] == [[call] for call in range(17)]
    assert (found[8].first, found[8].last) == (9, 11)
    assert found[8].train.tolist() == [*range(6), *range(12, 17)]


def test_fold_inside_the_first_look_back_tests_nothing():
    assert [fold[3] for fold in sizes("kfold", 20, folds=5)] == [0, 3, 4, 4, 4]


@pytest.mark.parametrize(
    ("scheme", "keys", "key"),
    [
        ("bootstrap", {}, "scheme"),
        *[("kfold", {"folds": bad}, "folds") for bad in (None, 1, 101, 2.5, True, "3", 10**30)],
        *[
            ("split", {"train": bad}, "train")
            for bad in (None, 0, -5, 100, 1.0, 0.001, np.nan, "x", 3, 10**400)
        ],
        *[("walk_forward", {"train": 50, "test": bad}, "test") for bad in (None, 0, 0.5)],
        ("walk_forward", {"train": 50, "test": 2, "horizon": 3}, "test"),
        ("kfold", {"folds": 50, "horizon": 3}, "folds"),
        ("kfold", {"folds": 2, "look_back": 60}, "folds"),
        ("leave_one_out", {"horizon": 100}, "scheme"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_size_is_refused_before_any_fold_and_names_its_key(scheme, keys, key):
    with pytest.raises(InputError, match=f"`{key}`"):
        folds(scheme, 100, np.arange(4, 100), **{"look_back": 4, "horizon": 1} | keys)


def test_k_fold_splitter_tests_what_scikit_learn_tests_and_trains_on_less():
    found = listed(PurgedKFold(3, look_back=2, horizon=3), 31)
    assert [test for _, test in found] == [test for _, test in listed(model_selection.KFold(3), 31)]
    assert found[1] == ([*range(9), *range(26, 31)], list(range(11, 21)))


@pytest.mark.parametrize("horizon", [1, 4])
def test_walk_forward_splitter_is_a_time_series_split_with_a_gap(horizon):
    wanted = model_selection.TimeSeriesSplit(3, test_size=10, gap=horizon - 1)
    assert listed(WalkForward(20, 10, horizon=horizon), 50) == listed(wanted, 50)
    wanted.max_train_size = 20 - wanted.gap
    assert listed(WalkForward(20, 10, rolling=True, horizon=horizon), 50) == listed(wanted, 50)


def test_single_split_and_leave_one_out_splitters():
    assert listed(SingleSplit(0.7, horizon=2), 10) == [([0, 1, 2, 3, 4, 5], [7, 8, 9])]
    assert listed(LeaveOneOut(), 4) == [([2, 3], [0]), ([0, 3], [1]), ([0, 1], [2]), ([0, 1, 2], [3])]


@pytest.mark.parametrize("cv", [PurgedKFold(), LeaveOneOut(horizon=2), WalkForward(0.5, 4), SingleSplit(10)])
def test_splitter_serves_as_cv(cv):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
    search = model_selection.GridSearchCV(Ridge(), {"alpha": [1e3, 1e-3]}, cv=cv, scoring="neg_max_error")
    search.fit(frame, frame.a - frame.b)
    assert search.best_params_ == {"alpha": 1e-3}
    assert search.n_splits_ == cv.get_n_splits(frame) == len(listed(cv, 20))


@pytest.mark.parametrize(("key", "bad"), [("look_back", -1), ("horizon", 0), ("folds", 11)])
def test_splitter_names_its_bad_argument(key, bad):
    with pytest.raises(InputError, match=f"`{key}`"):
        PurgedKFold(**{key: bad}).split(range(10))
