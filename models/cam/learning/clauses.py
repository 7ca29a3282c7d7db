"""The candidate clauses on each column, and the search for joint conditions that explain a model's residuals."""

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
"""The largest share of rows that a condition may hold for. What most cases meet is no reason to give a person."""


def _round_bounds(numbers: np.ndarray) -> np.ndarray:
    """Round numbers to try as a clause's bound: near the quantiles, to two digits or more where values lie close."""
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


class BinnedColumn:
    """One column's candidate clauses, with its rows in bins such that each clause is a set of bins."""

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
        # The place -2 pools the rare categories, which no clause names.
        held, first, self.bins = np.unique(places, return_index=True, return_inverse=True)
        self._examples, self.size = cells[first], len(held)
        named = (example for example, place in zip(self._examples, held, strict=True) if place != -2)
        self._values: list[Value] = [
            None if pd.isna(value) else value if isinstance(value, str) else float(value) for value in named
        ]
        distinct = {self.bins_of(clause).tobytes(): clause for clause in reversed(list(self._plain_clauses(bounds)))}
        self.clauses = [clause for clause in distinct.values() if 0 < self.bins_of(clause).sum() < self.size]
        self.sets = np.array([self.bins_of(clause) for clause in self.clauses], float).reshape(-1, self.size)
        self.signs = np.array([self.sign_of(clause) for clause in self.clauses])

    def _plain_clauses(self, bounds: np.ndarray) -> Iterator[Clause]:
        column = self.column
        yield from (Clause(self.name, op, (None,)) for op in ("in", "not in") if None in self._values)
        yield from (Clause(self.name, op, (bound,)) for op in (">", "<=", "<", ">=") for bound in bounds.tolist())
        ranked = [value for value in column.values if value not in column.codes] if column.kind == "ordered" else []
        for at in range(1, len(ranked)):
            yield from (Clause(self.name, ">=", tuple(ranked[at:])), Clause(self.name, "<=", tuple(ranked[:at][::-1])))
        unranked = [
            value
            for value in self._values
            if value is not None and not column.is_quantity(value) and value not in ranked
        ]
        yield from (Clause(self.name, "in", (value,)) for value in unranked)
        yield from (Clause(self.name, "not in", (value,)) for value in unranked if column.kind == "category")

    def bins_of(self, clause: Clause) -> np.ndarray:
        """A mask of the bins that meet the clause."""
        return clause.holding(self.column, self._examples)

    def sign_of(self, clause: Clause) -> int:
        """The sign that a condition's weight must have for this clause's column to keep its direction. 0 if any."""
        return {">": 1, "<": -1}.get(clause.op[0], 0) * {"riskier": 1, "safer": -1, None: 0}[self.column.direction]

    def opposite(self, clause: Clause) -> Clause | None:
        """The clause that says the reverse. None if an ordered column has no such candidate."""
        if clause.op in ("in", "not in") or clause.bound is not None:
            return Clause(self.name, _OPPOSITES[clause.op], clause.values)
        others = (other for other in self.clauses if other.op == _OPPOSITES[clause.op] + "=")
        return next(
            (other for other in others if len(other.values) == len(set(self.column.values) - set(clause.values))), None
        )

    def with_lists(self, residuals: np.ndarray) -> tuple[list[Clause], np.ndarray, np.ndarray]:
        """The clauses, their sets of bins and their signs, plus short lists of categories with extreme residuals."""
        if self.column.kind != "category" or self.size < 4:
            return self.clauses, self.sets, self.signs
        order = [
            value for value in self._examples[np.argsort(residuals, kind="stable")] if value in self._values and value
        ]
        ends = (end[:size] for end in (order, order[::-1]) for size in range(2, min(_MOST_LISTED + 1, len(order) - 1)))
        lists = [
            Clause(self.name, op, tuple(sorted(end)))
            for end in ends
            for op in ("in", "not in")
            if op == "in" or 2 * len(end) < len(order)
        ]
        return (
            [*self.clauses, *lists],
            np.vstack([self.sets, *map(self.bins_of, lists)]),
            np.append(self.signs, [0] * len(lists)),
        )

    def rows_of(self, clause: Clause) -> np.ndarray:
        return self.bins_of(clause)[self.bins]


def _score_statistic(first: np.ndarray, second: np.ndarray, *wider: Any) -> np.ndarray:
    """The approximate score statistic of a set of rows, from its sums of the loss's first and second derivatives.

    `wider` holds the sums of second derivatives of the supersets that the model already has.
    """
    left = second.copy()
    for whole in wider:
        left *= np.maximum(1 - second / (whole + 1e-9), 0.05)
    return first**2 / (left + _RIDGE)


