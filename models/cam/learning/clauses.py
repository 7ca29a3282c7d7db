"""The clauses that a column offers to a joint condition, and the search for those that fit what a model has missed."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...columns.column import Column, Value
from ...columns.conditions import MOST_CLAUSES, Clause, Condition

_QUANTILES = np.array([0.3, 1, 2, 3.5, *np.arange(5, 96, 3), 96.5, 98, 99, 99.7]) / 100
_MOST_VALUES, _MOST_LISTED = 12, 4
_PAIRS_REFINED, _JUMPS_TRIED, _FEWEST_BOUNDS_FOR_A_JUMP = 24, 4, 10
_FEWEST_ROWS = 20
_RIDGE = 1.0
_OPPOSITES: dict[str, Any] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "not in": "in"}
_LARGEST_SHARE = 0.3
"""Of the rows. A condition that most cases meet is no reason that a person would give."""


def _round_bounds(numbers: np.ndarray) -> np.ndarray:
    """As people say them: to two digits, or more where the values lie close together; and the rounder ones nearby."""
    marks, (low, high) = np.quantile(numbers, _QUANTILES, method="nearest"), np.quantile(numbers, [0.1, 0.9])
    by_spread = np.floor(np.log10((high - low) or 1)) - 1
    by_size = np.floor(np.log10(np.maximum(np.abs(marks), 1e-30))) - 1
    places = np.clip(by_size, by_spread - 1, by_spread + (np.abs(marks) > 2 * abs(high))).astype(int).tolist()
    return np.unique(
        [
            round(step * round(mark / step, -place), 1 - place)
            for mark, place in zip(marks.tolist(), places, strict=True)
            for step in (1, 5)
        ]
    )


class Offer:
    """One column's rows in bins, such that each of its clauses is a set of bins."""

    def __init__(self, column: Column, cells: Any) -> None:
        self.column, self.name = column, column.name
        if column.is_numeric:
            is_quantity = column.quantities(cells)
            bounds = _round_bounds(cells[is_quantity]) if is_quantity.any() else np.zeros(0)
            places = np.searchsorted(bounds, cells, "left") + np.searchsorted(bounds, cells, "right")
            places[~is_quantity] = 2 * len(bounds) + 1 + pd.factorize(cells[~is_quantity], use_na_sentinel=False)[0]
        else:
            bounds, commonest = np.zeros(0), np.argsort(-np.bincount(cells.codes + 1), kind="stable")[:_MOST_VALUES] - 1
            places = np.where(np.isin(cells.codes, [-1, *commonest]) | (column.kind == "ordered"), cells.codes, -2)
        held, first, self.bins = np.unique(places, return_index=True, return_inverse=True)
        self._examples, self.size = cells[first], len(held)
        named = (own for own, place in zip(self._examples, held, strict=True) if place != -2)
        self._values: list[Value] = [
            None if pd.isna(own) else own if isinstance(own, str) else float(own) for own in named
        ]
        distinct = {self.bins_of(own).tobytes(): own for own in reversed(list(self._plain_clauses(bounds)))}
        self.clauses = [own for own in distinct.values() if 0 < self.bins_of(own).sum() < self.size]
        self.sets = np.array([self.bins_of(own) for own in self.clauses], float).reshape(-1, self.size)
        self.ways = np.array([self.way_of(own) for own in self.clauses])

    def _plain_clauses(self, bounds: np.ndarray) -> Iterator[Clause]:
        column = self.column
        yield from (Clause(self.name, op, (None,)) for op in ("in", "not in") if None in self._values)
        yield from (Clause(self.name, op, (bound,)) for op in (">", "<=", "<", ">=") for bound in bounds.tolist())
        ranked = [own for own in column.values if own not in column.codes] if column.kind == "ordered" else []
        for at in range(1, len(ranked)):
            yield from (Clause(self.name, ">=", tuple(ranked[at:])), Clause(self.name, "<=", tuple(ranked[:at][::-1])))
        apart = [own for own in self._values if own is not None and not column.is_quantity(own) and own not in ranked]
        yield from (Clause(self.name, "in", (own,)) for own in apart)
        yield from (Clause(self.name, "not in", (own,)) for own in apart if column.kind == "category")

    def bins_of(self, clause: Clause) -> np.ndarray:
        return clause.holding(self.column, self._examples)

    def way_of(self, clause: Clause) -> int:
        """The sign that a condition with this clause must have for the column to keep its direction, or 0."""
        return {">": 1, "<": -1}.get(clause.op[0], 0) * {"riskier": 1, "safer": -1, None: 0}[self.column.direction]

    def opposite(self, clause: Clause) -> Clause | None:
        if clause.op in ("in", "not in") or clause.bound is not None:
            return Clause(self.name, _OPPOSITES[clause.op], clause.values)
        others = (own for own in self.clauses if own.op == _OPPOSITES[clause.op] + "=")
        return next(
            (own for own in others if len(own.values) == len(set(self.column.values) - set(clause.values))), None
        )

    def with_lists(self, leanings: np.ndarray) -> tuple[list[Clause], np.ndarray, np.ndarray]:
        """Its clauses, their sets and their ways, with short lists of the categories that lean furthest either way."""
        if self.column.kind != "category" or self.size < 4:
            return self.clauses, self.sets, self.ways
        order = [own for own in self._examples[np.argsort(leanings, kind="stable")] if own in self._values and own]
        ends = (own[:size] for own in (order, order[::-1]) for size in range(2, min(_MOST_LISTED + 1, len(order) - 1)))
        lists = [
            Clause(self.name, op, tuple(sorted(own)))
            for own in ends
            for op in ("in", "not in")
            if op == "in" or 2 * len(own) < len(order)
        ]
        return (
            [*self.clauses, *lists],
            np.vstack([self.sets, *map(self.bins_of, lists)]),
            np.append(self.ways, [0] * len(lists)),
        )

    def rows_of(self, clause: Clause) -> np.ndarray:
        return self.bins_of(clause)[self.bins]


