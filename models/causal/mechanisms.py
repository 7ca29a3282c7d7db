"""The ways to compute a variable from its parents: an equation, a table, a callable or a fitted estimator."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted, unknown
from ..base.expressions import Expression
from ..columns.domains import CausalValue, Domain, Range, as_causal_value, causal_text

Row = tuple[CausalValue, ...]


@dataclass(frozen=True)
class Mechanism:
    parents: tuple[str, ...]
    results: Callable[[Sequence[Row]], Sequence[Any]]
    """From rows of the parents' values to a result for each."""


def assignments(names: Sequence[str], row: Row) -> str:
    return ", ".join(f"{name}={causal_text(value)}" for name, value in zip(names, row, strict=True))


def _row_by_row(parents: Sequence[str], function: Callable[..., Any]) -> Mechanism:
    def result(row: Row) -> Any:
        try:
            return function(*row)
        except Exception as error:  # A user's callable may raise anything.
            cause = error if isinstance(error, InputError) else f"its mechanism raised {error!r}"
            raise InputError(f"{cause}, at {assignments(parents, row)}" if parents else str(cause)) from error

    return Mechanism(tuple(parents), lambda rows: [result(row) for row in rows])


def _from_equation(equation: Expression) -> Mechanism:
    names = equation.names
    one_by_one = _row_by_row(names, lambda *row: equation.of_case(dict(zip(names, row, strict=True))))

    def results(rows: Sequence[Row]) -> Sequence[Any]:
        if not rows:
            return []
        with suppress(InputError):
            columns = (
                np.array(cells, object if str in set(map(type, cells)) else float) for cells in zip(*rows, strict=True)
            )
            found = equation.of_cases(dict(zip(names, columns, strict=True)))
            if not pd.isna(found).any():
                return found.tolist()
        return one_by_one.results(rows)  # Slower, but its error names the cause and the row.

    return Mechanism(names, results)


def _int_if_whole(value: CausalValue) -> CausalValue:
    """A whole number as an int, which is what a user's callable or estimator expects."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _from_estimator(parents: Sequence[str], estimator: Any, domain: Domain) -> Mechanism:
    """A classifier gives its last class's probability to a range, and its prediction to a list of values."""

    def results(rows: Sequence[Row]) -> Sequence[Any]:
        frame = pd.DataFrame([[_int_if_whole(value) for value in row] for row in rows], columns=list(parents))
        inputs = frame if hasattr(estimator, "feature_names_in_") else frame.to_numpy()
        try:
            if isinstance(domain, Range) and hasattr(estimator, "predict_proba"):
                return estimator.predict_proba(inputs)[:, -1].tolist()
            return estimator.predict(inputs).tolist()
        except Exception as error:
            raise InputError(f"its estimator raised {error!r}") from error

    return Mechanism(tuple(parents), results)


def _from_table(
    parents: Sequence[str], table: list[list[Any]], domains: Mapping[str, Domain], result_domain: Domain
) -> Mechanism:
    results: dict[Row, CausalValue] = {}
    columns = [*(domains[parent] for parent in parents), result_domain]
    for number, cells in enumerate(table, 1):
        if len(cells) != len(columns):
            raise InputError(f"row {number} of its table has {len(cells)} cells, not one a parent and one result")
        row = [domain.admit(as_causal_value(cell)) for domain, cell in zip(columns, cells, strict=True)]
        if None in row:
            at = row.index(None)
            raise InputError(f"in row {number} of its table, {quoted(cells[at])} is outside the domain {columns[at]}")
        *key, result = (value for value in row if value is not None)
        if results.setdefault(tuple(key), result) != result:
            raise InputError(f"its table gives two results for {assignments(parents, tuple(key))}")
    if not all(domain.is_exact for domain in columns[:-1]):
        raise InputError("its table has a gap: a parent with a continuous range needs an equation")
    values = [domain.points() for domain in columns[:-1]]
    if len(results) < math.prod(map(len, values)):
        gap = next(row for row in product(*values) if row not in results)
        raise InputError(f"its table has a gap: no row for {assignments(parents, gap)}")
    return Mechanism(tuple(parents), lambda rows: [results[row] for row in rows])


def mechanism_of(entry: Any, domains: Mapping[str, Domain], result_domain: Domain) -> Mechanism | None:
    """The mechanism that a variable's entry in the model describes, or None for an exogenous variable.

    The entry has an `equation`, a `table`, or as its `mechanism` the user's callable or fitted estimator.
    """
    given = [key for key in ("equation", "table", "mechanism") if getattr(entry, key) is not None]
    if len(given) > 1:
        raise InputError(f"it has both `{given[0]}` and `{given[1]}`")
    if not given:
        if entry.parents:
            raise InputError("it has parents, and neither a table nor an equation")
        return None
    equation = None if entry.equation is None else Expression(str(entry.equation))
    parents = equation.names if equation else entry.parents or _implied_parents(entry.mechanism)
    for parent in parents:
        if parent not in domains:
            raise InputError(str(unknown("variable", parent, domains)).rstrip("."))
    if len(set(parents)) < len(parents) or set(entry.parents or parents) != set(parents):
        raise InputError("its parents repeat a name, or are not the names in its equation")
    if equation:
        return _from_equation(equation)
    if entry.table is not None:
        return _from_table(parents, entry.table, domains, result_domain)
    if hasattr(entry.mechanism, "predict"):
        return _from_estimator(parents, entry.mechanism, result_domain)
    return _row_by_row(parents, lambda *row: entry.mechanism(*map(_int_if_whole, row)))


def _implied_parents(mechanism: Any) -> tuple[str, ...]:
    if hasattr(mechanism, "feature_names_in_"):
        return tuple(map(str, mechanism.feature_names_in_))
    if not callable(mechanism):
        raise InputError("it needs `parents`, and a table, a callable or a fitted estimator")
    return tuple(inspect.signature(mechanism).parameters)
