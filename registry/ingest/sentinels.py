"""Numbers that stand for a gap, such as -99.99."""

import re
from collections.abc import Iterable

import numpy as np

from registry.data.panel import Floats
from registry.ingest.account import Account
from registry.ingest.table import Table
from registry.ingest.values import PLAIN, Column

CUSTOMARY = ("-99.9", "-99.99", "-999", "-999.9", "-999.99", "-9999", "-9999.9", "-99999", "-999999")


def declared_gaps(table: Table) -> list[str]:
    """The stand-ins in the text around a table: customary ones in any sentence, others beside "missing"."""
    return [
        mark
        for line in table.text
        for mark in re.findall(r"(?<![\w.,-])(?:-9|99)9+(?:\.9+)?(?![.,]?\d| ?%)", line)
        if re.search(rf"missing\D{{0,40}}{mark}", line, re.I)
        or (mark in CUSTOMARY and len(re.findall(r"[^\W\d]{2,}", line)) > 1)
    ]


def _is_far(mark: float, others: Floats) -> bool:
    """Among large values of either sign, -999 is as good a value as any."""
    return not len(others) or others.min() >= 0 or (others.min() > mark / 2 and others.max() < -mark)


def blank_gaps(column: Column, values: Floats, marks: Iterable[str], account: Account) -> list[str]:
    """Blanks the numbers that stand for a gap. Returns those known only by lying far from the rest."""
    source = column.table.grid.source
    for mark in marks:
        if PLAIN.fullmatch(mark) and (gaps := values == float(mark)).any():
            values[gaps] = np.nan
            account.note(f"{source}: {mark} was read as a gap.")
    low = values[values <= float(CUSTOMARY[0])]
    present = [mark for mark in CUSTOMARY if (low == float(mark)).any()] if len(low) else []
    if not present:
        return []
    others = values[~np.isin(values, [float(mark) for mark in present]) & ~np.isnan(values)]
    far = [mark for mark in present if _is_far(float(mark), others)]
    for mark in present:
        where = f"{source}: {mark} in column {column.describe()}"
        if mark in far:
            values[values == float(mark)] = np.nan
            account.note(f"{where} was read as a gap, since it lies far from every other value.")
        else:
            account.note(f"{where} was read as a value. If it marks a gap, pass --missing={mark}.")
    return far
