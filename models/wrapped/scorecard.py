"""A scorecard: a table of `variable`, `bin` and `points`, as scorecardpy writes it."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.spelling import name_key, number_text, plain_number, tidy, value_key
from ..cam.model import sigmoid
from ..columns.cells import Cells
from ..columns.column import Column
from ..tables.reader import Table
from .origin import Scale
from .predictor import Feed, Predictor, as_numbers, columns_named

FIELDS = ("variable", "bin", "points")
_END = r"\s*([-+]?(?:inf|[\d.]+(?:e[-+]?\d+)?))\s*"
_INTERVAL = re.compile(rf"([\[(]){_END},{_END}([\])])", re.IGNORECASE)


@dataclass(frozen=True)
class _Interval:
    low: float
    high: float
    has_low: bool
    has_high: bool

    def holds(self, numbers: Any) -> Any:
        above = numbers >= self.low if self.has_low else numbers > self.low
        return above & (numbers <= self.high if self.has_high else numbers < self.high)

    def overlaps(self, other: "_Interval") -> bool:
        low, high = max(self.low, other.low), min(self.high, other.high)
        return low < high or (low == high and self.holds(low) and other.holds(low))


@dataclass
class _Variable:
    intervals: dict[_Interval, float] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    """Categories, and numbers that have a bin of their own."""
    missing: float = np.nan

    def add(self, part: str, points: float) -> bool:
        """False if another bin already holds some of it."""
        if found := _INTERVAL.fullmatch(part):
            self.intervals[new := _Interval(float(found[2]), float(found[3]), found[1] == "[", found[4] == "]")] = (
                points
            )
            return not any(new.overlaps(other) for other in self.intervals if other is not new)
        if part.lower() == "missing":
            is_new, self.missing = np.isnan(self.missing), points
            return bool(is_new)
        is_new, self.values[part] = part not in self.values, points
        return is_new

    def points(self, cells: Any) -> np.ndarray:
        if isinstance(cells, pd.Categorical) and not self.intervals:
            known = {value_key(value): points for value, points in self.values.items()}
            return np.array([*(known.get(value_key(c), np.nan) for c in cells.categories), self.missing])[cells.codes]
        numbers = as_numbers(cells)
        points = np.where(np.isnan(numbers), self.missing, np.nan)
        for interval, own in self.intervals.items():
            points[interval.holds(numbers)] = own
        for value, own in self.values.items():
            points[numbers == plain_number(value)] = own
        return points


def rows_of(table: Table) -> bytes:
    """The card as it is stored."""
    for name in FIELDS:
        if name not in table.frame:
            raise unknown("column", name, map(str, table.frame), f"{table.name} is no scorecard")
    points = Cells(table, "points").numbers(Column("points", holds="number"))
    if np.isnan(points).any():
        raise InputError(f"{table.at(int(np.isnan(points).argmax()), 'points')}: the bin has no points.")
    variables, bins = (table.frame[name].astype(str).fillna("").str.strip().tolist() for name in FIELDS[:2])
    return json.dumps(list(zip(variables, bins, points.tolist(), strict=True))).encode()


class Scorecard(Predictor):
    library, name, has_shares = "scorecard", "scorecard", True

    def __init__(self, data: bytes, scale: Scale) -> None:
        self._data, self._scale, self._base = data, scale, 0.0
        self._variables: dict[str, _Variable] = defaultdict(_Variable)
        spellings: dict[str, str] = {}
        for spelt, text, points in json.loads(data):
            name = spellings.setdefault(name_key(spelt), spelt)
            if name_key(name) == "basepoints":
                self._base += points
            elif not name or not text:
                raise InputError(f"a row of the scorecard, with {points:g} points, lacks its variable or its bin.")
            elif not all(self._variables[name].add(tidy(part), points) for part in text.split("%,%")):
                raise InputError(f"in the scorecard, the bin {quoted(text)} of {quoted(name)} overlaps another.")
        for name, own in self._variables.items():
            if own.intervals and (words := [value for value in own.values if plain_number(value) is None]):
                raise InputError(
                    f"in the scorecard, the bin {quoted(words[0])} of {quoted(name)} is no interval or number."
                )
        if not self._variables:
            raise InputError("the scorecard has no variables.")

    def feeds_from(self, table: Table, spare: Sequence[str], target: str | None) -> list[Feed]:
        pairs = zip(columns_named(list(self._variables), table), self._variables.values(), strict=True)
        return [Feed(name, "number") if own.intervals else Feed(name, "text", tuple(own.values)) for name, own in pairs]

    def _points(self, cells: Sequence[Any]) -> np.ndarray:
        points = np.column_stack([own.points(c) for own, c in zip(self._variables.values(), cells, strict=True)])
        for row, at in np.argwhere(np.isnan(points))[:1]:
            value = cells[at][row]
            held = "a gap" if pd.isna(value) else quoted(value if isinstance(value, str) else number_text(value))
            raise InputError(f"the scorecard has no bin for {held} in {quoted(self.feeds[at].column)}.")
        return points

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return sigmoid(self._scale.logit(self._base + self._points(cells).sum(axis=1)))

    def shares(self, cells: Sequence[Any]) -> np.ndarray:
        return self._points(cells) / self._scale.per_logit

    def splits(self) -> list[Sequence[float]]:
        return [
            sorted(
                {*(end for i in own.intervals for end in (i.low, i.high)), *filter(None, map(plain_number, own.values))}
            )
            for own in self._variables.values()
        ]

    def stored(self) -> bytes:
        return self._data
