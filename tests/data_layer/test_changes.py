import numpy as np
import pytest

from registry.data.changes import MAX_EXAMPLES, Revision, compare
from registry.data.guards import MAX_MOVES, absent_series, extreme_moves
from registry.data.panel import Observations, Panel

NAN = np.nan


def panel(values, names=("",), periods=None):
    values = np.array(values, float).reshape(-1, len(names))
    return Panel(np.array(periods or range(len(values)), np.int64), tuple(names), {"x": values})


def rows(values, first=0, names=("",), column="x"):
    values = np.array(values, float).reshape(-1, len(names))
    periods, series = np.indices(values.shape, np.int32)
    return Observations(periods.ravel() + first, series.ravel(), tuple(names), {column: values.ravel()})


def cells(observations):
    return {
        (int(period), observations.names[code], column): value
        for column, values in observations.columns.items()
        for period, code, value in zip(observations.periods, observations.series, values, strict=True)
        if not np.isnan(value)
    }


def applied(current, changes):
    """The panel after an append, worked out one cell at a time."""
    known = {
        (int(period), name, "x"): value * changes.factors.get("x", {}).get(name, 1)
        for period, row in zip(current.periods, current.columns["x"], strict=True)
        for name, value in zip(current.series, row, strict=True)
    } | cells(changes.rows)
    periods, names = sorted({key[0] for key in known}), sorted({key[1] for key in known})
    return panel(
        [[known.get((period, name, "x"), NAN) for name in names] for period in periods], names, periods
    )


def counts(changes):
    return changes.added, changes.revised, changes.rescaled, changes.unchanged


def walk(seed, size):
    return 150 * np.exp(np.random.default_rng(seed).normal(0, 0.015, size).cumsum())


def test_a_new_dataset_is_not_copied():
    incoming = rows([1, 2, 3])
    changes = compare(None, incoming)
    assert counts(changes) == (3, 0, 0, 0) and not changes.empty
    assert np.shares_memory(changes.rows.columns["x"], incoming.columns["x"])
    assert np.shares_memory(changes.rows.series, incoming.series)


def test_empty_rows_series_and_columns_are_dropped():
    given = rows([[NAN, 1], [NAN, NAN], [NAN, 2]], names="AB")
    columns = {**given.columns, "y": np.full(6, NAN)}
    kept = compare(None, Observations(given.periods, given.series, given.names, columns)).rows
    assert (kept.names, list(kept.columns), len(kept.periods)) == (("B",), ["x"], 2)
    assert cells(kept) == {(0, "B", "x"): 1, (2, "B", "x"): 2}


@pytest.mark.parametrize("values", [[], [NAN, NAN], [100.00009, 0], [NAN, 0]])
def test_noise_and_gaps_change_nothing(values):
    assert compare(panel([100, 0]), rows(values)).empty


def test_a_change_beyond_noise_is_a_revision():
    changes = compare(panel([100, 0, 7]), rows([100.0002, 1e-9, 7, 8]))
    assert counts(changes) == (1, 2, 0, 1)
    assert changes.examples == [Revision(0, "", "x", 100, 100.0002), Revision(1, "", "x", 0, 1e-9)]
    assert cells(changes.rows) == {(0, "", "x"): 100.0002, (1, "", "x"): 1e-9, (3, "", "x"): 8}


def test_new_series_columns_and_filled_gaps_are_additions():
    current = panel([[1, NAN], [3, 4]], "AB", [0, 2])
    assert counts(compare(current, rows([[2, 9, 1], [5, 9, 6], [4, 9, 3]], names="BCA"))) == (6, 0, 0, 3)
    assert counts(compare(current, rows([7], names="A", column="y"))) == (1, 0, 0, 0)


def test_an_unchanged_cell_beside_a_new_one_is_not_logged_again():
    given = rows([1])
    both = Observations(
        given.periods, given.series, given.names, {"x": np.array([1.0]), "y": np.array([2.0])}
    )
    assert cells(compare(panel([1]), both).rows) == {(0, "", "y"): 2}


def test_examples_are_the_earliest_few():
    changes = compare(panel(range(50)), rows(np.arange(50) + 0.5))
    assert changes.revised == 50 and [e.period for e in changes.examples] == list(range(MAX_EXAMPLES))


