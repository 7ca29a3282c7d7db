"""Which of the lender's reasons is true of a value.

A column's `reason_text` and `reason_code` describe one way of doing harm, such as too many inquiries. They are not
true of a gap or a code, nor of a value that did harm from the other side.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from ..models.cases.typed import cells_holding
from ..models.columns.column import Value
from ..models.protocol import RiskModel

_MOST_OF_THE_HARM = 0.75
"""Without a `direction`, a text is for the side of the median that does this share of the column's harm."""
_ROUNDING = 1e-9


class Fit(IntEnum):
    """How a harmful value relates to the reason that the lender wrote for its column."""

    AS_WRITTEN = 0
    MISSING = 1
    """A gap or a code."""
    TOO_LOW = 2
    TOO_HIGH = 3
    """These two are for a value that does harm from a side that the lender's reason is not about."""
    OTHER = 4
    """The lender's reason is not known to be true of it, and neither is a side."""


@dataclass(frozen=True)
class _Curve:
    """What a quantity adds toward risk in general, at each of its percentiles."""

    values: np.ndarray
    heights: np.ndarray
    written_for: int
    """1 if the lender's reason is about high values, -1 if about low ones, and 0 if that cannot be told."""


# A wrapped model is slow to give these, so they are kept under the model's hash and the column's name.
_CURVES: dict[tuple[str, str], _Curve] = {}
_HARMFUL_CATEGORIES: dict[tuple[str, str], list[str]] = {}


def _acts_alone(model: RiskModel, name: str) -> bool:
    """Whether the column's values rank alike in every case, so that its general effect is each case's too."""
    return model.argument_tree is not None and name not in model.argument_tree.clauses


def _curve(model: RiskModel, name: str) -> _Curve:
    if (key := (model.hash, name)) not in _CURVES:
        values = np.array(model.profiles[name].percentiles)
        distinct, positions = np.unique(values, return_inverse=True)
        heights = np.asarray(model.heights(name, distinct.tolist()))[positions]
        harms = np.maximum(heights - heights[50], 0)
        low, high = harms[:50].sum(), harms[51:].sum()
        if low + high <= _ROUNDING:  # The median is itself the riskiest value, so the harm lies opposite the relief.
            low, high = (heights[50] - heights[51:]).sum(), (heights[50] - heights[:50]).sum()
        by_harm = int(np.sign(high - low)) if max(low, high) >= _MOST_OF_THE_HARM * (low + high) else 0
        written_for = {"riskier": 1, "safer": -1, None: by_harm}[model.column[name].direction]
        _CURVES[key] = _Curve(values, heights, written_for)
    return _CURVES[key]


def _harms_from(side: int, curve: _Curve, numbers: np.ndarray, acts_alone: bool) -> np.ndarray:
    """A mask of the numbers that do harm by being high (`side` 1) or low (-1)."""
    values, heights, numbers = side * curve.values[::side], curve.heights[::side], side * numbers
    height, position = np.interp(numbers, values, heights), np.searchsorted(values, numbers)
    safest_before = np.minimum.accumulate(np.r_[np.inf, heights])[position]
    safest_after = np.minimum.accumulate(np.r_[heights, np.inf][::-1])[::-1][position]
    # Short of the median, a value is still too high if every higher one is as bad.
    only_worsens = (height <= safest_after + _ROUNDING) & (acts_alone | (height > heights.mean()))
    return (safest_before <= height + _ROUNDING) & ((numbers > values[50]) | only_worsens)


def _harmful_categories(model: RiskModel, name: str) -> list[str]:
    if (key := (model.hash, name)) not in _HARMFUL_CATEGORIES:
        counts = model.profiles[name].counts
        heights = np.asarray(model.heights(name, list(counts)))
        floor = heights.min() if _acts_alone(model, name) else np.average(heights, weights=list(counts.values()))
        _HARMFUL_CATEGORIES[key] = [
            category for category, height in zip(counts, heights, strict=True) if height > floor
        ]
    return _HARMFUL_CATEGORIES[key]


def fits(model: RiskModel, name: str, cells: Any) -> np.ndarray:
    """The `Fit` of each of a column's cells, supposing that it counted against its case."""
    column = model.column[name]
    if not column.is_numeric:
        is_missing, is_harmful = pd.isna(cells) | cells.isin(list(column.codes)), _harmful_categories(model, name)
        return np.select([is_missing, cells.isin(is_harmful)], [Fit.MISSING, Fit.AS_WRITTEN], Fit.OTHER)
    curve, is_quantity = _curve(model, name), column.quantities(cells)
    median, found = curve.values[50], np.full(len(cells), Fit.OTHER)
    is_worse_than_usual = np.interp(cells, curve.values, curve.heights) > curve.heights[50] + _ROUNDING
    found[is_worse_than_usual] = np.where(cells < median, Fit.TOO_LOW, Fit.TOO_HIGH)[is_worse_than_usual]
    if curve.written_for:
        found[_harms_from(curve.written_for, curve, cells, _acts_alone(model, name))] = Fit.AS_WRITTEN
    return np.where(is_quantity, found, Fit.MISSING)


def fit_of(model: RiskModel, name: str, value: Value) -> Fit:
    return Fit(fits(model, name, cells_holding(model.column[name], [value]))[0])


def harmful_side(model: RiskModel, name: str, number: float) -> int:
    """1 if a quantity is clearly high and riskier than the median for that, -1 if it is so for being low, else 0."""
    curve = _curve(model, name)
    side = int(number > curve.values[60]) - int(number < curve.values[40])
    return side * bool(np.interp(number, curve.values, curve.heights) > curve.heights[50] + _ROUNDING)


def groups(model: RiskModel, name: str) -> dict[Fit, tuple[Fit, str]]:
    """For each fit, the key under which this column's harm joins other columns' in one reason.

    Gaps and codes join only their like, and a harm from the other side stands alone.
    """
    column = model.column[name]
    ordinary, missing = (
        (Fit.AS_WRITTEN, column.reason_code),
        (Fit.MISSING, column.reason_code_missing or column.reason_code),
    )
    keys = {Fit.AS_WRITTEN: ordinary, Fit.OTHER: ordinary, Fit.MISSING: missing}
    return {fit: key for fit, key in keys.items() if key[1]}


def lenders_reason(model: RiskModel, name: str, fit: Fit) -> tuple[str, str]:
    """The lender's text and code for this fit; each may be empty. Columns that share a code share its text."""
    reasons = {
        column.name: (column.reason_text_missing, column.reason_code_missing)
        if fit == Fit.MISSING
        else (column.reason_text, column.reason_code)
        for column in model.columns
    }
    text, code = reasons[name] if fit in (Fit.AS_WRITTEN, Fit.MISSING) else ("", "")
    return text or next((other for other, shared in reasons.values() if code and shared == code and other), ""), code
