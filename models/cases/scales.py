"""Columns of the cases that look to be on another scale than the model knows, such as cents for dollars.

A column whose categories are coded differently, or that has lost its values, is misread in the same way.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import quoted, unknown
from ..base.spelling import name_key
from ..columns.column import Column, Profile
from ..protocol import RiskModel

UNLISTED = "(other)"
"""What a wrapped model's profile counts ids and names as, where its file must not hold them."""
_ENOUGH_VALUES = 20
_FEW_CATEGORIES = 30
"""With more than these, such as postcodes, a batch may well hold only new ones."""
_NEARLY_ALL, _MOST = 0.9, 0.7
_FACTORS, _SMALL_FACTORS = (100, 1_000, 1_000_000), (10, 12)
"""A population may shift by a small factor, so those count only beyond the whole training range."""
_MARGIN_OF_ONE_VALUE = 10
"""How many times beyond the training range a lone value must lie. For n values, it is the n-th root of this."""


@dataclass(frozen=True)
class OffScale:
    column: str
    factor: float | None = None
    """Multiplying the values by this would put them in their usual range. None if the model knows none of them."""
    low: float = 0
    high: float = 0
    first_row: str = ""
    """If only some rows are so, the place and the value of the first."""
    rows: int = 0

    def __str__(self) -> str:
        if self.factor is None:
            return (
                f"{quoted(self.column)} looks to be coded differently: nearly all its cells are empty, "
                "or hold categories that the model never met."
            )
        way = f"multiplied by {self.factor:,.0f}" if self.factor > 1 else f"divided by {1 / self.factor:,.0f}"
        if self.first_row:
            return (
                f"{self.first_row} looks to be on another scale: it lies far outside the usual {self.low:,.6g} to "
                f"{self.high:,.6g}, and would fit if {way}"
                + (f" ({self.rows:,} rows are so)." if self.rows > 1 else ".")
            )
        return (
            f"{quoted(self.column)} looks to be on another scale: nearly all its values lie outside the usual "
            f"{self.low:,.6g} to {self.high:,.6g}, and would fit if {way}."
        )


def _is_a_fraction(column: Column, profile: Profile, sizes: np.ndarray) -> np.ndarray:
    """Whether a value such as 0.315 stands for 31.5%: it has more decimals than the training values had."""
    return (
        (sizes <= 1) & (np.round(sizes / profile.step, 6) % 1 > 0) if column.unit == "%" else np.zeros_like(sizes, bool)
    )


def lone_factors(column: Column, profile: Profile, cells: np.ndarray) -> np.ndarray:
    """For each value by itself, the factor that would put it in the training range; 0 if it needs none or none does."""
    found, sizes, known = np.zeros(len(cells)), np.abs(cells), np.abs(profile.percentiles)
    if not len(known := known[known > 0]):
        return found
    low, middle, high = np.quantile(known, [0.03, 0.5, 0.97])
    # A column that held zero or less in training has no value that is too small.
    is_impossible = (sizes * _MARGIN_OF_ONE_VALUE < profile.low) | (sizes > _MARGIN_OF_ONE_VALUE * known.max())
    rows = np.flatnonzero(is_impossible | (_is_a_fraction(column, profile, sizes) & (sizes < low)))
    rows = rows[column.quantities(cells[rows]) & (sizes[rows] > 0)]
    sizes, is_impossible = sizes[rows], is_impossible[rows]
    factors = np.array(_FACTORS, float)[:, None] ** np.sign(middle - sizes)
    best = np.choose(np.abs(np.log(factors * sizes / middle)).argmin(axis=0), factors)
    near, far = np.where(is_impossible, known.min(), low), np.where(is_impossible, known.max(), high)
    found[rows] = best * ((best * sizes >= 0.99 * near) & (best * sizes <= 1.01 * far))
    return found