def test_a_split_seen_in_three_values_rescales_only_its_own_series():
    current = panel([[130, 1], [135, 2], [137, 3], [136, 4]], "AB")
    changes = compare(current, rows([[33.75, 2], [34.25, 3], [34, 4], [34.5, 5]], 1, "AB"))
    assert changes.factors == {"x": {"A": 0.25}} and counts(changes) == (2, 0, 3, 3)
    assert cells(changes.rows) == {(4, "A", "x"): 34.5, (4, "B", "x"): 5}


def test_a_rescaling_alone_is_a_change():
    changes = compare(panel([10, 12, 17]), rows([20, 24, 34]))
    assert not changes.empty and not len(changes.rows.periods)


def test_the_latest_value_is_the_series_own():
    current = panel([[10, 1], [12, 2], [17, 3], [NAN, 4]], "AB")
    assert compare(current, rows([20, 24, 34], names="A")).factors == {"x": {"A": 2}}


@pytest.mark.parametrize("factor", [1 / 3, 1 / 7, 1 / 20, 10, 0.99])
@pytest.mark.parametrize("decimals", [2, 4, 6])
def test_a_rounded_rescaling_is_found_and_repeats_as_no_change(factor, decimals):
    true = walk(1, 200)
    current, incoming = panel(true[:-1].round(decimals)), rows((true[140:] * factor).round(decimals), 140)
    changes = compare(current, incoming)
    assert changes.factors["x"][""] == pytest.approx(factor, rel=1e-4) and counts(changes) == (1, 0, 59, 0)
    assert compare(applied(current, changes), incoming).empty


def test_values_printed_to_six_digits_are_rescaled():
    true = np.geomspace(0.01, 900, 100)
    old, new = ([float(f"{value:.6g}") for value in values] for values in (true, true * 0.97))
    assert compare(panel(old), rows(new)).factors["x"][""] == pytest.approx(0.97, rel=1e-5)


def test_years_of_dividends_leave_no_false_jump():
    true = walk(2, 900)
    current, scale = panel(true[:300].round(2)), 1
    for end in range(320, 900, 20):
        scale *= 0.992 if end % 60 == 0 else 1
        changes = compare(current, rows((true[end - 120 : end] * scale).round(2), end - 120))
        assert changes.revised == 0 and bool(changes.factors) == (end % 60 == 0)
        current = applied(current, changes)
    assert current.columns["x"][:, 0] == pytest.approx(true[:880] * scale, rel=2e-4)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param([100.1, 102.3], [50.05, 51.15], id="two values"),
        pytest.param([10, 12, 17, 19], [20, 24, 34], id="without the latest"),
        pytest.param([10, 12, 17, 19], [20, 24, 34, 19], id="the latest unchanged"),
        pytest.param([100.1, 100.5, 99.8], [105.1, 105.5, 104.8], id="level shift"),
        pytest.param([1000.01, 1000.02, 1000.03], [1005.01, 1005.02, 1005.03], id="shift of a flat series"),
        pytest.param([158001, 158200, 158400], [158101, 158302, 158501], id="benchmark revision"),
        pytest.param([3.8, 3.7, 3.9], [3.9, 3.8, 4.1], id="rates"),
        pytest.param([3.8, 5.0, 7.2], [4.0, 5.3, 7.6], id="rising rates"),
        pytest.param([0.1, 0.1, 0.2], [0.2, 0.2, 0.4], id="tiny rates doubled"),
        pytest.param([5.25] * 30, [5.5] * 30, id="constant"),
        pytest.param([0, 0, 0], [1, 2, 3], id="from zero"),
        pytest.param([1, 2, 3], [0, 0, 0], id="to zero"),
        pytest.param([0, 0, 5], [0, 0, 10], id="mostly zeros"),
        pytest.param([10, 12, 17], [-10, -12, -17], id="sign reversed"),
        pytest.param([100.123, 107.456, 93.789], [100.12, 107.46, 93.79], id="fewer decimals"),
        pytest.param([1e308, 1.5e308, -1e308], [1.7e308, 1e300, 1e308], id="huge"),
    ],
)
def test_an_ordinary_revision_is_no_rescaling(old, new):
    changes = compare(panel(old), rows(new))
    assert not changes.factors and changes.revised


