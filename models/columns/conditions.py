"""Joint conditions: two or three plain clauses that hold together, as one more argument under the decision."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from itertools import product
from operator import ge, gt, le, lt
from typing import Any, Literal

import numpy as np

from ..base.spelling import number_text
from .column import Column, Record, Value

MOST_CLAUSES = 3
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge}


class Clause(Record, frozen=True):
    column: str
    op: Literal["<", "<=", ">", ">=", "in", "not in"]
    values: tuple[Value, ...]
    """For a quantity, the bound. For an ordered column, every value that meets the clause, the borderline one first."""

    @cached_property
    def key(self) -> str:
        """The name under which the clause's truth is stored among a case's strengths."""
        return f"[{self}]"

    def __str__(self) -> str:
        texts = [
            "missing" if value is None else value if isinstance(value, str) else number_text(value)
            for value in self.values
        ]
        op = {"in": "=", "not in": "!="}.get(self.op, self.op)
        return self.column + op + (texts[0] if self.op in _COMPARISONS else "/".join(texts))

    @property
    def bound(self) -> float | None:
        return self.values[0] if self.op in _COMPARISONS and isinstance(self.values[0], float) else None

    def holds(self, column: Column, value: Value) -> bool:
        """A code or a gap is neither above nor below anything, and a gap meets only a clause that names it."""
        if self.bound is not None:
            return column.is_quantity(value) and _COMPARISONS[self.op](value, self.bound)
        return value is not None and value not in self.values if self.op == "not in" else value in self.values

    def holding(self, column: Column, cells: Any) -> np.ndarray:
        """`holds` for a whole column: a mask of the cells that meet the clause."""
        if not column.is_numeric:
            return np.array([self.holds(column, category) for category in (*cells.categories, None)])[cells.codes]
        if self.bound is not None:
            met = _COMPARISONS[self.op](cells, self.bound)
            return met & column.quantities(cells) if column.codes else met
        is_gap = np.isnan(cells)
        is_named = np.any([is_gap if value is None else cells == value for value in self.values], axis=0)
        return ~is_named & ~is_gap if self.op == "not in" else is_named


Condition = tuple[Clause, ...]


def name_of(condition: Condition) -> str:
    return " & ".join(map(str, condition))


def strength_of(condition: Condition, strengths: Mapping[str, Any]) -> Any:
    """1 if it holds and 0 if not. In a reference, the product of the shares of rows that meet each clause."""
    first, *others = (strengths[clause.key] for clause in condition)
    for other in others:
        first = first * other
    return first


@lru_cache(maxsize=1024)
def clause_shares(usual: tuple[float, ...]) -> np.ndarray:
    """Each clause's part of a condition's distance from a reference, in which the clauses have these strengths.

    There is a row for each clause, and a column for each `truth_pattern`.
    A condition that holds is attributed to its clauses by how unusual each is, and one that fails to those that fail.
    """
    patterns, reference = np.array(list(product((0.0, 1.0), repeat=len(usual)))), np.array(usual)
    holds = patterns.prod(axis=1, keepdims=True)
    weights = np.where(holds, 1 - reference + 1e-12, (1 - patterns) * (reference + 1e-12))
    return ((holds - reference.prod()) * weights / weights.sum(axis=1, keepdims=True)).T


def truth_pattern(condition: Condition, strengths: Mapping[str, Any]) -> Any:
    """For each case, which clauses hold, as the bits of a number. The first clause is the highest bit."""
    pattern = np.uint8(0)
    for clause in condition:
        pattern = pattern + pattern + strengths[clause.key]
    return np.asarray(pattern, np.intp)
