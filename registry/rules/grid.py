"""The settings that a methodology tries, and their division into boxes that are evaluated at once.

Each parameter with several values has an axis of its own. A value then has length 1 along the axes of the
parameters that it does not depend on, so numpy's broadcasting shares it between settings.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from registry.data.panel import Floats, Ints
from registry.errors import InputError
from registry.rules.fields import Fields, is_number, is_text

MAX_SETTINGS = 1_000_000
MAX_PARAMETERS = 100

Box = tuple[range, ...]  # for each axis, a run of places among that parameter's values


@dataclass(frozen=True)
class Grid:
    """Settings are numbered in the order written, the last parameter varying fastest."""

    names: tuple[str, ...] = ()
    values: tuple[tuple[Any, ...], ...] = ()

    @cached_property
    def size(self) -> int:
        return math.prod(map(len, self.values))

    def setting(self, index: int) -> dict[str, Any]:
        places = dict(zip(self.axes, self.box(index), strict=True))
        return {
            name: values[places[name].start if name in places else 0]
            for name, values in zip(self.names, self.values, strict=True)
        }

    def only(self, index: int) -> "Grid":
        """The grid of one setting."""
        return Grid(self.names, tuple((value,) for value in self.setting(index).values()))

    @cached_property
    def axes(self) -> dict[str, int]:
        """The parameters that have several values, and how many."""
        return {name: len(row) for name, row in zip(self.names, self.values, strict=True) if len(row) > 1}

    @property
    def whole(self) -> Box:
        return tuple(map(range, self.axes.values()))

    def box(self, index: int) -> Box:
        """The box that holds one setting."""
        places = []
        for length in reversed(self.axes.values()):
            index, place = divmod(index, length)
            places.append(range(place, place + 1))
        return tuple(reversed(places))

    def boxes(self, most: int, apart: Collection[str] = ()) -> Iterator[Box]:
        """Near-cubes of at most `most` settings that tile the grid, with one value each of those `apart`."""
        edges = {name: 1 if name in apart else length for name, length in self.axes.items()}
        while math.prod(edges.values()) > max(most, 1):
            longest = max(edges, key=edges.__getitem__)
            edges[longest] = (edges[longest] + 1) // 2
        runs = [
            [range(start, min(start + edges[name], length)) for start in range(0, length, edges[name])]
            for name, length in self.axes.items()
        ]
        return itertools.product(*runs)

    def indexes(self, box: Box) -> Ints:
        """The numbers of a box's settings, ascending."""
        found = np.zeros(1, dtype=np.int64)
        for run, length in zip(box, self.axes.values(), strict=True):
            found = (found[:, None] * length + np.arange(run.start, run.stop)).ravel()
        return found

    def along(self, name: str, box: Box) -> Floats:
        """A parameter's values in a box, along its own axis, with two more for rows and series."""
        values, shape = self.values[self.names.index(name)], [1] * (len(box) + 2)
        for axis, (other, run) in enumerate(zip(self.axes, box, strict=True)):
            if other == name:
                values, shape[axis] = values[run.start : run.stop], len(run)
        return np.array(values, dtype=np.float64).reshape(shape)


def parse_grid(table: object, *, numbers_only: bool) -> Grid:
    """Reads `[parameters]`. Raises InputError."""
    if not isinstance(table, Mapping) or len(table) > MAX_PARAMETERS:
        raise InputError(f"`parameters` must be a table of at most {MAX_PARAMETERS} parameters.")
    columns: list[tuple[Any, ...]] = []
    for name, given in table.items():
        if not (is_text(name, 64) and name.isidentifier()):
            raise InputError(
                f"`parameters` has the name {str(name)[:64]!r}.", "Use letters, digits and underscores."
            )
        key, room = f"parameters.{name}", MAX_SETTINGS // math.prod(map(len, columns))
        if isinstance(given, Mapping):
            values = _steps(key, given, room)
        else:
            values = tuple(given) if isinstance(given, list | tuple) else (given,)
            if len(values) > room:
                raise _too_many(key)
            if not values or not all(_allowed(value, numbers_only) for value in values):
                raise InputError(
                    f"`{key}` must be a number, a list of numbers, or {{ from = 1, to = 9, step = 2 }}.",
                    "Text, true and false are for `code` only." if numbers_only else None,
                )
        if len(set(values)) < len(values):
            raise InputError(f"`{key}` repeats a value.", "List each once.")
        columns.append(values)
    return Grid(tuple(table), tuple(columns))


def _allowed(value: object, numbers_only: bool) -> bool:
    return is_number(value) or (not numbers_only and (isinstance(value, bool) or is_text(value, 1_000)))


def _steps(key: str, table: object, room: int) -> tuple[Any, ...]:
    fields = Fields(table, ("from", "to", "step"), key)
    given = {"from": fields.get("from"), "to": fields.get("to"), "step": fields.get("step")}
    if "step" not in fields:
        given["step"] = 1
    for part, value in given.items():
        if not is_number(value):
            raise fields.wrong(part, "a number")
    # In decimal, as written: 0.1 + 2 * 0.1 is 0.3.
    first, last, step = (Decimal(repr(value)) for value in given.values())
    if not step or (last - first) / step < 0:
        raise InputError(f"`{key}` never gets from {first} to {last} in steps of {step}.", "Change `step`.")
    count = int((last - first) / step) + 1
    if count > room:
        raise _too_many(key)
    if all(isinstance(value, int) for value in given.values()):
        return tuple(range(int(first), int(first + count * step), int(step)))
    return tuple(float(first + place * step) for place in range(count))


def _too_many(key: str) -> InputError:
    return InputError(f"`{key}` takes the grid above {MAX_SETTINGS:,} settings.", "Try fewer values.")
