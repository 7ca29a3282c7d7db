"""The values that advice may give a feature, and how far each is from the case's own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..models.columns import Column, Value
from ..models.protocol import RiskModel
from ..models.spelling import plain_number
from ..models.traits import change_limit
from ..models.units import conversion
from .scoring import Case
from .sweep import holdable, ordinary_categories

WAITS = (3, 6, 12, 24)
"""In months."""
_UNKNOWN_DISTANCE = 50
"""In percentiles, between values that have no order."""


@dataclass(frozen=True)
class Moves:
    values: Sequence[Value]
    distances: np.ndarray
    """In whole percentiles of the training data, at least 1."""


def moves(model: RiskModel, name: str, value: Value, limit: str) -> Moves:
    """`limit` is `up`, `down` or `any`. Up and down need a place to start from, which a code or a gap is not."""
    column, profile = model.column[name], model.profiles[name]
    if column.is_numeric:
        own = value if column.is_quantity(value) else np.nan
        values = holdable(model, name, [*profile.percentiles, *model.turning_points(name)])
        gaps, places = values - own, profile.percentile_of(np.append(values, own))
        distances = np.abs(places[:-1] - places[-1]) if own == own else np.full(len(values), np.nan)
    else:
        categories = ordinary_categories(model, name)
        values, places = np.array(categories, dtype=object), _category_percentiles(column, profile.counts, categories)
        gaps = np.array([places.get(category, np.nan) for category in categories]) - places.get(value, np.nan)
        distances = np.abs(gaps)
    allowed = (gaps > 0 if limit == "up" else gaps < 0) if limit != "any" else values != value
    whole = np.maximum(np.ceil(np.nan_to_num(distances[allowed], nan=_UNKNOWN_DISTANCE) - 1e-9), 1)
    return Moves(values[allowed].tolist(), whole)


def allowed_moves(model: RiskModel, case: Case, is_risky: bool, allowed: Collection[str]) -> dict[str, Moves]:
    """Toward the other side. For a passing case, only `fixed` still limits them."""
    limits = {name: change_limit(model, name) for name in model.inputs if name in allowed}
    return {
        name: moves(model, name, case.get(name), limit if is_risky else "any")
        for name, limit in limits.items()
        if limit != "fixed" and not (limit == "wait" and is_risky)
    }


def _category_percentiles(column: Column, counts: dict[str, int], categories: list[str]) -> dict[Value, float]:
    """Empty unless the categories have an order: the dictionary's, or that of two numbers."""
    if column.kind == "ordered":
        ranked = [category for category in categories if category in column.values]
    elif len(categories) == 2 and None not in map(plain_number, categories):
        ranked = sorted(categories, key=float)
    else:
        return {}
    rows = np.array([counts[category] for category in ranked])
    return dict(zip(ranked, (100 * (rows.cumsum() - rows / 2) / max(rows.sum(), 1)).tolist(), strict=True))


def after_waiting(model: RiskModel, case: Case, months: int) -> dict[str, float]:
    """The new value of each quantity that grows with time, up to the largest in the data."""
    grown = {}
    for name in model.inputs:
        column, value = model.column[name], case.get(name)
        if column.change == "wait" and column.is_quantity(value):
            elapsed = months * (conversion("months", "days" if column.holds == "date" else column.unit) or 1)
            later = holdable(model, name, [min(value + elapsed, model.profiles[name].high)])
            if len(later) and later[0] > value:
                grown[name] = float(later[0])
    return grown


def allowed_waits(model: RiskModel, case: Case, is_risky: bool, allowed: set[str]) -> dict[int, dict[str, float]]:
    """What each wait that differs from the shorter ones brings, from none."""
    waited: dict[int, dict[str, float]] = {0: {}}
    for months in WAITS if is_risky else ():
        grown = after_waiting(model, case, months)
        if set(grown) <= allowed and grown not in waited.values():
            waited[months] = grown
    return waited


def movement_of_wait(model: RiskModel, case: Case, grown: dict[str, float]) -> float:
    """The most percentiles that it moves a column."""
    spans = [np.ptp(model.profiles[name].percentile_of(np.array([case[name], value]))) for name, value in grown.items()]
    return float(np.ceil(max(spans, default=0)))
