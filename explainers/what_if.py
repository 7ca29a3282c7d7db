"""Changes to a case, or to many at once. The recorded values are never touched."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..models.base.errors import InputError
from ..models.base.spelling import is_quantity
from ..models.columns.column import Column, Record, Value
from ..models.protocol import Model
from .computed import ComputedColumns, require_computable


class Change(Record, frozen=True):
    feature: str
    op: Literal["set", "add", "scale"]
    value: Value


def _moved(numbers: Any, change: Change) -> Any:
    return numbers + change.value if change.op == "add" else numbers * change.value


def changed_value(column: Column, value: Value, change: Change) -> Value:
    if change.op == "set":
        return change.value
    if not column.is_quantity(value):
        raise InputError(f"the {column.label} is not a quantity here, so it can only be set to a value.")
    moved = float(f"{_moved(value, change):.12g}")
    if column.code_of(moved) or not is_quantity(moved):
        raise InputError(f"that would take the {column.label} to {moved:g}, which is not a quantity that it can hold.")
    return moved


def _as_value(cells: np.ndarray) -> Value:
    return None if np.isnan(cells[0]) else float(f"{cells[0]:.12g}")


def apply_changes(model: Model, case: Mapping[str, Value], changes: Iterable[Change]) -> dict[str, Value]:
    """The case after the changes. Computed columns move with their parents, unless they are changed themselves."""
    given: dict[str, Value] = {}
    changed = dict(case)
    for change in changes:
        given[change.feature] = changed_value(model.column[change.feature], changed.get(change.feature), change)
        computed = ComputedColumns(model, given, held=given)
        changed = _with_cells(case, computed.after(case, given), computed.names)
    return changed


def _with_cells(case: Mapping[str, Value], cells: Mapping[str, Any], computed: Collection[str]) -> dict[str, Value]:
    return {**case, **{name: _as_value(cell) if name in computed else cell for name, cell in cells.items()}}


def other_roundings(model: Model, case: Mapping[str, Value], changes: Sequence[Change]) -> list[dict[str, Value]]:
    """The other cases that production might see after the changes, where the rounding of a computed column is open."""
    likeliest = apply_changes(model, case, changes)
    given = {change.feature: likeliest[change.feature] for change in changes}
    computed = ComputedColumns(model, given, held=given)
    possible = (_with_cells(case, cells, computed.names) for cells in computed.possible(case, given))
    return [other for other in possible if other != likeliest]


def completed(model: Model, case: Mapping[str, Value], given: Collection[str]) -> dict[str, Value]:
    """A typed case, with each computed column that was not given worked out."""
    whole, computed = dict(case), ComputedColumns(model, model.column, held=given)
    for name in computed.names:
        whole[name] = _as_value(computed.stored(name, whole))
    return whole


def read_with(model: Model, names: Iterable[str]) -> set[str]:
    """The named columns, those computed from them, and the other parents of those."""
    moved = model.formulas.dependents(names := set(names))
    return {*names, *moved, *(parent for name in moved for parent in model.formulas.parents[name])}


def apply_to_rows(model: Model, cells: Mapping[str, Any], changes: Iterable[Change]) -> dict[str, Any]:
    """The columns of many cases after the changes. Adding and scaling skip special codes and missing values."""
    changed, given, changes = dict(cells), {}, list(changes)
    require_computable(model, cells, [change.feature for change in changes])
    for change in changes:
        column, moved = model.column[change.feature], model.formulas.dependents([change.feature])
        if change.feature not in changed and (held := [name for name in moved if name in cells]):
            if change.op != "set":
                raise InputError(f"the cases do not hold the {column.label}, so it can only be set to a value.")
            changed[change.feature] = np.full(len(cells[held[0]]), np.nan)
        if (old := changed.get(change.feature)) is None:
            continue
        if change.op == "set" and column.is_numeric:
            new = np.full(len(old), change.value, dtype=float)
        elif change.op == "set":
            new = pd.Categorical([change.value]).repeat(len(old))
        elif column.is_numeric:
            moved = _moved(old, change)
            # A quantity that lands on a code's number is still a quantity.
            new = np.where(column.quantities(old), np.where(column.quantities(moved), moved, moved + 1e-9), old)
        else:
            raise InputError(f"the {column.label} is not a quantity, so it can only be set to a value.")
        given[change.feature] = new
        moved = ComputedColumns(model, given, held=given).after(cells, given)
        changed |= {name: values for name, values in moved.items() if name in changed}
    return changed
