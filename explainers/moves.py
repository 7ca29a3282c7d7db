"""The values that advice may give a feature, and how far each is from the case's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.cam import CAM
from ..models.columns import Column, Value
from ..models.spelling import plain_number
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
    strengths: np.ndarray
    distances: np.ndarray
    """In whole percentiles of the training data, at least 1."""


def moves(model: CAM, name: str, value: Value, limit: str) -> Moves:
    """`limit` is `up`, `down` or `any`. Up and down need a place to start from, which a code or a gap is not."""
    column, profile, leaf = model.column[name], model.profiles[name], model.leaves[name]
    if column.is_numeric:
        own = value if column.is_quantity(value) else np.nan
        numbers = holdable(model, name, [*profile.percentiles, *leaf.knots])
        values, strengths, gaps = numbers, leaf.strengths(numbers), numbers - own
        places = profile.percentile_of(np.append(numbers, own))
        distances = np.abs(places[:-1] - places[-1]) if own == own else np.full(len(numbers), np.nan)
    else:
        categories = ordinary_categories(model, name)
        values, strengths = np.array(categories, dtype=object), np.array([leaf.strength(c) for c in categories])
        places = _category_percentiles(column, profile.counts, categories)
        gaps = np.array([places.get(category, np.nan) for category in categories]) - places.get(value, np.nan)
        distances = np.abs(gaps)
    allowed = (gaps > 0 if limit == "up" else gaps < 0) if limit != "any" else values != value
    whole = np.maximum(np.ceil(np.nan_to_num(distances[allowed], nan=_UNKNOWN_DISTANCE) - 1e-9), 1)
    return Moves(values[allowed].tolist(), strengths[allowed], whole)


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


def after_waiting(model: CAM, case: Case, months: int) -> dict[str, float]:
    """The new value of each quantity that grows with time, up to the largest in the data."""
    grown = {}
    for name in model.leaves:
        column, value = model.column[name], case.get(name)
        if column.change == "wait" and column.is_quantity(value):
            elapsed = months * (conversion("months", "days" if column.holds == "date" else column.unit) or 1)
            later = holdable(model, name, [min(value + elapsed, model.profiles[name].high)])
            if len(later) and later[0] > value:
                grown[name] = float(later[0])
    return grown
