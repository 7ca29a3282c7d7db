"""Values of a case that training never met, which an answer must point out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..models.columns.column import Value
from ..models.protocol import RiskModel
from .scoring import Case
from .what_if import Change, apply_to_rows

Kind = Literal["unseen", "ranked", "outside"]


@dataclass(frozen=True)
class UnfamiliarValue:
    feature: str
    value: Value
    kind: Kind
    """`ranked` is an unseen value that has a place in the dictionary's order."""


def _kind(model: RiskModel, name: str, value: Value, is_changed: bool) -> Kind | None:
    column, profile = model.column[name], model.profiles[name]
    if column.is_quantity(value):
        is_outside = not profile.low <= value <= profile.high if is_changed else profile.is_far_outside(value)
        return "outside" if is_outside else None
    stored = column.code_of(value) or value
    if profile.missing if value is None else stored in profile.counts:
        return None
    return "ranked" if stored in model.category_order(name) else "unseen"


def unfamiliar_values(
    model: RiskModel, case: Case, changed: frozenset[str] = frozenset()
) -> tuple[UnfamiliarValue, ...]:
    """A recorded number is odd when far outside the training range; a `changed` one, when outside it at all."""
    held = (name for name in model.inputs if name in case)
    return tuple(
        UnfamiliarValue(name, case[name], kind)
        for name in held
        if (kind := _kind(model, name, case[name], name in changed))
    )


def unfamiliar_after(
    model: RiskModel, cells: Mapping[str, Any], changes: Sequence[Change]
) -> tuple[UnfamiliarValue, ...]:
    """For each changed column of many rows, the oddest value that the changes give it."""
    found: list[UnfamiliarValue] = []
    for name, changed in apply_to_rows(model, cells, changes).items():
        values = [change.value for change in changes if change.feature == name and change.op == "set"][-1:]
        if model.column[name].is_numeric and len(numbers := changed[model.column[name].quantities(changed)]):
            values = [float(numbers.min()), float(numbers.max())]
        found += [odd for value in values for odd in unfamiliar_values(model, {name: value}, frozenset([name]))][:1]
    return tuple(found)
