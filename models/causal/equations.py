"""Equations in Python's syntax. The parsed tree is turned into closures; no text is ever run."""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ..base import limits
from ..base.errors import InputError, quoted
from .domains import CausalValue, are_close, as_causal_value

_Evaluate = Callable[[Mapping[str, CausalValue]], Any]

_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: are_close,
    ast.NotEq: lambda a, b: not are_close(a, b),
    ast.Lt: lambda a, b: _number(a) < _number(b) and not are_close(a, b),
    ast.LtE: lambda a, b: _number(a) < _number(b) or are_close(a, b),
    ast.Gt: lambda a, b: _number(a) > _number(b) and not are_close(a, b),
    ast.GtE: lambda a, b: _number(a) > _number(b) or are_close(a, b),
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "min": (min, range(2, 1000)),
    "max": (max, range(2, 1000)),
    "abs": (abs, range(1, 2)),
    "exp": (math.exp, range(1, 2)),
    "log": (math.log, range(1, 3)),
}


def _number(value: Any) -> float:
    if isinstance(value, str):
        raise InputError(f"it uses the word {quoted(value)} as a number or a truth value; compare words with == or in")
    return float(value)


class Equation:
    def __init__(self, text: str) -> None:
        limits.check("the length of its equation", len(text), limits.EQUATION_CHARACTERS)
        self.text = " ".join(text.split())
        self._names: dict[str, None] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self.text, mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise InputError(f"its equation {quoted(text)} does not parse: {getattr(error, 'msg', error)}") from None
        self.tree, self._evaluate = tree.body, self._compiled(tree.body, 0)
        self.parents = tuple(self._names)

    def __call__(self, *parents: CausalValue) -> Any:
        try:
            return self._evaluate(dict(zip(self.parents, parents, strict=True)))
        except ZeroDivisionError:
            raise InputError("its equation divides by zero") from None
        except OverflowError:
            raise InputError("its equation gives a number too large to hold") from None
        except InputError:
            raise
        except ValueError:
            raise InputError("its equation takes a logarithm or a power that is not defined") from None

    def _compiled(self, node: ast.expr, depth: int) -> _Evaluate:
        limits.check("the depth of its equation", depth, limits.EQUATION_DEPTH)

        def each(*nodes: ast.expr) -> list[_Evaluate]:
            return [self._compiled(child, depth + 1) for child in nodes]

        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                constant = as_causal_value(value)
                return lambda _: constant
            case ast.Name(id=name):
                self._names[name] = None
                return operator.itemgetter(name)
            case ast.UnaryOp(op=ast.Not()):
                [operand] = each(node.operand)
                return lambda values: float(not _number(operand(values)))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                [operand], sign = each(node.operand), -1 if isinstance(node.op, ast.USub) else 1
                return lambda values: sign * _number(operand(values))
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                (left, right), apply = each(node.left, node.right), _ARITHMETIC[type(node.op)]
                return lambda values: apply(_number(left(values)), _number(right(values)))
            case ast.BoolOp():
                return _short_circuit(each(*node.values), stops_on=isinstance(node.op, ast.Or))
            case ast.IfExp():
                then, test, otherwise = each(node.body, node.test, node.orelse)
                return lambda values: then(values) if _number(test(values)) else otherwise(values)
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple() | ast.List() as listed]):
                (item, *members), wanted = each(node.left, *listed.elts), isinstance(op, ast.In)
                return lambda values: float(any(are_close(item(values), m(values)) for m in members) == wanted)
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                return _chained(each(node.left, *node.comparators), [_COMPARISONS[type(op)] for op in node.ops])
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                (function, counts), arguments = _FUNCTIONS[name], each(*node.args)
                if len(arguments) not in counts:
                    raise InputError(f"its equation gives {name} the wrong number of arguments")
                return lambda values: function(*(_number(argument(values)) for argument in arguments))
        raise InputError(
            f"its equation may not use {quoted(ast.get_source_segment(self.text, node))}. "
            f"It may use arithmetic, comparisons, and, or, not, if and else, and {', '.join(_FUNCTIONS)}"
        )


def _short_circuit(operands: list[_Evaluate], stops_on: bool) -> _Evaluate:
    def evaluate(values: Mapping[str, CausalValue]) -> Any:
        for operand in operands[:-1]:
            if bool(_number(result := operand(values))) == stops_on:
                return result
        return operands[-1](values)

    return evaluate


def _chained(operands: list[_Evaluate], tests: list[Callable[[Any, Any], bool]]) -> _Evaluate:
    def evaluate(values: Mapping[str, CausalValue]) -> float:
        left = operands[0](values)
        for test, operand in zip(tests, operands[1:], strict=True):
            if not test(left, right := operand(values)):
                return 0.0
            left = right
        return 1.0

    return evaluate
