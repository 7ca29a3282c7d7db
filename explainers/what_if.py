"""Changes to a case, or to many at once. The recorded values are never touched."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..models.columns import Column, Record, Value
from ..models.errors import InputError
from ..models.spelling import is_quantity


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


def apply_changes(
    columns: Mapping[str, Column], case: Mapping[str, Value], changes: Iterable[Change]
) -> dict[str, Value]:
    changed = dict(case)
    for change in changes:
        changed[change.feature] = changed_value(columns[change.feature], changed.get(change.feature), change)
    return changed


def apply_to_rows(columns: Mapping[str, Column], cells: Mapping[str, Any], changes: Iterable[Change]) -> dict[str, Any]:
    """Codes and gaps are not quantities, so adding and scaling pass them by."""
    changed = dict(cells)
    for change in (change for change in changes if change.feature in cells):
        column, old = columns[change.feature], changed[change.feature]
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
        changed[change.feature] = new
    return changed
