"""The basis of a shaped leaf: ramps between knots, and an indicator for each code, category and gap.

A leaf has a height in each slot (a knot, a code, a category or the gap). A row lies on one slot or between two
neighbouring knots, so its height is a sparse product, and the heights are linear in the parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arguments import Leaf
from ...columns.column import Column

_FEWEST_KNOTS, _MOST_KNOTS = 12, 32
_FEWEST_CATEGORY_ROWS = 5
_MOST_CATEGORIES = 200
_SIZE_OF_A_JUMP = 3
"""How many times as far as an ordinary ramp a jump can rise, for the same penalty."""


@dataclass(frozen=True)
class Shape:
    column: Column
    knots: np.ndarray
    """For an ordered column, the ranks of its values."""
    slots: dict[str, int]
    """The slot of each category or code. Rare categories share one."""
    gap_slot: int | None
    usual_slot: int
    """The median knot or the most common category, which stands in for what training never met."""
    to_heights: np.ndarray
    """From parameters to heights whose mean over the training rows is zero."""

    @property
    def ramps(self) -> int:
        return max(len(self.knots) - 1, 0)

    @property
    def size(self) -> int:
        return self.to_heights.shape[1]

    def locate(self, cells: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each row's slot, and how far it lies toward the next."""
        gap_slot = self.usual_slot if self.gap_slot is None else self.gap_slot
        if not self.column.is_numeric:
            by_category = [self.slots.get(category, self.usual_slot) for category in cells.categories]
            return np.array([*by_category, gap_slot])[cells.codes], np.zeros(len(cells))
        places = np.interp(cells, self.knots, np.arange(len(self.knots)))
        places[np.isnan(cells)] = gap_slot
        for number, code in self.column.code_numbers.items():
            places[cells == number] = self.slots.get(code, self.usual_slot)
        return places.astype(int), places % 1

    def heights(self, parameters: np.ndarray) -> np.ndarray:
        return self.to_heights @ parameters

    def warm_start(self, earlier: "Shape", parameters: np.ndarray) -> np.ndarray:
        """Parameters that come near to those of another shape of this column, and keep to this one's direction."""
        heights, knots = earlier.heights(parameters), len(earlier.knots)
        rises = np.diff(np.interp(self.knots, earlier.knots, heights[:knots])) if knots else np.zeros(0)
        ramps = rises / np.diag(np.diff(self.to_heights[: len(self.knots), : self.ramps], axis=0))
        return np.append(np.maximum(ramps, 0) if self.column.direction else ramps, parameters[earlier.ramps :])

    def leaf(self, parameters: np.ndarray) -> tuple[Leaf, float, float]:
        """The leaf rescaled to [0, 1], with the weight and the offset that undo the rescaling."""
        heights = self.heights(parameters)
        low, span = float(heights.min()), float(np.ptp(heights))
        strengths = ((heights - low) / span if span > 1e-9 else np.zeros(len(heights))).round(12).tolist()
        knots = tuple(self.knots.tolist()) if self.column.is_numeric else ()
        levels = {stored: strengths[slot] for stored, slot in self.slots.items()}
        missing = None if self.gap_slot is None else strengths[self.gap_slot]
        leaf = Leaf(strengths[self.usual_slot], knots, tuple(strengths[: len(knots)]), levels, missing)
        return leaf, span if span > 1e-9 else 0.0, low


def knots_for(quantities: np.ndarray, minority_rows: int) -> np.ndarray:
    """Quantiles of the distinct values, each weighted by the root of its count, so that a spike keeps its detail."""
    if not len(quantities):
        return np.zeros(1)
    distinct, counts = np.unique(quantities, return_counts=True)
    wanted = int(np.clip(np.cbrt(minority_rows) / 2, _FEWEST_KNOTS, _MOST_KNOTS))
    if len(distinct) <= wanted:
        return distinct
    mass = np.cumsum(np.sqrt(counts))
    return np.unique(distinct[np.searchsorted(mass, np.linspace(mass[0], mass[-1], wanted) * (1 - 1e-12))])


def _category_slots(column: Column, cells: Any) -> tuple[np.ndarray, dict[str, int]]:
    ranked = [value for value in column.values if value not in column.codes] if column.kind == "ordered" else []
    slots = {value: rank for rank, value in enumerate(ranked)}
    counts = cells.value_counts().sort_values(ascending=False, kind="stable")
    others = [category for category, rows in counts.items() if rows and category not in slots]
    common = [c for c in others[:_MOST_CATEGORIES] if counts[c] >= _FEWEST_CATEGORY_ROWS or c in column.codes]
    slots |= {category: len(ranked) + at for at, category in enumerate(common)}
    rare_slot = len(slots)
    return np.arange(len(ranked), dtype=float), dict.fromkeys(others, rare_slot) | slots


def shape_of(
    column: Column, cells: Any, minority_rows: int, jumps: Sequence[tuple[float, float]] = (), turn: int | None = None
) -> Shape:
    """Each of the `jumps` is two neighbouring values between which the height may leap. From the knot at `turn` on,
    it runs against the column's direction."""
    if column.is_numeric:
        knots = np.union1d(knots_for(cells[column.quantities(cells)], minority_rows), np.ravel(jumps))
        seen = [code for number, code in column.code_numbers.items() if (cells == number).any()]
        slots = {code: len(knots) + at for at, code in enumerate(seen)}
    else:
        knots, slots = _category_slots(column, cells)
    count = max(len(knots), max(slots.values(), default=-1) + 1)
    gap_slot = count if pd.isna(cells).any() else None
    count += gap_slot is not None

    lower, part = Shape(column, knots, slots, gap_slot, 0, np.zeros((0, 0))).locate(cells)
    mass = (np.bincount(lower, 1 - part, count + 1) + np.bincount(lower + 1, part, count + 1))[:count] / len(cells)
    ramps = max(len(knots) - 1, 0)
    on_knots = np.cumsum(mass[: len(knots)])
    usual = int(np.searchsorted(on_knots, on_knots[-1] / 2)) if len(knots) else 0
    to_heights = np.zeros((count, ramps + count - len(knots)))
    to_heights[: len(knots), :ramps] = np.tri(len(knots), ramps, -1) * (-1 if column.direction == "safer" else 1)
    to_heights[:, np.searchsorted(knots, [low for low, _ in jumps])] *= _SIZE_OF_A_JUMP
    to_heights[:, ramps if turn is None else turn : ramps] *= -1
    # A code starts from the median value, so that the penalty draws a rare one toward the ordinary.
    to_heights[len(knots) :, :ramps] = to_heights[usual, :ramps]
    to_heights[len(knots) :, ramps:] = np.eye(count - len(knots))
    return Shape(column, knots, slots, gap_slot, usual, to_heights - mass @ to_heights)