def _factor(column: Column, profile: Profile, cells: np.ndarray, is_part: bool) -> float | None:
    """The factor that would put the values in their usual range, or None if they need none or none does."""
    if len(cells) == 1:
        return float(lone_factors(column, profile, cells)[0]) or None
    sizes, known = np.abs(cells[column.quantities(cells)]), np.abs(profile.percentiles)
    sizes, known = sizes[sizes > 0], known[known > 0]  # Zeros are the same on every scale.
    if not len(sizes) or not len(known):
        return None
    low, middle, high = np.quantile(known, [0.03, 0.5, 0.97])
    if max(np.mean(sizes < low), np.mean(sizes > high)) < _NEARLY_ALL:
        return None
    # A few rows, or one end of a sorted table, may well be unusual. They count only if they are impossible too.
    is_few, margin = len(sizes) < _ENOUGH_VALUES, _MARGIN_OF_ONE_VALUE ** (1 / len(sizes))
    is_impossible = max(np.mean(sizes * margin < profile.low), np.mean(sizes > margin * known.max())) >= _NEARLY_ALL
    is_a_fraction = sizes.max() <= 1 and _is_a_fraction(column, profile, sizes).any()
    if (is_few or is_part) and not (is_impossible or is_a_fraction):
        return None
    is_beyond_all = not is_few and max(np.mean(sizes < known.min()), np.mean(sizes > known.max())) >= _NEARLY_ALL
    median = np.median(sizes)
    factors = np.array([*_FACTORS, *(_SMALL_FACTORS if is_beyond_all else ())], float) ** np.sign(middle - median)
    best = min(factors, key=lambda factor: abs(np.log(factor * median / middle)))
    # Rescaled, most values must lie from `low` to `high`, and their median from `near` to `far`. More rows can be
    # held to narrower bounds.
    if is_few and is_impossible:
        (low, high) = (near, far) = known.min(), known.max()
    else:
        near, far = (low, high) if is_few else np.quantile(known, [0.1, 0.9])
    is_usual = np.mean((best * sizes >= 0.99 * low) & (best * sizes <= 1.01 * high)) >= _MOST
    return float(best) if is_usual and 0.99 * near <= best * median <= 1.01 * far else None


def _is_unknown(column: Column, profile: Profile, cells: Any) -> bool:
    """Whether nearly all cells are gaps or categories that training never met, and that have no place in an order."""
    is_unknown = pd.isna(cells) & (not profile.missing)
    if not column.is_numeric and len(profile.counts) <= _FEW_CATEGORIES and UNLISTED not in profile.counts:
        is_unknown |= pd.notna(cells) & ~pd.Index(cells).isin([*profile.counts, *column.values])
    return len(cells) >= _ENOUGH_VALUES and is_unknown.mean() >= _NEARLY_ALL


def unknown_columns(model: RiskModel, cells: Mapping[str, Any]) -> dict[str, OffScale]:
    """The inputs in which the model knows next to no value."""
    names = (name for name in model.inputs if _is_unknown(model.column[name], model.profiles[name], cells[name]))
    return {name: OffScale(name) for name in names}


def off_scale(model: RiskModel, cells: Mapping[str, Any], is_part: bool = False) -> dict[str, OffScale]:
    """Those of these columns that look to be on another scale. `is_part` says that the rows are no fair sample."""
    profiles = {
        name: model.profiles[name] for name in model.inputs if model.column[name].holds == "number" and name in cells
    }
    return {
        name: OffScale(name, factor, profile.percentiles[3], profile.percentiles[97])
        for name, profile in profiles.items()
        if (factor := _factor(model.column[name], profile, np.asarray(cells[name], float), is_part))
    }


def accepted_columns(inputs: Collection[str], given: str | Iterable[str]) -> frozenset[str]:
    """The inputs that `--accept` names, spelt as the model has them."""
    names = {name_key(name): name for name in inputs}
    given = list(given) if not isinstance(given, str) else [given] if name_key(given) in names else given.split(",")
    if strange := [name for name in given if name_key(name) not in names]:
        raise unknown("scored column", strange[0], inputs, "--accept")
    return frozenset(names[name_key(name)] for name in given)


def remedy(columns: Iterable[str]) -> str:
    names = quoted(",".join(columns), 1000)
    return f"Convert it or, if it is right, pass --accept {names} (in Python, accept={names})."
