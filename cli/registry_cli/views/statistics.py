"""What `--full` adds to a report."""

from collections.abc import Iterator, Mapping

from registry_cli.screen import Cell, Screen
from registry_cli.views import words
from registry_cli.views.fits import fitted, folds
from registry_cli.views.upkeep import events
from registry_cli.views.words import BRIEFLY, Document, counted, number

_ELSEWHERE = ("headline", "baseline_headline", "by_year", "calibration", "verdict", "bar", "family_bar")
_SHARES = ("hit_rate", "cagr", "max_drawdown", "mean_excess")
_LABELS = {
    "n": "calls scored",
    "n_tested": "calls tested",
    "cagr": "CAGR",
    "rmse": "RMSE",
    "mae": "MAE",
    "brier": "Brier score",
    "sharpe": "Sharpe ratio",
    "psr": "probabilistic Sharpe",
    "deflated_sharpe": "deflated Sharpe",
    "r2_vs_baseline": "R2 against baseline",
    "p_baseline": "p against baseline",
    "p_coin": "p against a coin",
    "p_fisher": "p, Fisher",
    "p_holm": "p, Holm",
    "p_permutation": "p, permutation",
    "pesaran_timmermann": "Pesaran-Timmermann",
    "newey_west": "Newey-West",
    "statistic": "",
    "e_value": "e-value",
    "e_highest": "highest e-value",
    "e_highest_everywhere": "highest on every test",
    "e_mirrored_highest": "highest mirrored",
}
_MARKS: dict[bool | None, Cell] = {True: ("ok", "good"), False: ("FAIL", "bad"), None: ("-", "faint")}


def _figures(found: Document, part: Document, within: str = "") -> Iterator[tuple[str, str]]:
    for key, value in part.items():
        label = f"{within} {_LABELS.get(key, key.replace('_', ' '))}".strip()
        if key in _ELSEWHERE or value is None:
            continue
        if isinstance(value, Mapping):
            yield from _figures(found, value, label)
        elif key == "interval" and isinstance(value, list):
            ends = zip(("95% interval from", "95% interval to"), value, strict=False)
            yield from ((title, words.headline(found, end)) for title, end in ends)
        elif key in _SHARES and isinstance(value, int | float):
            yield label, f"{value:.2%}"
        else:
            yield label, number(value)


def _statistics(screen: Screen, found: Document, shown: Mapping[str, Document]) -> None:
    columns = [dict(_figures(found, segment)) for segment in shown.values()]
    labels = dict.fromkeys(label for column in columns for label in column)
    screen.heading("Statistics")
    rows = [[label, *(column.get(label, "-") for column in columns)] for label in labels]
    screen.table(["", *(BRIEFLY[name] for name in shown)], rows)
    if found["gap"] is not None:
        screen.say(f"In sample less the holdout: {words.headline(found, found['gap'])}.")
    if check := found["reality_check"]:
        screen.say(
            f"Reality Check on the best of {counted(check['settings'], 'setting')}: p = {number(check['p'])}."
        )


def _years(screen: Screen, found: Document, shown: Mapping[str, Document]) -> None:
    rows = [
        [BRIEFLY[name] * (at == 0), str(year["year"]), number(year["n"])]
        + [words.headline(found, year[key]) for key in ("headline", "baseline_headline")]
        for name, segment in shown.items()
        for at, year in enumerate(segment.get("by_year", ()))
    ]
    screen.heading("By year")
    screen.table(["", "Year", "Calls", words.capital(found["headline"]["label"]), "Baseline"], rows)


def _calibration(screen: Screen, shown: Mapping[str, Document]) -> None:
    rows = [
        [BRIEFLY[name] * (at == 0), words.span(number(part["low"]), number(part["high"]))]
        + [number(part[key]) for key in ("n", "mean_call", "rate")]
        for name, segment in shown.items()
        for at, part in enumerate(segment.get("calibration", ()))
    ]
    if rows:
        screen.heading("Calibration")
        screen.table(["", "Called", "Calls", "Mean call", "Rose"], rows)


def _terms(screen: Screen, terms: Document) -> None:
    screen.heading("Terms")
    screen.facts(
        (key, words.setting(value) if isinstance(value, Mapping) else words.exact(value))
        for key, value in terms.items()
        if value and key not in ("name", "hypothesis", "kind") and (key != "permutations" or terms["top"])
    )


def everything(screen: Screen, found: Document) -> None:
    shown = {
        name: each
        for name in BRIEFLY
        if (each := found["segments"][name]) and each["n"] and "headline" in each
    }
    if shown:
        _statistics(screen, found, shown)
        _years(screen, found, shown)
        _calibration(screen, shown)
    if found["fitted"]:
        fitted(screen, found["fitted"])
    if found["validation"]:
        folds(screen, found["validation"])
    _terms(screen, found["terms"])
    screen.heading("Checks")
    for check in found["checks"]:
        screen.item(_MARKS[check["ok"]], (check["question"], "faint"), 6)
        screen.say(check["answer"], indent=6)
    screen.heading("Timeline")
    events(screen, found["events"], subjects=False)