class ConditionSearch:
    """Finds candidate conditions, from the first and second derivative of each row's loss at the current fit."""

    def __init__(self, columns: Sequence[BinnedColumn], slopes: tuple[np.ndarray, np.ndarray]) -> None:
        self._columns, (self._first, self._second) = {binned.name: binned for binned in columns}, slopes
        self._mass = {binned.name: np.bincount(binned.bins, self._second, binned.size) for binned in columns}

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def rows_of(self, condition: Condition) -> np.ndarray:
        return np.logical_and.reduce([self._columns[clause.column].rows_of(clause) for clause in condition])

    def sign_of(self, condition: Condition) -> int:
        """The sign that the condition's weight must have for its columns to keep their directions. 0 if any."""
        return int(np.sign(sum(self._columns[clause.column].sign_of(clause) for clause in condition)))

    def pairs(self) -> list[Condition]:
        """The best two-clause condition on each pair of columns, the most promising first."""
        found = []
        for one, other in combinations(self._columns.values(), 2):
            cells, size = one.bins * other.size + other.bins, one.size * other.size
            sums = (
                np.bincount(cells, weights, size).reshape(one.size, -1) for weights in (self._first, self._second, None)
            )
            first, second, count = (one.sets @ table @ other.sets.T for table in sums)
            statistic = _score_statistic(
                first, second, (one.sets @ self._mass[one.name])[:, None], other.sets @ self._mass[other.name]
            )
            statistic *= (
                (first * one.signs[:, None] <= 0) & (first * other.signs <= 0) & (count <= _LARGEST_SHARE * len(cells))
            )
            at, beside = np.unravel_index(statistic.argmax(), statistic.shape)
            found.append((statistic[at, beside], (one.clauses[at], other.clauses[beside])))
        return [pair for _, pair in sorted(found, key=lambda item: -item[0])[:_PAIRS_REFINED]]

    def _completed(self, others: Condition, names: Sequence[str]) -> tuple[float, Condition]:
        """The clauses in `others` plus the best one on any of the named columns, and that condition's statistic."""
        rows = np.flatnonzero(self.rows_of(others)) if others else np.arange(len(self._first))
        first, second, sign, best = self._first[rows], self._second[rows], self.sign_of(others), (0.0, others)
        narrowest = min(
            (self._columns[c.column].bins_of(c) @ self._mass[c.column] for c in others), default=second.sum()
        )
        for binned in map(self._columns.__getitem__, names):
            sums = [np.bincount(binned.bins[rows], weights, binned.size) for weights in (first, second, None)]
            clauses, sets, signs = binned.with_lists(sums[0] / (sums[1] + _RIDGE))
            gradients, curvatures, count = (sets @ by_bin for by_bin in sums)
            statistic = _score_statistic(
                gradients, curvatures, narrowest, *([sets @ self._mass[binned.name]] * bool(others))
            )
            statistic *= (gradients * signs <= 0) & (gradients * sign <= 0) & (count >= _FEWEST_ROWS)
            statistic *= count <= min(_LARGEST_SHARE * len(self._first), 0.95 * len(rows))
            if statistic.max() > best[0]:
                best = float(statistic.max()), (*others, clauses[statistic.argmax()])
        return best

    def _refined(self, condition: Condition) -> Condition:
        """The condition with each clause in turn replaced by the best one on its column, given the others."""
        for clause in condition:
            others = tuple(other for other in condition if other != clause)
            statistic, better = self._completed(others, [clause.column])
            condition = better if statistic else condition
        return condition

    def jumps(self) -> Iterator[Condition]:
        """For each quantity, the bounds at which the residuals change most abruptly."""
        for binned in self._columns.values():
            above = [at for at, clause in enumerate(binned.clauses) if clause.bound is not None and clause.op[0] == ">"]
            if len(above) > _FEWEST_BOUNDS_FOR_A_JUMP:
                totals = np.abs(binned.sets[above] @ np.bincount(binned.bins, self._first, binned.size))
                peaks = np.flatnonzero((totals >= np.append(0, totals[:-1])) & (totals >= np.append(totals[1:], 0)))
                strongest = peaks[np.argsort(-totals[peaks], kind="stable")[:_JUMPS_TRIED]]
                yield from ((binned.clauses[above[at]],) for at in strongest)

    def _phrased_as_riskier(self, condition: Condition) -> Condition:
        """Turn "A and not B is safer" into "A and B is riskier". Given A's shape, it says the same more plainly."""
        if len(condition) != 2 or self._first[self.rows_of(condition)].sum() < 0:
            return condition
        negated = (
            (*condition[:at], other, *condition[at + 1 :])
            for at, clause in enumerate(condition)
            if (other := self._columns[clause.column].opposite(clause))
        )
        shares = {
            variant: self.rows_of(variant).mean()
            for variant in negated
            if all(self.sign_of((clause,)) >= 0 for clause in variant)
        }
        return min(
            (variant for variant in shares if 0 < shares[variant] <= _LARGEST_SHARE),
            key=shares.__getitem__,
            default=condition,
        )

    def around(self, condition: Condition) -> Iterator[Condition]:
        """The condition with its bounds refined, and then with the best further clause added."""
        yield (condition := self._phrased_as_riskier(self._refined(condition)))
        unused = [name for name in self._columns if all(clause.column != name for clause in condition)]
        if len(condition) < MOST_CLAUSES and (longer := self._completed(condition, unused))[0]:
            yield self._phrased_as_riskier(self._refined(longer[1]))
