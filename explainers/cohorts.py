"""Filters on rows, and statistics of the rows that meet them."""

import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..models.base.errors import InputError
from ..models.cases.typed import cells_holding
from ..models.columns.column import Column, Record, Value

PREDICTION = "decision"
"""The name under which a filter tests the prediction. Its values are `high` and `low`."""

RISK, REASON = "@risk", "@reason"
RESULTS = {RISK: Column(RISK, label="risk", holds="number"), REASON: Column(REASON, label="main reason")}
"""What the model makes of each case, as columns to filter and to group by."""
GROUPINGS = RESULTS | {PREDICTION: Column(PREDICTION, label="decision")}
Op = Literal["<", "<=", "=", "!=", ">=", ">"]
Join = Literal["and", "or"]
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}


class Filter(Record, frozen=True):
    feature: str
    op: Op
    value: Value


class Group(Record, frozen=True):
    """The cases that meet some filters; with none, all."""

    where: tuple[Filter, ...] = ()
    join: Join = "and"
    parts: tuple["Group", ...] = ()
    """Bracketed subgroups, which `join` combines with the filters."""

    @property
    def filters(self) -> tuple[Filter, ...]:
        return (*self.where, *(condition for part in self.parts for condition in part.filters))

    @property
    def terms(self) -> list["Group"]:
        """The operands of its `and` or `or`, each as a group."""
        return [*(Group(tuple(alike)) for alike in alternatives(self.where)), *self.parts]

    def without(self, names: Collection[str]) -> "Group":
        """The group without its filters on these columns."""
        kept = Group(tuple(condition for condition in self.where if condition.feature not in names), self.join)
        return joined(self.join, [kept, *(part.without(names) for part in self.parts)])


def joined(join: Join, groups: Iterable[Group]) -> Group:
    """Combine groups with `and` or `or`, dropping repeats and needless brackets."""
    terms = [term for group in groups for term in (group.terms if group.join == join else [group])]
    terms = [term for term in dict.fromkeys(terms) if term.filters]
    plain = dict.fromkeys(condition for term in terms if len(term.terms) == 1 for condition in term.where)
    where = tuple(condition for alike in alternatives(list(plain)) for condition in alike)
    whole = Group(where, join, tuple(term for term in terms if len(term.terms) > 1))
    return whole if len(whole.terms) > 1 else next(iter(whole.terms), Group())


def meets(column: Column, cells: Any, condition: Filter) -> np.ndarray:
    """A mask of the cells that meet a filter. Special codes and missing values are neither above nor below anything."""
    test, value = _TESTS[condition.op], condition.value
    is_equality = condition.op in ("=", "!=")
    if value is None:
        return pd.isna(cells) == (condition.op == "=")
    if column.is_numeric:
        return test(cells, value) & (~np.isnan(cells) if is_equality else column.quantities(cells))
    if is_equality:
        return np.array([*(test(category, value) for category in cells.categories), False])[cells.codes]
    ranks = {category: rank for rank, category in enumerate(column.values)} if column.kind == "ordered" else {}
    if value not in ranks:
        raise InputError(f"the values of the {column.label} have no order, so ask for one of them by name.")
    return np.array([*(c in ranks and test(ranks[c], ranks[str(value)]) for c in cells.categories), False])[cells.codes]


def replaces(new: Filter, old: Filter) -> bool:
    """Whether a new filter supersedes an old one: it bounds the same side of a column, or contradicts it.

    For example, "under 25" replaces both "under 30" and "over 55".
    """
    bounds = {condition.op[0]: condition.value for condition in (new, old)}
    low, high = bounds.get(">"), bounds.get("<")
    leaves_nothing = isinstance(low, float) and isinstance(high, float) and low >= high
    is_one_value = low == high and {new.op, old.op} == {"<=", ">="}
    return new.feature == old.feature and (new.op[0] == old.op[0] or (leaves_nothing and not is_one_value))


def alternatives(where: Sequence[Filter]) -> list[list[Filter]]:
    """Group the filters that are joined by `or`: several `=` on one column, since no row holds two values."""
    groups: dict[object, list[Filter]] = {}
    for condition in where:
        groups.setdefault(condition.feature if condition.op == "=" else condition, []).append(condition)
    return list(groups.values())


def is_met_by(columns: Mapping[str, Column], case: Mapping[str, Value], where: Sequence[Filter]) -> bool:
    cells = {
        condition.feature: cells_holding(columns[condition.feature], [case.get(condition.feature)])
        for condition in where
    }
    return bool(len(select(columns, cells, np.zeros(1, bool), Group(tuple(where)))))


def select(columns: Mapping[str, Column], cells: Mapping[str, Any], is_risky: np.ndarray, group: Group) -> np.ndarray:
    """The positions of the rows that meet the filters."""

    def mask(condition: Filter) -> np.ndarray:
        if condition.feature == PREDICTION and condition.value in ("high", "low"):
            return is_risky == ((condition.value == "high") == (condition.op == "="))
        if condition.feature not in cells:
            raise InputError(f"the cases at hand hold no {columns[condition.feature].label} to filter on.")
        return meets(columns[condition.feature], cells[condition.feature], condition)

    def members(part: Group) -> np.ndarray:
        masks = [
            *(reduce(operator.or_, map(mask, alike)) for alike in alternatives(part.where)),
            *map(members, part.parts),
        ]
        return reduce(operator.and_ if part.join == "and" else operator.or_, masks)

    return np.flatnonzero(members(group)) if group.filters else np.arange(len(is_risky))


@dataclass(frozen=True)
class Statistic:
    feature: str
    rows: int
    """The number of rows that hold a quantity or a category."""
    left_out: int
    """The number of rows with a missing value or a special code."""
    mean: float | None = None
    median: float | None = None
    deviation: float | None = None
    low: float | None = None
    high: float | None = None
    counts: tuple[tuple[Any, int], ...] = ()
    """Categories by frequency, or a histogram's lower edges."""

    @property
    def total(self) -> float | None:
        return None if self.mean is None else self.mean * self.rows


def statistic(column: Column, cells: Any) -> Statistic:
    if not column.is_numeric:
        counts = cells.value_counts().sort_values(ascending=False, kind="stable")
        rows = int(counts.sum())
        return Statistic(column.name, rows, len(cells) - rows, counts=tuple(counts[counts > 0].items()))
    numbers = cells[column.quantities(cells)]
    if not len(numbers):
        return Statistic(column.name, 0, len(cells))
    low, high = float(numbers.min()), float(numbers.max())
    heights, edges = np.histogram(numbers, bins=10) if high - low > 1e-6 * abs(high) else ([len(numbers)], [low])
    return Statistic(
        column.name,
        len(numbers),
        len(cells) - len(numbers),
        float(numbers.mean()),
        float(np.median(numbers)),
        float(numbers.std(ddof=1)) if len(numbers) > 1 else 0.0,
        low,
        high,
        tuple((float(edge), int(height)) for edge, height in zip(edges, heights, strict=False)),
    )


@dataclass(frozen=True)
class Decisions:
    """How many rows a cohort has, how many of them are high risk, and their mean risk."""

    rows: int
    risky: int
    mean_risk: float
