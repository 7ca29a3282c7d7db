"""A rule, matched to the columns of the cases and evaluated for one case or for many.

Every value reaches the evaluator as a number. A category becomes the number that its stored text stands for, and a gap
or a code becomes NaN, which leaves the rule undecided unless the rest of it decides.
"""

import ast
import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.expressions import Criterion, links_of
from ..base.spelling import TRUTHS, code_number, name_key, number_text, plain_number, value_key
from ..columns.column import Column, Value
from ..columns.formulas import identifier
from .file import OUTCOMES, RuleEntry

Op = Literal["<", "<=", ">", ">=", "in", "not in", "missing", "not missing"]
_OPS: dict[type, Op] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "in", ast.In: "in", ast.NotEq: "not in", ast.NotIn: "not in",
}  # fmt: skip
_MIRRORED: dict[Op, Op] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED: dict[Op, Op] = {"<": ">=", "<=": ">", "in": "not in", "missing": "not missing"}
_NEGATED |= {negated: op for op, negated in _NEGATED.items()}
_Use = Literal["quantity", "value", "code"]
"""How a rule uses a column: in arithmetic or an ordering, in a test for a value, or in a test for one of its codes."""
_WORDS_BELOW = -1e80
_EPOCH = date(1970, 1, 1)


@lru_cache(maxsize=100_000)
def _number_of(category: str) -> float:
    """Every spelling of yes is 1 and of no is 0. Any other word gets a number of its own, far from every quantity."""
    key = value_key(category)
    return float(TRUTHS[key]) if key in TRUTHS else code_number(key) / (1 if plain_number(key) is not None else 1e210)


def day_in(text: object) -> float | None:
    """A day such as `2026-07-01`, as a column of dates holds it."""
    try:
        return float((date.fromisoformat(text) - _EPOCH).days) if isinstance(text, str) and "-" in text else None
    except ValueError:
        return None


def _constants(node: ast.expr) -> list[Any] | None:
    """The values of a literal, or of a list of them. None for anything else."""
    try:
        found = ast.literal_eval(node)
    except ValueError:
        return None
    return list(found) if isinstance(found, list | tuple) else [found]


def direct_tests(tree: ast.expr) -> Iterator[tuple[ast.Name, Op, ast.expr]]:
    """Each comparison of a bare name with constants, as the name, the operator and the constants' node."""
    for link in (link for node in ast.walk(tree) if isinstance(node, ast.Compare) for link in links_of(node)):
        left, op, right = link.left, _OPS[type(link.ops[0])], link.comparators[0]
        if isinstance(left, ast.Name) and _constants(right) is not None:
            yield left, op, right
        elif isinstance(right, ast.Name) and _constants(left) is not None:
            yield right, _MIRRORED.get(op, op), left


def compared_with(rule: RuleEntry) -> Iterator[tuple[str, Op, Any]]:
    """Each constant that the rule sets directly against a name."""
    tests = direct_tests(Criterion(rule.when).tree)
    return ((name.id, op, value) for name, op, node in tests for value in _constants(node) or ())


@dataclass(frozen=True)
class Term:
    """One side of a comparison."""

    formula: Criterion
    text: str
    """As written, with the columns' labels."""
    columns: tuple[str, ...]
    column: str | None
    """The column, if the term is nothing else."""

    @property
    def constant(self) -> float | None:
        """Its value, if it uses no column."""
        return None if self.columns or self.formula.names else float(self.formula.of_cases({})[0])


@dataclass(frozen=True)
class Comparison:
    """The smallest part of a rule that is true or false, with any `not` above it worked in."""

    formula: Criterion
    subject: Term
    op: Op
    limit: Term | None = None
    """For the four orderings, and for an equality with anything but constants."""
    values: tuple[Value, ...] = ()
    """For an equality with constants, as the subject's column holds them."""


@dataclass(frozen=True)
class Junction:
    formula: Criterion
    join: Literal["and", "or"]
    parts: tuple["Junction | Comparison", ...]


def comparisons_in(part: Junction | Comparison) -> list[Comparison]:
    return [part] if isinstance(part, Comparison) else [leaf for inner in part.parts for leaf in comparisons_in(inner)]


