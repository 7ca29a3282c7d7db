"""Expressions in Python's syntax, evaluated with NumPy for one case or for many. No text is ever run as code."""

import ast
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from . import limits
from .errors import InputError, quoted

_TOLERANCE = 1e-9
_LARGEST = 1e100


def _are_close(first: Any, second: Any) -> Any:
    return np.abs(first - second) <= np.maximum(_TOLERANCE * np.maximum(np.abs(first), np.abs(second)), 1e-12)


_ARITHMETIC: dict[type, Callable[..., Any]] = {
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
}
_ORDERINGS: dict[type, Callable[..., Any]] = {
    ast.Lt: lambda left, right: (left < right) & ~_are_close(left, right),
    ast.LtE: lambda left, right: (left < right) | _are_close(left, right),
    ast.Gt: lambda left, right: (left > right) & ~_are_close(left, right),
    ast.GtE: lambda left, right: (left > right) | _are_close(left, right),
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "min": (lambda *numbers: reduce(np.minimum, numbers), range(2, 1000)),
    "max": (lambda *numbers: reduce(np.maximum, numbers), range(2, 1000)),
    "abs": (np.abs, range(1, 2)),
    "exp": (np.exp, range(1, 2)),
    "log": (lambda number, base=np.e: np.log(number) / np.log(base), range(1, 3)),
    "round": (np.rint, range(1, 3)),
    "floor": (lambda number: np.floor(number + _TOLERANCE), range(1, 3)),
    "ceil": (lambda number: np.ceil(number - _TOLERANCE), range(1, 3)),
}
"""Each function that an expression may call, with the numbers of arguments that it takes."""
ROUNDINGS = ("round", "floor", "ceil")


def rounded(how: str, numbers: Any, decimals: Any = 0, tie_break: int = 0) -> Any:
    """Round by one of `ROUNDINGS`. A `tie_break` of -1 or 1 sends numbers that lie on a boundary down or up."""
    scale = np.float_power(10, decimals)
    return _FUNCTIONS[how][0](numbers * scale + 4 * _TOLERANCE * tie_break) / scale + 0.0


class Expression:
    """Arithmetic, comparisons and conditions over named numbers and words. Truth values are 0 and 1.

    >>> ratio = Expression("debt / income")
    >>> ratio.of_case({"debt": 1, "income": 4})
    0.25
    >>> ratio.of_cases({"debt": np.array([1, 1]), "income": np.array([4, 0])}).tolist()
    [0.25, nan]
    """

    def __init__(self, text: str) -> None:
        limits.check("the length of its equation", len(text), limits.EQUATION_CHARACTERS)
        self.text = " ".join(text.split())
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise InputError(f"its equation {quoted(text)} does not parse: {getattr(error, 'msg', error)}") from None
        self.names = tuple(dict.fromkeys(self._checked_names(self.tree, 0)))

    def _checked_names(self, node: ast.expr, depth: int) -> list[str]:
        """The names under a node, in the order written. Raises on any syntax that is not allowed."""
        limits.check("the depth of its equation", depth, limits.EQUATION_DEPTH)
        match node:
            case ast.Name():
                return [node.id]
            case ast.Constant(value=int() | float() | str() as constant):
                if not isinstance(constant, str) and constant >= _LARGEST:
                    raise InputError("its equation has a number too large to hold")
                return []
            case ast.UnaryOp() if type(node.op) in _ARITHMETIC:
                children = [node.operand]
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                children = [node.left, node.right]
            case ast.BoolOp():
                children = node.values
            case ast.IfExp():
                children = [node.body, node.test, node.orelse]
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Tuple() | ast.List() as members]):
                children = [node.left, *members.elts]
            case ast.Compare() if all(type(op) in (ast.Eq, ast.NotEq, *_ORDERINGS) for op in node.ops):
                children = [node.left, *node.comparators]
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                if len(children := node.args) not in _FUNCTIONS[name][1]:
                    raise InputError(f"its equation gives {name} the wrong number of arguments")
            case _:
                raise InputError(
                    f"its equation may not use {quoted(ast.get_source_segment(self.text, node))}. "
                    f"It may use arithmetic, comparisons, and, or, not, if and else, and {', '.join(_FUNCTIONS)}"
                )
        return [name for child in children for name in self._checked_names(child, depth + 1)]

    def of_case(self, values: Mapping[str, float | str]) -> float | str:
        """The result for one case. Where there is none, an `InputError` says why."""
        with np.errstate(all="ignore"):
            return np.asarray(_Evaluator(values, is_strict=True).value(self.tree)).item()

    def of_cases(self, columns: Mapping[str, Any], tie_break: int = 0) -> np.ndarray:
        """A result for each row, or NaN where it is undefined or depends on a missing value.

        A column is an array of numbers, or an object array with words. NaN marks a missing value in both.
        """
        with np.errstate(all="ignore"):
            return np.atleast_1d(_Evaluator(columns, tie_break=tie_break).value(self.tree))


