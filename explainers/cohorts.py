"""Filters on rows, and statistics of the rows that meet them."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..models.base.errors import InputError
from ..models.base.spelling import plain_number
from ..models.cases.typed import cells_holding
from ..models.columns.column import Column, Record, Value
from .periods import MONTH, PERIODS, QUARTER, YEAR, days_of

PREDICTION = "decision"
"""The name under which a filter tests the prediction. Its values are `high` and `low`."""

RISK, REASON = "@risk", "@reason"
OUTCOME, OVERRIDE, RULE, VERSION = "@outcome", "@override", "@rule", "@version"
UNDER = "@under"
"""What a version would give, whatever the date, as in `@under=spring:approved`. Its cells are a test of a value."""
RESULTS = {
    RISK: Column(RISK, label="risk", holds="number"),
    REASON: Column(REASON, label="main reason"),
    OUTCOME: Column(OUTCOME, label="outcome", values={name: name for name in ("approved", "referred", "declined")}),
    OVERRIDE: Column(OVERRIDE, label="override", values={"yes": "yes", "no": "no"}),
    **{name: Column(name, label=name[1:]) for name in (RULE, UNDER, VERSION, MONTH, QUARTER, YEAR)},
}
"""How and when each case was decided, as columns to filter and to group by."""
GROUPINGS = RESULTS | {PREDICTION: Column(PREDICTION, label="decision")}
Op = Literal["<", "<=", "=", "!=", ">=", ">"]
Join = Literal["and", "or"]
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
_GRADE = re.compile(r"(?:(?:grade|band|class|tier|rating)[ _]?)?([a-z]) ?(\d{0,3})([+-]?)", re.IGNORECASE)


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

    def only(self, name: str) -> "Group":
        """The group without its filters on other columns."""
        return self.without({condition.feature for condition in self.filters} - {name})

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


@dataclass(frozen=True)
class Tagged:
    """Cells that each hold any number of names, such as the rules that fired. A filter asks for one among them."""

    codes: np.ndarray
    """Each row's place in `tags`, or -1 for a gap."""
    tags: Sequence[tuple[str, ...]]

    def __getitem__(self, rows: np.ndarray) -> "Tagged":
        return Tagged(self.codes[rows], self.tags)

    def having(self, name: Value) -> np.ndarray:
        """A mask of the rows that hold this name or, for None, no name at all."""
        held = (not tags if name is None else name in tags for tags in self.tags)
        return np.array([*held, name is None])[self.codes]


def order_of(column: Column, categories: Iterable[str]) -> list[str]:
    """A column's categories from low to high, or none if they have no order.

    Without a dictionary, numbers have one, and so do grades that run on from A, such as A to G, A1 to G5 or A+ to C-.
    """
    if column.kind == "ordered":
        return list(column.values)
    plain = [category for category in dict.fromkeys([*column.values, *categories]) if category not in column.codes]
    if all(plain_number(category) is not None for category in plain):
        return sorted(plain, key=lambda category: plain_number(category) or 0)
    grades = {
        category: (found[1].upper(), int(found[2] or 0), {"+": -1, "": 0, "-": 1}[found[3]])
        for category in plain
        if (found := _GRADE.fullmatch(category))
    }
    letters = sorted({letter for letter, *_ in grades.values()})
    is_a_run = len(letters) > 1 and letters[0] == "A" and ord(letters[-1]) - ord("A") <= len(letters)
    return sorted(grades, key=grades.__getitem__) if is_a_run and len(grades) == len(plain) else []


def _in_period(days: np.ndarray, condition: Filter) -> np.ndarray:
    start, end = days_of(condition.feature, condition.value)
    return _TESTS[condition.op]((days >= end).astype(np.int8) - (days < start), 0) & ~np.isnan(days)


def meets(column: Column, cells: Any, condition: Filter) -> np.ndarray:
    """A mask of the cells that meet a filter. Special codes and missing values are neither above nor below anything."""
    test, value = _TESTS[condition.op], condition.value
    is_equality = condition.op in ("=", "!=")
    if column.name == UNDER:
        return cells(value) == (condition.op == "=")
    if isinstance(cells, Tagged):
        return cells.having(value) if condition.op == "=" else ~cells.having(value) & (cells.codes >= 0)
    if value is None:
        return pd.isna(cells) == (condition.op == "=")
    if column.name in PERIODS:
        return _in_period(cells, condition)
    if column.is_numeric:
        return test(cells, value) & (~np.isnan(cells) if is_equality else column.quantities(cells))
    if is_equality:
        return np.array([*(test(category, value) for category in cells.categories), False])[cells.codes]
    ranks = {category: rank for rank, category in enumerate(order_of(column, [*cells.categories, str(value)]))}
    if value not in ranks:
        raise InputError(f"the values of the {column.label} have no order, so ask for one of them by name.")
    return np.array([*(c in ranks and test(ranks[c], ranks[str(value)]) for c in cells.categories), False])[cells.codes]


def _as_a_day(bound: Filter) -> Filter:
    """A bound on a period, as a bound on the date."""
    start, end = days_of(bound.feature, bound.value)
    return Filter(MONTH, ">" if bound.op[0] == ">" else "<", start if bound.op in ("<", ">=") else end)


def replaces(new: Filter, old: Filter) -> bool:
    """Whether a new filter supersedes an old one: it bounds the same side of a column, or contradicts it.

    For example, "under 25" replaces both "under 30" and "over 55". All periods count as one column.
    """
    if new.feature == old.feature == UNDER:
        return str(new.value).rpartition(":")[0] == str(old.value).rpartition(":")[0]
    if new.feature in PERIODS and old.feature in PERIODS:
        if "!=" in (new.op, old.op) or "=" in (new.op, old.op):
            return new.op != "!="
        new, old = _as_a_day(new), _as_a_day(old)
    bounds = {condition.op[0]: condition.value for condition in (new, old)}
    low, high = bounds.get(">"), bounds.get("<")
    leaves_nothing = isinstance(low, float) and isinstance(high, float) and low >= high
    is_one_value = low == high and {new.op, old.op} == {"<=", ">="}
    return new.feature == old.feature and (new.op[0] == old.op[0] or (leaves_nothing and not is_one_value))


def alternatives(where: Sequence[Filter]) -> list[list[Filter]]:
    """Group the filters that are joined by `or`: several `=` on one column, since no row holds two values.

    Two rules can both fire, and two versions each give an outcome, so filters on those stay apart.
    """
    groups: dict[object, list[Filter]] = {}
    for condition in where:
        is_one_of_several = condition.op == "=" and condition.feature not in (RULE, UNDER)
        groups.setdefault(condition.feature if is_one_of_several else condition, []).append(condition)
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

    @classmethod
    def of(cls, is_risky: np.ndarray, risks: np.ndarray) -> "Decisions":
        return cls(len(risks), int(is_risky.sum()), float(risks.mean()))
