"""The nodes of an argument tree: a leaf for each feature, and an argument for each concept and for the decision."""

from functools import cached_property
from typing import Any

import numpy as np

from .base.spelling import code_number
from .columns.column import Record, Value

Strengths = dict[str, Any]
"""Each node's strength: a float for one case, or an array for many."""

_ROWS_WORTH_A_TABLE = 1_000
_LARGEST_IN_A_TABLE = 20_000


class Leaf(Record, frozen=True):
    """Maps a feature's value to a strength in [0, 1]."""

    unseen: float
    """For a category, code or gap that training never met: the median strength."""
    knots: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    """A quantity's strength runs straight between the knots, and stays level beyond them."""
    levels: dict[str, float] = {}
    """The strength of each category, or of each code of a numeric column."""
    missing: float | None = None
    """The strength of a gap. None if training met no gap."""

    @cached_property
    def _codes(self) -> dict[float, float]:
        return {code_number(stored): strength for stored, strength in self.levels.items()}

    @property
    def _missing(self) -> float:
        return self.unseen if self.missing is None else self.missing

    def strength(self, value: Value) -> float:
        if value is None:
            return self._missing
        if isinstance(value, str):
            return self.levels.get(value, self.unseen)
        if value in self._codes:
            return self._codes[value]
        return float(np.interp(value, self.knots, self.heights)) if self.knots else self.unseen

    def strengths(self, cells: Any) -> np.ndarray:
        """`cells` is an array of floats, or a pandas Categorical."""
        if hasattr(cells, "categories"):
            by_category = [self.levels.get(category, self.unseen) for category in cells.categories]
            return np.array([*by_category, self._missing])[cells.codes]
        if len(cells) >= _ROWS_WORTH_A_TABLE and self._by_whole_number is not None:
            lowest, table = self._by_whole_number
            with np.errstate(invalid="ignore"):
                whole = cells.astype(np.int32)
            if np.array_equal(whole, cells):
                return table.take(np.subtract(whole, lowest, dtype=np.intp), mode="clip")
        return self._interpolated(cells)

    @cached_property
    def _by_whole_number(self) -> tuple[int, np.ndarray] | None:
        """The lowest whole number, and the strength at each from there on. None if there would be too many.

        A look-up is several times as fast as interpolating. The table's ends stand for all beyond them.
        """
        marks = [*self.knots, *self._codes]
        if not marks or max(map(abs, marks)) > _LARGEST_IN_A_TABLE:
            return None
        lowest = int(min(marks)) - 2
        return lowest, self._interpolated(np.arange(lowest, max(marks) + 2, dtype=float))

    def _interpolated(self, cells: np.ndarray) -> np.ndarray:
        strengths = np.interp(cells, self.knots or (0.0,), self.heights or (self.unseen,))
        strengths[np.isnan(cells)] = self._missing
        for code, strength in self._codes.items():
            np.putmask(strengths, cells == code, strength)
        return strengths


class Evidence(Record, frozen=True):
    """Why a mined concept was kept."""

    similarity: float
    """The mean cosine similarity of its children's descriptions."""
    auc_without: float
    auc_with: float
    tolerance: float
    """How far the validation AUC was allowed to fall."""


class Argument(Record, frozen=True):
    """A concept, or the decision."""

    bias: float
    weights: dict[str, float]
    """The edge from each child."""
    evidence: Evidence | None = None
    """None for the decision, and for a concept that the dictionary gave."""