def _promise(first: np.ndarray, second: np.ndarray, *wider: Any) -> np.ndarray:
    """About the score statistic of a set of rows with these sums of slopes, where `wider` sets are in the model."""
    left = second.copy()
    for whole in wider:
        left *= np.maximum(1 - second / (whole + 1e-9), 0.05)
    return first**2 / (left + _RIDGE)


class Screen:
    """The search, at one fit's slopes."""

    def __init__(self, offers: Sequence[Offer], slopes: tuple[np.ndarray, np.ndarray]) -> None:
        self._offers, (self._first, self._second) = {own.name: own for own in offers}, slopes
        self._mass = {own.name: np.bincount(own.bins, self._second, own.size) for own in offers}

    @property
    def names(self) -> list[str]:
        return list(self._offers)

    def rows_of(self, condition: Condition) -> np.ndarray:
        return np.logical_and.reduce([self._offers[clause.column].rows_of(clause) for clause in condition])

    def way_of(self, condition: Condition) -> int:
        return int(np.sign(sum(self._offers[clause.column].way_of(clause) for clause in condition)))

    def pairs(self) -> list[Condition]:
        """The best of each pair of columns, the most promising first."""
        found = []
        for one, other in combinations(self._offers.values(), 2):
            cells, size = one.bins * other.size + other.bins, one.size * other.size
            sums = (np.bincount(cells, own, size).reshape(one.size, -1) for own in (self._first, self._second, None))
            first, second, count = (one.sets @ own @ other.sets.T for own in sums)
            promise = _promise(
                first, second, (one.sets @ self._mass[one.name])[:, None], other.sets @ self._mass[other.name]
            )
            promise *= (
                (first * one.ways[:, None] <= 0) & (first * other.ways <= 0) & (count <= _LARGEST_SHARE * len(cells))
            )
            at, beside = np.unravel_index(promise.argmax(), promise.shape)
            found.append((promise[at, beside], (one.clauses[at], other.clauses[beside])))
        return [pair for _, pair in sorted(found, key=lambda item: -item[0])[:_PAIRS_REFINED]]

    def _completed(self, others: Condition, names: Sequence[str]) -> tuple[float, Condition]:
        """With the best clause on one of these columns."""
        rows = np.flatnonzero(self.rows_of(others)) if others else np.arange(len(self._first))
        first, second, way, best = self._first[rows], self._second[rows], self.way_of(others), (0.0, others)
        narrowest = min(
            (self._offers[c.column].bins_of(c) @ self._mass[c.column] for c in others), default=second.sum()
        )
        for offer in map(self._offers.__getitem__, names):
            sums = [np.bincount(offer.bins[rows], own, offer.size) for own in (first, second, None)]
            clauses, sets, ways = offer.with_lists(sums[0] / (sums[1] + _RIDGE))
            own_first, own_second, count = (sets @ own for own in sums)
            promise = _promise(own_first, own_second, narrowest, *([sets @ self._mass[offer.name]] * bool(others)))
            promise *= (own_first * ways <= 0) & (own_first * way <= 0) & (count >= _FEWEST_ROWS)
            promise *= count <= min(_LARGEST_SHARE * len(self._first), 0.95 * len(rows))
            if promise.max() > best[0]:
                best = float(promise.max()), (*others, clauses[promise.argmax()])
        return best

    def _refined(self, condition: Condition) -> Condition:
        for clause in condition:
            others = tuple(own for own in condition if own != clause)
            promise, better = self._completed(others, [clause.column])
            condition = better if promise else condition
        return condition

    def jumps(self) -> Iterator[Condition]:
        """For each quantity, the places where what the model misses changes most abruptly."""
        for offer in self._offers.values():
            above = [at for at, clause in enumerate(offer.clauses) if clause.bound is not None and clause.op[0] == ">"]
            if len(above) > _FEWEST_BOUNDS_FOR_A_JUMP:
                pulls = np.abs(offer.sets[above] @ np.bincount(offer.bins, self._first, offer.size))
                peaks = np.flatnonzero((pulls >= np.append(0, pulls[:-1])) & (pulls >= np.append(pulls[1:], 0)))
                strongest = peaks[np.argsort(-pulls[peaks], kind="stable")[:_JUMPS_TRIED]]
                yield from ((offer.clauses[above[at]],) for at in strongest)

    def _as_a_risk(self, condition: Condition) -> Condition:
        """Beside a column's own shape, "A and not B is safer" says what "A and B is riskier" does, less plainly."""
        if len(condition) != 2 or self._first[self.rows_of(condition)].sum() < 0:
            return condition
        turned = (
            (*condition[:at], other, *condition[at + 1 :])
            for at, clause in enumerate(condition)
            if (other := self._offers[clause.column].opposite(clause))
        )
        shares = {own: self.rows_of(own).mean() for own in turned if all(self.way_of((clause,)) >= 0 for clause in own)}
        return min(
            (own for own in shares if 0 < shares[own] <= _LARGEST_SHARE), key=shares.__getitem__, default=condition
        )

    def around(self, condition: Condition) -> Iterator[Condition]:
        """Itself with better bounds, and with the best clause more."""
        yield (condition := self._as_a_risk(self._refined(condition)))
        unused = [name for name in self._offers if all(clause.column != name for clause in condition)]
        if len(condition) < MOST_CLAUSES and (longer := self._completed(condition, unused))[0]:
            yield self._as_a_risk(self._refined(longer[1]))