class Rule:
    """A rule of a policy file. `categories` holds those that are known for each column of words."""

    def __init__(self, entry: RuleEntry, columns: Mapping[str, Column], categories: Mapping[str, list[str]]) -> None:
        self.entry, self.name, self.code, self.text = entry, entry.name, entry.code, entry.text
        self.outcome, self._column, self._categories = entry.outcome, columns, categories
        written, names = Criterion(entry.when), {name_key(name): name for name in columns} | {n: n for n in columns}
        self._names = {word: names.get(word) or names.get(name_key(word), "") for word in written.names}
        for word in (word for word, name in self._names.items() if not name):
            raise unknown("column", word, map(identifier, columns))
        self.columns = tuple(dict.fromkeys(self._names.values()))
        self.words: dict[str, list[str]] = {}
        """For each column of words, the categories that the rule names."""
        self._operands: dict[tuple[str, _Use], str] = {}
        """For each column and use of it, the name that the evaluator meets."""
        self.condition = self._part(written.tree, False)

    def _stored(self, column: Column, constant: Any) -> Value:
        """A constant as the column holds it."""
        text = constant if isinstance(constant, str) else number_text(constant)
        if not column.is_numeric:
            stored = column.spellings(self._categories.get(column.name, [])).get(value_key(text), text)
            self.words.setdefault(column.name, []).append(stored)
            return stored
        codes = {value_key(word): code for code, meaning in column.codes.items() for word in (meaning, code)}
        if value_key(text) in codes:
            return code_number(codes[value_key(text)])
        if (number := day_in(constant) if column.holds == "date" else plain_number(text)) is None:
            example = ' Write a day in quotes, as "2026-07-01"' * (column.holds == "date")
            raise InputError(f"{quoted(column.name)} holds {column.holds}s, and {quoted(text)} is none.{example}")
        return number

    def _formula(self, node: ast.expr) -> Criterion:
        """The node with a number for each word, and a name of `_operands` for each column."""
        node, tested = copy.deepcopy(node), dict[ast.Name, _Use]()
        for name, op, constants in direct_tests(node):
            column, numbers = self._column[self._names[name.id]], []
            if op in _MIRRORED and not column.is_numeric:
                continue
            for item in constants.elts if isinstance(constants, ast.List | ast.Tuple) else [constants]:
                stored: Any = self._stored(column, ast.literal_eval(item))
                numbers.append(stored if column.is_numeric else _number_of(stored))
                if isinstance(item, ast.Constant):
                    item.value = _within_reach(numbers[-1])
            codes = column.code_numbers if column.is_numeric else list(map(_number_of, column.codes))
            tested[name] = "quantity" if op in _MIRRORED else "value" if set(codes).isdisjoint(numbers) else "code"
        for name in _taken_as_they_are(node):
            tested.setdefault(name, "value")
        self._check_words(node, {*tested, *_functions_in(node)})
        for name in (n for n in ast.walk(node) if isinstance(n, ast.Name) and n not in _functions_in(node)):
            operand = self._names[name.id], tested.get(name, "quantity")
            name.id = self._operands.setdefault(operand, f"v{len(self._operands)}")
        return Criterion(ast.unparse(node))

    def _check_words(self, tree: ast.expr, allowed: set[ast.Name]) -> None:
        """Refuse a word, or a column of words, where a number is needed."""
        for node in ast.walk(tree):
            match node:
                case ast.Constant(value=str() as word):
                    raise InputError(f"the word {quoted(word)} must be compared with a column, by ==, != or in")
                case ast.Name() if node not in allowed and not self._column[name := self._names[node.id]].is_numeric:
                    words = (word for word in self._categories.get(name, ()) if word not in self._column[name].codes)
                    for word in (word for word in words if _number_of(word) < _WORDS_BELOW):
                        raise InputError(
                            f"{quoted(name)} holds words, such as {quoted(word)}, so it can only be compared with "
                            "them, by ==, != or in"
                        )

    def _term(self, node: ast.expr, formula: Criterion | None = None) -> Term:
        labelled, columns = copy.deepcopy(node), list[str]()
        for name in (n for n in ast.walk(labelled) if isinstance(n, ast.Name) and n not in _functions_in(labelled)):
            columns.append(self._names[name.id])
            name.id = self._column[columns[-1]].label or columns[-1]
        column = columns[0] if isinstance(node, ast.Name) else None
        return Term(formula or self._formula(node), ast.unparse(labelled), tuple(dict.fromkeys(columns)), column)

    def _part(self, node: ast.expr, is_negated: bool) -> Junction | Comparison:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._part(node.operand, not is_negated)
        if isinstance(node, ast.Compare) and len(node.ops) > 1:
            node = ast.BoolOp(ast.And(), [copy.deepcopy(link) for link in links_of(node)])
        formula = self._formula(ast.UnaryOp(ast.Not(), node) if is_negated else node)
        if isinstance(node, ast.BoolOp):
            join = "and" if isinstance(node.op, ast.And) != is_negated else "or"
            return Junction(formula, join, tuple(self._part(inner, is_negated) for inner in node.values))
        subject, op, other = _sides(node)
        op = _NEGATED[op] if is_negated else op
        column, constants = self._column[self._names[subject.id]] if isinstance(subject, ast.Name) else None, None
        if other is None or (column and (constants := _constants(other)) is not None and op not in _MIRRORED):
            values = tuple(self._stored(column, constant) for constant in constants or ()) if column else ()
            return Comparison(formula, self._term(subject, formula), op, values=values)
        if column and column.holds == "date" and not any(isinstance(inner, ast.Name) for inner in ast.walk(other)):
            # Without its quotes, 2026-10-10 would be a subtraction.
            other = ast.Constant(self._stored(column, constants[0] if constants else ast.unparse(other)))
        if op in _MIRRORED:
            return Comparison(formula, self._term(subject), op, self._term(other))
        return Comparison(formula, self._term(subject, formula), op, self._term(other, formula))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons_in(self.condition)

    def operands(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """The cells, or one case's values, as the rule's formulas take them."""
        return {key: _operand(self._column[name], cells.get(name), use) for (name, use), key in self._operands.items()}

    def truths(self, cells: Mapping[str, Any]) -> np.ndarray:
        """For each row, 1 if the rule's condition holds, 0 if it does not, and NaN if that is undecided."""
        return np.abs(np.sign(self.condition.formula.of_cases(self.operands(cells))))

    def levels(self, truths: np.ndarray) -> np.ndarray:
        """The outcome that the rule alone gives, as its place in `OUTCOMES`."""
        fired = OUTCOMES.index(self.outcome)
        undecided = {"refer": OUTCOMES.index("referred"), "pass": 0, "fire": fired}[self.entry.if_missing]
        return (truths == 1) * np.int8(fired) + np.isnan(truths) * np.int8(undecided)


def _functions_in(tree: ast.expr) -> list[Any]:
    return [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]


def _taken_as_they_are(tree: ast.expr) -> Iterator[Any]:
    """The names that are only tested for a gap, or for being equal to each other."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name(id="missing")):
                yield from node.args
            case ast.Compare(left=ast.Name(), ops=[ast.Eq() | ast.NotEq()], comparators=[ast.Name()]):
                yield from (node.left, *node.comparators)


def _sides(node: ast.expr) -> tuple[ast.expr, Op, ast.expr | None]:
    """A condition as its subject, an operator and what the subject is set against. A bare value is "not 0"."""
    match node:
        case ast.Call(func=ast.Name(id="missing"), args=[subject]):
            return subject, "missing", None
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            said = _OPS[type(op)]
            is_reversed = _constants(left) is not None and not isinstance(right, ast.List | ast.Tuple)
            return (right, _MIRRORED.get(said, said), left) if is_reversed else (left, said, right)
    return node, "not in", ast.Constant(0)


def _within_reach(numbers: Any) -> Any:
    """A code that is a word is held as a number too large for an expression."""
    return numbers / 1e210 if numbers < -1e100 else numbers


def _operand(column: Column, cells: Any, use: _Use) -> Any:
    """Where a rule tests a column for a code, the column's codes are values like any other."""
    if not column.is_numeric:
        is_one = not isinstance(cells, pd.Categorical)
        categories = [cells] if is_one else cells.categories
        gaps = (None,) if use == "code" else (None, *column.codes)
        numbers = np.array([*(np.nan if category in gaps else _number_of(category) for category in categories), np.nan])
        numbers[(numbers < _WORDS_BELOW) & (use == "quantity")] = np.nan
        return numbers[0 if is_one else cells.codes]
    numbers = np.asarray(cells, float)
    for code in column.code_numbers:
        numbers = np.where(numbers == code, _within_reach(code) if use == "code" else np.nan, numbers)
    return numbers