def test_random_revisions_of_one_decimal_rates_are_never_rescalings():
    random = np.random.default_rng(3)
    old = (random.uniform(2, 12, 3000) + random.normal(0, 0.4, (3, 3000))).round(1)
    new = (old + random.choice([-0.3, -0.2, -0.1, 0.1, 0.2, 0.3], old.shape)).round(1)
    names = [str(number) for number in range(3000)]
    assert counts(compare(panel(old, names), rows(new, names=names))) == (0, 9000, 0, 0)


def moves(logged, new, first=None):
    current = panel(logged)
    return extreme_moves(current, compare(current, rows(new, len(logged) if first is None else first)))


CALM = [101, 100] * 12


@pytest.mark.parametrize(("value", "flagged"), [(103.3, 1), (96.7, 1), (102.7, 0), (0, 1), (-100, 1)])
def test_a_move_over_three_times_the_largest_is_flagged(value, flagged):
    assert len(moves(CALM, [value])) == flagged


def test_a_move_says_what_it_was_measured_against():
    (move,) = moves(CALM, [110])
    assert (move.period, move.before, move.after, move.relative) == (24, 100, 110, True)
    assert move.largest == pytest.approx(0.01)


def test_a_short_or_still_series_is_not_judged():
    assert not moves(CALM[1:], [500]) and not moves([7] * 30, [500])
    assert not extreme_moves(None, compare(None, rows([*CALM, 500])))


def test_a_signed_series_moves_by_differences():
    assert not moves([-0.1, 0.1] * 12, [0.7])
    assert [(m.largest, m.relative) for m in moves([-0.1, 0.1] * 12, [0.71])] == [(0.2, False)]


def test_a_gap_hides_no_move():
    assert [(m.period, m.before) for m in moves(CALM, [200], first=30)] == [(30, 100)]


def test_revised_and_back_filled_values_are_judged_on_both_sides():
    assert [m.period for m in moves(CALM, [200], first=5)] == [5, 6]
    assert [m.period for m in moves(CALM, [200], first=-1)] == [0]


def test_a_split_is_no_move_unless_history_was_left_unadjusted():
    history = [100 + month + month % 3 for month in range(31)]
    assert not moves(history[:30], [value / 4 for value in history[27:]], first=27)
    assert [m.period for m in moves(history[:30], [*history[27:30], history[30] / 4], first=27)] == [30]


def test_the_list_of_moves_is_bounded():
    assert len(moves(CALM, [1, 1000] * 100)) == MAX_MOVES


def absent(incoming, used):
    current = panel([[1, 2, 3], [1, 2, NAN]], "ABC", [0, 2])
    return absent_series(current, compare(current, incoming), used)


def test_a_new_period_must_have_the_used_series_that_the_last_one_had():
    only_a = rows([5], 3, "A")
    assert absent(only_a, {"x": None}) == absent(only_a, {"x": ["B"]}) == [(3, "x", "B")]
    assert absent(only_a, {"x": ["A", "C"]}) == absent(only_a, {"y": None}) == absent(only_a, {}) == []
    assert absent(rows([5], 3, "A", "y"), {"x": None}) == [(3, "x", "A"), (3, "x", "B")]


def test_a_series_that_stops_inside_a_file_is_listed_once():
    incoming = rows([[1, 2, 9], [1, 2, NAN], [1, NAN, NAN], [1, NAN, NAN]], 3, "ABD")
    assert absent(incoming, {"x": None}) == [(4, "x", "D"), (5, "x", "B")]


def test_a_back_filled_period_is_new_but_a_revised_one_is_not():
    assert absent(rows([5, 6], 1, "AB"), {"x": None}) == [(1, "x", "C")]
    assert absent(rows([5], 2, "A"), {"x": None}) == absent(rows([5], -1, "A"), {"x": None}) == []


def test_a_single_unnamed_series_is_never_absent():
    current = panel([1, 2])
    assert absent_series(current, compare(current, rows([3], 2, column="y")), {"x": None}) == []
