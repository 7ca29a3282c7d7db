"""Columns that follow from others: the dictionary's `computed_as`, worked out for many rows at once."""

import keyword
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.expressions import Expression
from ..base.spelling import name_key, plain_number
from .column import Column


def _operand(column: Column, cells: Any) -> np.ndarray:
    """One value, or a column of them, as an expression takes it. A special code counts as missing."""
    if column.is_numeric:
        numbers = np.asarray(cells, float)
        return np.where(column.quantities(numbers), numbers, np.nan)
    cells = cells if isinstance(cells, pd.Categorical) else pd.Categorical([cells])
    numbers = [plain_number(category) for category in cells.categories]
    if None in numbers:
        return np.array([*cells.categories, np.nan], dtype=object)[cells.codes]
    return np.array([*numbers, np.nan])[cells.codes]


def identifier(name: str) -> str:
    """A column's name as a formula may spell it."""
    spelt = re.sub(r"\W+", "_", name)
    return spelt if spelt.isidentifier() and not keyword.iskeyword(spelt) else f"_{spelt}"


class Formulas:
    """The dictionary's formulas, and which columns depend on which."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns, self._expressions = columns, dict[str, Expression]()
        self._names = {name_key(name): name for name in columns} | {name: name for name in columns}
        self._operands = {name: self._parsed(column) for name, column in columns.items() if column.computed_as}
        parents = {name: tuple(dict.fromkeys(operands.values())) for name, operands in self._operands.items()}
        try:
            self.parents = {n: parents[n] for n in TopologicalSorter(parents).static_order() if n in parents}
            """The columns that each computed column reads, in an order in which they can be computed."""
        except CycleError as error:
            cycle = " → ".join(map(quoted, error.args[1]))
            raise InputError(f"the dictionary's formulas go round in a cycle: {cycle}.") from None

    def _parsed(self, column: Column) -> dict[str, str]:
        """Parse a column's formula, and map each name in it to the column that it stands for."""
        where = f"`computed_as` of {quoted(column.name)}"
        try:
            expression = self._expressions[column.name] = Expression(column.computed_as or "")
        except InputError as error:
            raise InputError(f"{where}: {error}.") from None
        operands = {word: self._names.get(word) or self._names.get(name_key(word), "") for word in expression.names}
        for word, name in operands.items():
            if not name:
                raise unknown("column", word, map(identifier, self._columns), where)
        if not operands:
            raise InputError(f"{where}: it names no column.")
        return operands

    def __contains__(self, name: object) -> bool:
        return name in self.parents

    def dependents(self, names: Iterable[str]) -> list[str]:
        """The columns that move with these, each after its parents."""
        moved, found = set(names), []
        for name, parents in self.parents.items():
            if not moved.isdisjoint(parents):
                moved.add(name)
                found.append(name)
        return found

    def roots(self, name: str) -> tuple[str, ...]:
        """The plain columns that a computed one depends on, directly or not. For a plain column, itself."""
        parents = self.parents.get(name, ())
        return tuple(dict.fromkeys(root for parent in parents for root in self.roots(parent))) or (name,)

    def computed(self, name: str, cells: Mapping[str, Any], tie_break: int = 0) -> np.ndarray:
        """A column's formula on each row. It is NaN where a parent is missing, or the formula has no result."""
        operands = self._operands[name].items()
        values = {word: _operand(self._columns[parent], cells.get(parent)) for word, parent in operands}
        where = f"`computed_as` of {quoted(name)}"
        try:
            results = self._expressions[name].of_cases(values, tie_break).astype(float)
        except InputError as error:
            raise InputError(f"{where}: {error}.") from None
        except ValueError:
            raise InputError(f"{where}: it gives words, and must give numbers.") from None
        is_missing = reduce(np.logical_or, map(pd.isna, values.values()), ~(np.abs(results) < 1e100))
        return np.where(is_missing, np.nan, results)

    def has_same_parents(self, name: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> Any:
        """For each row, whether all that a computed column reads is unchanged."""
        pairs = (
            (_operand(self._columns[parent], cells.get(parent)) for cells in (before, after))
            for parent in self.parents[name]
        )
        return reduce(np.logical_and, ((old == new) | (pd.isna(old) & pd.isna(new)) for old, new in pairs))
