"""A variable's possible values, and their order."""

import math
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import InputError, quoted
from ..base.spelling import TRUTHS, is_quantity, number_text, plain_number, value_key

CausalValue = float | str
GRID_POINTS = 101


def as_causal_value(value: Any) -> CausalValue:
    """Truth values and every kind of number become floats."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | int | float | np.number | np.bool_) and abs(value) < 1e100:
        return float(value)  # pyright: ignore[reportArgumentType]
    raise InputError(f"{quoted(value)} is neither a finite number nor a word")


def causal_text(value: CausalValue) -> str:
    return value if isinstance(value, str) else number_text(value)


def are_close(first: CausalValue, second: CausalValue) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)


@dataclass(frozen=True)
class Listed:
    """Finitely many values, in a total order, a partial order or none."""

    values: tuple[CausalValue, ...]
    above: dict[CausalValue, int] | None = None
    """In a partial order, each value's mask: bit i is set if `values[i]` lies above it. None otherwise."""
    is_ordered: bool = True
    is_exact = True
    """As `Range.is_exact`: `points` always lists every value."""

    @cached_property
    def _position(self) -> dict[CausalValue, int]:
        return {value: position for position, value in enumerate(self.values)}

    @cached_property
    def _spellings(self) -> dict[str, CausalValue]:
        spellings = {value_key(causal_text(value)): value for value in self.values}
        for no, yes in (("0", "1"), ("no", "yes")):
            if set(spellings) == {no, yes}:
                return {word: spellings[yes if truth else no] for word, truth in TRUTHS.items()}
        return spellings

    def admit(self, value: CausalValue) -> CausalValue | None:
        """The value as the domain spells it; None if it lies outside."""
        if value in self._position:
            return value
        return self._spellings.get(value_key(value) if isinstance(value, str) else number_text(round(value, 10)))

    def compare(self, first: CausalValue, second: CausalValue) -> int | None:
        """1 if the first is higher, -1 if lower, 0 if equal, None if they are incomparable."""
        if first == second:
            return 0
        if not self.is_ordered:
            return None
        here, there = self._position[first], self._position[second]
        if self.above is None:
            return 1 if here > there else -1
        return 1 if self.above[second] >> here & 1 else -1 if self.above[first] >> there & 1 else None

    def distance(self, first: CausalValue, second: CausalValue) -> float:
        """How far apart two values are, from 0 to 1, so that changes to different variables can be ranked by size.

        Without a total order no value is nearer than another, so any change counts as middling: 0.5.
        """
        if not self.is_ordered or self.above is not None:
            return 0.5 * (first != second)
        return abs(self._position[first] - self._position[second]) / max(len(self.values) - 1, 1)

    def points(self, most: int | None = None) -> tuple[CausalValue, ...]:
        """Every value. `most` only thins the grid of a `Range`; a list has no values that may be skipped."""
        return self.values

    def __str__(self) -> str:
        return ", ".join(map(causal_text, self.values[:12])) + (", …" if len(self.values) > 12 else "")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    step: float | None = None
    is_ordered = True

    @property
    def _steps(self) -> float:
        return math.floor((self.high - self.low) / self.step + 1e-9) if self.step else math.inf

    @property
    def is_exact(self) -> bool:
        """Whether `points` lists every value, rather than a grid."""
        return self._steps < limits.DOMAIN_VALUES

    def admit(self, value: CausalValue) -> CausalValue | None:
        number = plain_number(value.strip()) if isinstance(value, str) else value
        if number is None or not is_quantity(number):
            return None
        nearest = min(max(number, self.low), self.high)
        if self.step:
            nearest = float(f"{self.low + min(round((nearest - self.low) / self.step), self._steps) * self.step:.12g}")
        return nearest if are_close(nearest, number) else None

    def compare(self, first: Any, second: Any) -> int | None:
        return 0 if are_close(first, second) else 1 if first > second else -1

    def distance(self, first: Any, second: Any) -> float:
        """How far apart two values are, as a share of the whole range."""
        return abs(first - second) / ((self.high - self.low) or 1)

    def points(self, most: int | None = None) -> tuple[CausalValue, ...]:
        """Every value if there are few enough; else an even grid."""
        count = int(min(self._steps + 1, most or (math.inf if self.is_exact else GRID_POINTS)))
        if self.step:
            grid = self.low + np.unique(np.linspace(0, self._steps, count).round()) * self.step
        else:
            grid = np.linspace(self.low, self.high, count)
        return tuple(dict.fromkeys(float(f"{point:.12g}") for point in grid))

    def __str__(self) -> str:
        steps = f" in steps of {number_text(self.step)}" if self.step else ""
        return f"{number_text(self.low)} to {number_text(self.high)}{steps}"


Domain = Listed | Range


def domain_of(entry: Any) -> Domain:
    """The domain that a variable's `domain` entry describes."""
    if isinstance(entry, list | tuple | range):
        return Listed(_distinct(entry))
    if isinstance(entry, dict) and {"min", "max"} <= set(entry) <= {"min", "max", "step"}:
        low, high, step = (as_causal_value(entry.get(key, 1)) for key in ("min", "max", "step"))
        if isinstance(low, str) or isinstance(high, str) or isinstance(step, str) or low > high or step < 1e-30:
            raise InputError("its domain needs numbers, with min at most max and a step above 0")
        return Range(low, high, step if "step" in entry else None)
    if isinstance(entry, dict) and isinstance(entry.get("values"), list | tuple) and set(entry) <= {"values", "order"}:
        listed = Listed(_distinct(entry["values"]), is_ordered=False)
        return Listed(listed.values, _closure(listed, entry["order"])) if "order" in entry else listed
    raise InputError("its domain must be a list, {min, max}, {min, max, step}, {values} or {values, order}")


def _distinct(entries: Any) -> tuple[CausalValue, ...]:
    limits.check("the number of values in its domain", len(entries), limits.DOMAIN_VALUES)
    values = tuple(map(as_causal_value, entries))
    if not values or len({value_key(causal_text(value)) for value in values}) < len(values):
        raise InputError("its domain is empty, or repeats a value")
    return values


def _closure(domain: Listed, order: Any) -> dict[CausalValue, int]:
    """The transitive closure of a partial order: for each value, a bit mask of the values above it."""
    if not isinstance(order, list | tuple) or not all(isinstance(p, list | tuple) and len(p) == 2 for p in order):
        raise InputError("its order must be a list of [low, high] pairs")
    higher: dict[Any, list[Any]] = {value: [] for value in domain.values}
    for pair in order:
        low, high = (domain.admit(as_causal_value(value)) for value in pair)
        if low is None or high is None:
            raise InputError(f"its order has the pair {quoted(list(pair))}, and its values are {domain}")
        higher[low] += [high] if high != low else []
    bits = {value: 1 << position for position, value in enumerate(domain.values)}
    above = dict.fromkeys(domain.values, 0)
    try:
        for value in TopologicalSorter(higher).static_order():
            for other in higher[value]:
                above[value] |= above[other] | bits[other]
    except CycleError as error:
        raise InputError(f"its order has a cycle through {quoted(causal_text(error.args[1][0]))}") from None
    return above


def has_over_two_values(domain: Domain) -> bool:
    """Whether it is more than a yes or a no."""
    return len(domain.points(3)) > 2