class Criterion(Expression):
    """An expression in three-valued logic, which may also ask whether a value is `missing`.

    A gap leaves it undecided only where the gap's value could change the result.

    >>> gaps = np.array([np.nan, np.nan])
    >>> Criterion("debt > 9 and age < 21").of_cases({"debt": gaps, "age": np.array([18, 40])}).tolist()
    [nan, 0.0]
    """

    def _checked_names(self, node: ast.expr, depth: int) -> list[str]:
        match node:
            case ast.Call(func=ast.Name(id="missing"), args=[ast.Name(id=name)], keywords=[]):
                return [name]
            case ast.Call(func=ast.Name(id="missing")):
                raise InputError("its equation must give `missing` one column, as in missing(income)")
        return super()._checked_names(node, depth)

    def of_cases(self, columns: Mapping[str, Any], tie_break: int = 0) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.atleast_1d(_ThreeValued(columns, tie_break=tie_break).value(self.tree))


class _Evaluator:
    """Walks a checked tree. For one case it is strict: it skips branches as Python does, and raises on a fault."""

    def __init__(self, values: Mapping[str, Any], is_strict: bool = False, tie_break: int = 0) -> None:
        self._values, self._is_strict, self._tie_break = values, is_strict, tie_break

    def value(self, node: Any) -> np.ndarray:
        match node:
            case ast.Constant() | ast.Name():
                return _as_array(node.value if isinstance(node, ast.Constant) else self._values[node.id])
            case ast.UnaryOp():
                return self._applied(node, _ARITHMETIC[type(node.op)], node.operand)
            case ast.BinOp():
                return self._applied(node, _ARITHMETIC[type(node.op)], node.left, node.right)
            case ast.Call(func=ast.Name(id=name)) if name in ROUNDINGS:
                return self._applied(node, lambda *args: rounded(name, *args, tie_break=self._tie_break), *node.args)
            case ast.Call(func=ast.Name(id=name)):
                return self._applied(node, _FUNCTIONS[name][0], *node.args)
            case ast.IfExp():
                return self._chosen(self.value(node.test), node.body, node.orelse)
            case ast.BoolOp(op=ast.And()):
                return reduce(lambda a, b: self._chosen(a, b, a), node.values[1:], self.value(node.values[0]))
            case ast.BoolOp():
                return reduce(lambda a, b: self._chosen(a, a, b), node.values[1:], self.value(node.values[0]))
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple() | ast.List() as members]):
                item = self.value(node.left)
                matches = (_equal(item, self.value(member)) for member in members.elts)
                is_member = reduce(np.maximum, matches, np.zeros(item.shape))
                return is_member if isinstance(op, ast.In) else 1 - is_member
        holds = np.ones(())
        for op, (left, right) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
            if not self._is_strict or holds:
                holds = np.where(holds == 1, self._compared(op, left, right), holds)
        return holds

    def _compared(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> np.ndarray:
        if type(op) in _ORDERINGS:
            return self._applied(op, _ORDERINGS[type(op)], left, right)
        is_equal = _equal(self.value(left), self.value(right))
        return is_equal if isinstance(op, ast.Eq) else 1 - is_equal

    def _chosen(self, test: np.ndarray, if_true: Any, if_false: Any) -> np.ndarray:
        """Each branch is a node, or a value that is known already."""
        test = _as_numbers(test)
        branches = [if_true if test else if_false] if self._is_strict else [if_true, if_false]
        results = [self.value(branch) if isinstance(branch, ast.AST) else branch for branch in branches]
        return np.where(np.isnan(test), np.nan, np.where(test, results[0], results[-1]))

    def _applied(self, node: ast.AST, function: Callable[..., Any], *operands: ast.expr) -> np.ndarray:
        numbers = [_as_numbers(self.value(operand)) for operand in operands]
        results = np.asarray(function(*numbers), float)
        is_undefined = reduce(np.logical_or, map(np.isnan, numbers), ~np.isfinite(results))
        if not is_undefined.any():
            return results
        if not self._is_strict:
            return np.where(is_undefined, np.nan, results)
        if isinstance(getattr(node, "op", None), ast.Div | ast.FloorDiv | ast.Mod) and numbers[1] == 0:
            raise InputError("its equation divides by zero")
        if np.isnan(results) or numbers[0] == 0:
            raise InputError("its equation takes a logarithm or a power that is not defined")
        raise InputError("its equation gives a number too large to hold")


class _ThreeValued(_Evaluator):
    """Kleene's logic, with NaN for unknown: false decides an `and`, and true an `or`."""

    def value(self, node: Any) -> np.ndarray:
        match node:
            case ast.Call(func=ast.Name(id="missing")):
                return np.isnan(self.value(node.args[0])).astype(float)
            case ast.BoolOp(op=ast.And()):
                return reduce(lambda a, b: np.where(b == 0, 0, self._chosen(a, b, a)), map(self.value, node.values))
            case ast.BoolOp():
                return reduce(
                    lambda a, b: np.where(np.isnan(a) & (b != 0), b, self._chosen(a, a, b)),
                    map(self.value, node.values),
                )
            case ast.IfExp():
                body, orelse = self.value(node.body), self.value(node.orelse)
                return np.where(body == orelse, body, self._chosen(self.value(node.test), body, orelse))
            case ast.Compare(ops=[_, _, *_]):
                return self.value(ast.BoolOp(ast.And(), list(links_of(node))))
        return super().value(node)


def links_of(chain: ast.Compare) -> list[ast.Compare]:
    """`a < b < c` as `a < b` and `b < c`."""
    pairs = zip(chain.ops, pairwise([chain.left, *chain.comparators]), strict=True)
    return [ast.Compare(left, [op], [right]) for op, (left, right) in pairs]


def _as_array(values: Any) -> np.ndarray:
    array = np.asarray(float(values) if isinstance(values, int) else values)
    return array.astype(object if array.dtype.kind in "OU" else float, copy=False)


def _without_words(values: np.ndarray) -> np.ndarray:
    if values.dtype != object:
        return values
    return np.reshape([np.nan if isinstance(value, str) else value for value in values.flat], values.shape)


def _as_numbers(values: np.ndarray) -> np.ndarray:
    """Words among numbers become NaN, since a condition may guard them. Words alone are an error."""
    numbers = _without_words(values)
    if values.dtype == object and np.isnan(numbers).all():
        for word in (value for value in values.flat if isinstance(value, str)):
            raise InputError(
                f"it uses the word {quoted(word)} as a number or a truth value; compare words with == or in"
            )
    return numbers


def _equal(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """1 or 0, or NaN where either side is missing."""
    are_words = left.dtype == right.dtype == object
    is_equal = left == right if are_words else _are_close(_without_words(left), _without_words(right))
    return np.where((left != left) | (right != right), np.nan, np.asarray(is_equal, float))
