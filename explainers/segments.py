"""Split rows into segments by the values of a column, or of two."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..models.base import limits
from ..models.columns.column import Column, Value
from .cohorts import Filter, Group, Tagged, meets, order_of
from .periods import MONTH, PERIODS, YEAR, days_of, months_of, period_of

BANDS = 5
FEWEST_TO_JUDGE = 30
"""A group with fewer rows is too small for its rates to be compared with others'."""


@dataclass(frozen=True)
class Segment:
    value: Value
    """A category, a number, or a period such as "2026-01"."""
    rows: np.ndarray
    high: float | None = None
    """For a band of numbers, which starts at `value`."""
    group: Group = field(default_factory=Group)
    """The filters that pick its rows from those that were split."""
    is_chosen: bool = False
    """A chosen band runs to just under `high`, and is open at an end that is None."""
    second: "Segment | None" = None
    """In a two-way breakdown, the segment of the second column."""

    @property
    def size(self) -> int:
        return len(self.rows)

    def among(self, rows: np.ndarray) -> "Segment":
        return replace(self, rows=rows)

    def stored(self, column: Column) -> Value:
        low, high = column.stored(self.value), column.stored(self.high)
        if self.is_chosen:
            return f"under {high}" if low is None else f"{low} and over" if high is None else f"{low} to under {high}"
        return low if high is None else f"{low} to {high}"


def _in_reading_order(text: str) -> list[Any]:
    """A natural sort key, which orders "< 1 year", "1 year", "2 years", "10 years"."""
    parts = re.split(r"(\d{1,18})", text.casefold().lstrip("<> "))
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], not text.startswith("<"), text]


def _split(rows: np.ndarray, places: np.ndarray) -> list[tuple[Any, np.ndarray]]:
    """Each place that occurs, in order, with its rows."""
    return [(place, rows[at]) for place, at in sorted(pd.Series(rows).groupby(places).indices.items())]


def _holding(name: str, value: Value, rows: np.ndarray) -> Segment:
    return Segment(value, rows, group=Group((Filter(name, "=", value),)))


def _by_category(column: Column, cells: Any, rows: np.ndarray) -> Iterator[Segment]:
    listed = {value: at for at, value in enumerate(order_of(column, cells.categories) or column.values)}
    order = sorted(cells.categories, key=lambda value: (listed.get(value, len(listed)), _in_reading_order(value)))
    places = np.append(pd.Index(order).get_indexer(cells.categories), len(order))[cells.codes]
    return (_holding(column.name, [*order[at : at + 1], None][0], members) for at, members in _split(rows, places))


def _by_period(name: str, days: np.ndarray, rows: np.ndarray) -> Iterator[Segment]:
    """A column of dates is split into months or, where those are too many, into years."""
    months = months_of(days)
    grain = name if name in PERIODS else MONTH if len(pd.unique(months)) <= limits.GROUPS else YEAR
    for month, members in _split(rows, months - months % PERIODS[grain]):
        start, end = days_of(grain, period := period_of(grain, int(month)))
        by_day = Group((Filter(name, ">=", start), Filter(name, "<", end)))
        yield _holding(name, period, members) if name in PERIODS else Segment(period, members, group=by_day)


def _by_size(name: str, numbers: np.ndarray, rows: np.ndarray) -> Iterator[Segment]:
    """Bands of about equal size or, if the numbers are few, one segment for each."""
    is_few = len(np.unique(numbers[:1000])) <= BANDS and len(np.unique(numbers)) <= BANDS
    edges = np.unique(numbers) if is_few else np.quantile(numbers, np.arange(1, BANDS) / BANDS)
    for _, at in _split(np.arange(len(rows)), np.searchsorted(edges, numbers)):
        low, high = float(numbers[at].min()), float(numbers[at].max())
        between = Group((Filter(name, ">=", low), Filter(name, "<=", high)))
        yield Segment(low, rows[at], high, between) if high > low else _holding(name, low, rows[at])


def _by_edges(
    column: Column, numbers: np.ndarray, rows: np.ndarray, edges: Sequence[Filter], is_chosen: bool
) -> Iterator[Segment]:
    starts: list[Any] = sorted(set(edges), key=lambda edge: (edge.value, edge.op == ">"))
    places = sum((meets(column, numbers, edge) for edge in starts), np.zeros(len(rows), int))
    for place, at in _split(np.arange(len(rows)), places):
        start, end = [None, *starts, None][place : place + 2]
        bounds = start, end and Filter(column.name, "<" if end.op == ">=" else "<=", end.value)
        low, high = (start and start.value, end and end.value) if is_chosen else map(float, _ends(numbers[at]))
        yield Segment(low, rows[at], None if high == low else high, Group(tuple(filter(None, bounds))), is_chosen)


def _ends(numbers: np.ndarray) -> tuple[Any, Any]:
    return numbers.min(), numbers.max()


def segments(
    column: Column, cells: Any, rows: np.ndarray, edges: Sequence[Filter] = (), is_chosen: bool = True
) -> list[Segment]:
    """Split `rows` by their `cells`: by category, by period, or into bands. Codes follow those, and gaps come last.

    Each of the `edges` is a `>` or a `>=` that starts a band. Unless it `is_chosen`, a band is named by what it holds.
    A row of tagged cells is in the segment of each of its tags.
    """
    if isinstance(cells, Tagged):
        names = [*sorted({name for tags in cells.tags for name in tags}, key=_in_reading_order), None]
        return [found for name in names if (found := _holding(column.name, name, rows[cells.having(name)])).size]
    if not column.is_numeric and column.name not in PERIODS:
        return list(_by_category(column, cells, rows))
    is_quantity = column.quantities(cells)
    numbers, ordinary = cells[is_quantity], rows[is_quantity]
    if edges:
        found = _by_edges(column, numbers, ordinary, edges, is_chosen)
    else:
        found = (_by_size if column.holds == "number" else _by_period)(column.name, numbers, ordinary)
    places, others = pd.factorize(cells[~is_quantity], sort=True, use_na_sentinel=False)
    codes = [None if np.isnan(code) else code for code in others.tolist()]
    return [
        *(found if len(numbers) else ()),
        *(_holding(column.name, codes[at], members) for at, members in _split(rows[~is_quantity], places)),
    ]


def crossed(first: Sequence[Segment], second: Sequence[Segment], count: int) -> list[Segment]:
    """Each pair of segments that has rows, of a table with `count` rows. Those of at most one side may overlap."""
    is_turned = sum(segment.size for segment in second) > sum(segment.size for segment in first)
    outer, inner = (second, first) if is_turned else (first, second)
    places = np.empty(count, np.int32)
    for place, segment in enumerate(inner):
        places[segment.rows] = place
    pairs = {
        (place, at) if is_turned else (at, place): rows
        for at, segment in enumerate(outer)
        for place, rows in _split(segment.rows, places[segment.rows])
    }
    return [_paired(first[at], second[place], pairs[at, place]) for at, place in sorted(pairs)]


def _paired(first: Segment, second: Segment, rows: np.ndarray) -> Segment:
    return replace(first, rows=rows, group=Group((*first.group.where, *second.group.where)), second=second)
