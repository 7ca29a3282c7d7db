"""Columns that follow from others: the dictionary's `computed_as`, worked out for many rows at once."""

import ast
import keyword
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.spelling import name_key, plain_number
from ..causal.equations import Equation
from .column import Column

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: lambda a, b: np.where(a, b, a),
    ast.Or: lambda a, b: np.where(a, a, b),
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.In: lambda item, members: reduce(np.logical_or, (np.equal(item, own) for own in members), False),
    ast.NotIn: lambda item, members: reduce(np.logical_and, (np.not_equal(item, own) for own in members), True),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *each: reduce(np.minimum, each),
    "max": lambda *each: reduce(np.maximum, each),
    "abs": np.abs,
    "exp": np.exp,
    "log": lambda number, base=np.e: np.log(number) / np.log(base),
}


def _evaluated(node: Any, values: Mapping[str, Any]) -> Any:
    """The tree is one that `Equation` has accepted."""

    def each(*nodes: ast.expr) -> list[Any]:
        return [_evaluated(child, values) for child in nodes]

    match node:
        case ast.Constant(value=str() as word):
            return np.array(word, dtype=object)
        case ast.Constant():
            return float(node.value)  # pyright: ignore[reportArgumentType]
        case ast.Name():
            return values[node.id]
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](*each(node.operand)) * 1.0
        case ast.BinOp():
            return _OPERATORS[type(node.op)](*(np.asarray(own, float) for own in each(node.left, node.right)))
        case ast.BoolOp():
            return reduce(_OPERATORS[type(node.op)], each(*node.values))
        case ast.IfExp():
            return np.where(*each(node.test, node.body, node.orelse))
        case ast.Compare():
            pairs = zip(node.ops, pairwise(each(node.left, *node.comparators)), strict=True)
            return reduce(np.logical_and, (_OPERATORS[type(op)](*pair) for op, pair in pairs)) * 1.0
        case ast.Call(func=ast.Name(id=name)):
            return _FUNCTIONS[name](*each(*node.args))
    return each(*node.elts)


def _operand(column: Column, cells: Any) -> np.ndarray:
    """Of one value or a column of them. A code is no quantity, so it counts as a gap."""
    if column.is_numeric:
        numbers = np.asarray(cells, float)
        return np.where(column.quantities(numbers), numbers, np.nan)
    cells = cells if isinstance(cells, pd.Categorical) else pd.Categorical([cells])
    numbers = [plain_number(category) for category in cells.categories]
    if None in numbers:
        return np.array([*cells.categories, None], dtype=object)[cells.codes]
    return np.array([*numbers, np.nan])[cells.codes]


def identifier(name: str) -> str:
    """A column's name as a formula may spell it."""
    spelt = re.sub(r"\W+", "_", name)
    return spelt if spelt.isidentifier() and not keyword.iskeyword(spelt) else f"_{spelt}"


class Formulas:
    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns, self._trees = columns, dict[str, ast.expr]()
        self._names = {name_key(name): name for name in columns} | {name: name for name in columns}
        self._spelt = {name: self._parsed(column) for name, column in columns.items() if column.computed_as}
        try:
            order = TopologicalSorter({name: own.values() for name, own in self._spelt.items()}).static_order()
            self.parents = {n: tuple(dict.fromkeys(self._spelt[n].values())) for n in order if n in self._spelt}
            """Of each computed column, and each after its own parents."""
        except CycleError as error:
            cycle = " → ".join(map(quoted, error.args[1]))
            raise InputError(f"the dictionary's formulas go round in a cycle: {cycle}.") from None

    def _parsed(self, column: Column) -> dict[str, str]:
        """From each name in its formula to the column that it stands for."""
        where = f"`computed_as` of {quoted(column.name)}"
        try:
            equation = Equation(column.computed_as or "")
        except InputError as error:
            raise InputError(f"{where}: {error}.") from None
        self._trees[column.name] = equation.tree
        spelt = {own: self._names.get(own) or self._names.get(name_key(own), "") for own in equation.parents}
        for own, name in spelt.items():
            if not name:
                raise unknown("column", own, map(identifier, self._columns), where)
        if not spelt:
            raise InputError(f"{where}: it names no column.")
        return spelt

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
        """The columns that it follows from in the end; for one that is not computed, itself."""
        parents = self.parents.get(name, ())
        return tuple(dict.fromkeys(root for parent in parents for root in self.roots(parent))) or (name,)

    def computed(self, name: str, cells: Mapping[str, Any]) -> np.ndarray:
        """A gap where a parent has one, or where the formula has no result."""
        values = {own: _operand(self._columns[parent], cells.get(parent)) for own, parent in self._spelt[name].items()}
        try:
            with np.errstate(all="ignore"):
                results = np.atleast_1d(np.asarray(_evaluated(self._trees[name], values), float))
        except (TypeError, ValueError):
            raise InputError(
                f"`computed_as` of {quoted(name)}: it uses words as numbers. Compare words with == or in."
            ) from None
        is_gap = reduce(np.logical_or, map(pd.isna, values.values()), ~(np.abs(results) < 1e100))
        return np.where(is_gap, np.nan, results)

    def following(
        self, before: Mapping[str, Any], changed: Mapping[str, Any], held: Collection[str] = ()
    ) -> dict[str, np.ndarray]:
        """The columns that move with the changed ones, but for those `held`. Where no parent really moves, the value
        from before stays, since a record may be rounded."""
        cells, moved = {**before, **changed}, {}
        for name in self.dependents(changed):
            if name not in held:
                pairs = (
                    (_operand(self._columns[parent], own.get(parent)) for own in (before, cells))
                    for parent in self.parents[name]
                )
                is_still = reduce(np.logical_and, ((old == new) | (pd.isna(old) & pd.isna(new)) for old, new in pairs))
                cells[name] = moved[name] = np.where(
                    is_still, np.asarray(before.get(name), float), self.computed(name, cells)
                )
        return moved
