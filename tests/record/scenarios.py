"""Honest registries of every kind, small enough to keep as vectors."""

import random
from datetime import date, timedelta

from support.owner import LEVELS, method

MODEL = """
def call(history, threshold):
    level = history["level"]
    if len(level) < 2:
        return None
    return 100 * (level.iloc[-1] / level.iloc[-2] - 1) > threshold
"""
SERIES = ("AAA", "BBB", "CCC", "DDD")
MONTHS = [f"{2022 + n // 12}-{n % 12 + 1:02}" for n in range(44)]  # 2024-12 is the 36th
KINDS = {
    "direction": {"rule": "change(signal) > k", "parameters": {"k": [0, 0.5]}},
    "position": {"rule": "clip(zscore(signal, 4), -1, 1)", "cost": 0.001},
    "forecast": {"rule": "ols(signal, level)", "level": None, "target": "level"},
    "probability": {"rule": "clip(0.5 + signal / 400, 0, 1)"},
    "ranking": {"rule": "change(signal)", "top": [1, 2], "permutations": 200},
}


def table(periods=MONTHS, series=("",), seed=5):
    """`{(period, series): [level, signal]}`, in values that no figure equals by chance."""
    draw, rows = random.Random(seed), {}
    for name in series:
        level = 700.0
        for period in periods:
            level = round(level * (1 + draw.uniform(-0.04, 0.045)), 3)
            rows[period, name] = [level, round(draw.uniform(20, 80), 4)]
    return rows


def csv_of(rows):
    named = any(name for _, name in rows)
    lines = [[period, *[name] * named, *values] for (period, name), values in sorted(rows.items())]
    return "".join(
        ",".join(map(str, line)) + "\n" for line in [["date", *["id"] * named, "level", "signal"], *lines]
    )


def append(owner, rows, periods=None, dataset="d", **options):
    chosen = {key: values for key, values in rows.items() if periods is None or key[0] in periods}
    options = {"series": "id"} | options if any(name for _, name in rows) else options
    return owner.append(dataset, owner.write("rows.csv", csv_of(chosen)), **{"reason": "a test", **options})


def months(owner, rows, numbers=(1, 2, 3), **options):
    """Appends months of 2025, each on the second day of the next."""
    for number in numbers:
        append(owner.at(f"2025-{number + 1:02}-02T09:00"), rows, [f"2025-{number:02}"], **options)
    return owner


def terms(kind, name="study", **changes):
    plain = {"hypothesis": "A test.", "dataset": "d", "kind": kind, "cut": "2023-12", "parameters": None}
    return method(name, **plain | {"sources": {"signal": "A bulletin"}} | KINDS[kind] | changes)


def rows_for(kind):
    return table(series=SERIES if kind == "ranking" else ("",))


def frozen(owner, kind, rows=None, **changes):
    """Three years of history and an evaluated freeze. Returns all of the rows, later ones included."""
    rows = rows or rows_for(kind)
    append(owner, rows, MONTHS[:36])
    if owner.freeze(terms(kind, **changes))["holdout_status"] == "sealed":
        owner.evaluate("study")
    return rows


def running(owner, kind, rows=None, **changes):
    return months(owner, frozen(owner, kind, rows, **changes))


def worked(owner, count=3):
    return owner.evaluated().append_months(range(1, count + 1))


def coded(owner):
    owner.write("model.py", MODEL)
    keys = method(rule=None, parameters=None, code="model.py")
    text = "".join(f'{key} = "{value}"\n' for key, value in keys.items())
    owner.with_history().freeze(owner.write("ashwin.toml", f"{text}[parameters]\nthreshold = [-1, 0]\n"))
    owner.evaluate("ashwin")
    return owner.append_months(range(1, 5))


def forecaster(owner, calls=("down", "down", "up")):
    """Calls February, March and April in time. They fall, rise and rise."""
    owner.with_history().freeze(method("gut", rule=None, parameters=None, submitted=True, cut="none"))
    for month, call in enumerate(calls, 1):
        owner.at(f"2025-{month:02}-20").call("gut", call)
        owner.append_months([month])
    return owner.append_months([len(calls) + 1])


def weekdays(first, count):
    days = (date.fromisoformat(first) + timedelta(n) for n in range(2 * count))
    return [str(day) for day in days if day.weekday() < 5][:count]


def back_filled(owner, **changes):
    """Daily data in which one day before the freeze and one after it arrive late."""
    days = weekdays("2024-11-01", 56)
    rows, past = table(days), [day for day in days if day < "2025-01-02"]
    append(owner, rows, set(past) - {"2024-12-18"})
    owner.freeze(terms("direction", cut="2024-12-06", **changes))
    owner.evaluate("study")
    append(owner.at("2025-01-09"), rows, ["2025-01-02", "2025-01-03", "2025-01-07", "2025-01-08"])
    append(owner.at("2025-01-18"), rows)
    return owner


def split(owner, kind, **changes):
    """The levels are halved from February on."""
    rows = frozen(owner, kind, **changes)
    halved = {key: [level / 2, signal] for key, (level, signal) in rows.items()}
    append(months(owner, rows, [1]).at("2025-03-02T09:00"), halved, MONTHS[30:38], rescale=True)
    months(owner, halved, [3])
    return {key: values for key, values in halved.items() if key[0] <= "2025-03"}


def revised(owner):
    """March rose, against its call, and is then revised to a fall."""
    fall = {"level": round(LEVELS[2] - 1, 2)}
    worked(owner).append("nakshatra", period="2025-03", values=fall, revise=True, reason="a correction")
    return owner


def voided(owner, *, again):
    """February is logged on the 20th by a clock that is ten days fast."""
    worked(owner, 1).at("2025-03-02T09:00")
    owner.authority.now -= 10 * 86_400
    owner.append("nakshatra", period="2025-02", values={"level": 111.0}, reason="early")
    return owner.append_months([2, 3]) if again else owner.at("2025-03-03")
