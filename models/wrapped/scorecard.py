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
from ..base.logistic import sigmoid
from ..base.spelling import name_key, number_text, plain_number, tidy, value_key
from ..columns.cells import Cells
from ..columns.column import Column
from ..origin import Scale
from ..tables.reader import Table
from .predictor import Evidence, ModelInput, Predictor, Reading, as_numbers, columns_named, is_sentinel

FIELDS = ("variable", "bin", "points")
JOINER = "%,%"
"""What joins the values of one bin."""
Row = tuple[str, str, float]
_END = r"\s*([-+]?(?:inf|[\d.]+(?:e[-+]?\d+)?))\s*"
INTERVAL = re.compile(rf"([\[(]){_END},{_END}([\])])", re.IGNORECASE)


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
    """The points of each category, or of each number that is a bin by itself."""
    missing: float = np.nan

    def add(self, part: str, points: float) -> bool:
        """Add one interval or value of a bin. Returns False if it overlaps an earlier one."""
        if found := INTERVAL.fullmatch(part):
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
        for interval, given in self.intervals.items():
            points[interval.holds(numbers)] = given
        for value, given in self.values.items():
            points[numbers == plain_number(value)] = given
        return points

    def is_code(self, value: str) -> bool:
        """Whether a number with a bin by itself is a special value. Counts such as 0, 1 and 2 are ordinary."""
        if not (number := plain_number(value)) or not self.intervals:
            return bool(number and is_sentinel(number))
        ends = [end for interval in self.intervals for end in (interval.low, interval.high)]
        is_far_above = number > max(90, *(end + 1 for end in ends if np.isfinite(end)), 0)
        return number < 0 or is_far_above or any(interval.holds(number) for interval in self.intervals)


def rows_of(table: Table) -> list[Row]:
    for name in FIELDS:
        if name not in table.frame:
            raise unknown("column", name, map(str, table.frame), f"{table.name} is no scorecard")
    points = Cells(table, "points").numbers(Column("points", holds="number"))
    if np.isnan(points).any():
        raise InputError(f"{table.at(int(np.isnan(points).argmax()), 'points')}: the bin has no points.")
    variables, bins = (table.frame[name].astype(str).fillna("").str.strip().tolist() for name in FIELDS[:2])
    return list(zip(variables, bins, points.tolist(), strict=True))


class Scorecard(Predictor):
    library, name, has_contributions = "scorecard", "scorecard", True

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
            elif not all(self._variables[name].add(tidy(part), points) for part in text.split(JOINER)):
                raise InputError(f"in the scorecard, the bin {quoted(text)} of {quoted(name)} overlaps another.")
        for name, variable in self._variables.items():
            if variable.intervals and (words := [value for value in variable.values if plain_number(value) is None]):
                raise InputError(
                    f"in the scorecard, the bin {quoted(words[0])} of {quoted(name)} is no interval or number."
                )
        if not self._variables:
            raise InputError("the scorecard has no variables.")

    def readings(self, evidence: Evidence) -> list[Reading]:
        pairs = zip(columns_named(list(self._variables), evidence.table), self._variables.values(), strict=True)
        inputs = [
            ModelInput(name, "number") if variable.intervals else ModelInput(name, "text", tuple(variable.values))
            for name, variable in pairs
        ]
        return [Reading(self.configured(inputs))]

    def _points(self, cells: Sequence[Any]) -> np.ndarray:
        points = np.column_stack(
            [variable.points(c) for variable, c in zip(self._variables.values(), cells, strict=True)]
        )
        for row, at in np.argwhere(np.isnan(points))[:1]:
            value = cells[at][row]
            held = "a gap" if pd.isna(value) else quoted(value if isinstance(value, str) else number_text(value))
            raise InputError(f"the scorecard has no bin for {held} in {quoted(self.inputs[at].column)}.")
        return points

    def scores(self, cells: Sequence[Any]) -> np.ndarray:
        return self._base + self._points(cells).sum(axis=1)

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        return sigmoid(self._scale.logit(self.scores(cells)))

    def contributions(self, cells: Sequence[Any]) -> np.ndarray:
        return self._points(cells) / self._scale.per_logit

    def splits(self) -> list[Sequence[float]]:
        return [
            sorted(
                {end for interval in variable.intervals for end in (interval.low, interval.high)}
                | {number for number in map(plain_number, variable.values) if number is not None}
            )
            for variable in self._variables.values()
        ]

    def codes(self, position: int, cells: Cells) -> dict[str, str]:
        return self.special_values(position)

    def special_values(self, position: int) -> dict[str, str]:
        variable = list(self._variables.values())[position]
        return {value: f"code {value}" for value in variable.values if variable.is_code(value)}

    def stored(self) -> bytes:
        return self._data
