"""What LightGBM and XGBoost have in common: trees, lists of categories, and a number of boosting rounds."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..base.errors import InputError, quoted
from ..base.spelling import value_key
from ..columns.cells import Cells
from ..origin import SAME_SHARE
from .leaves import Tree
from .predictor import Category, Iterations, ModelInput, Predictor, Settings, stored_text
from .tree_shares import TreeShares

_FEW_ROWS, _LITTLE_WORK = 128, 100_000
"""Work is rows times leaves. Below either, the library is done before the tables would be."""
_WORK_OF_A_TURN, _LEAST_WORK_OF_A_ROW = 10**9, 1_000
"""What the tables do in two or three seconds."""
_ROWS_CHECKED = 8


class Booster(Predictor):
    """Contributions come from the library for a few rows, and from `TreeShares` for many."""

    _tree_shares: TreeShares | None = None

    def library_contributions(self, cells: Sequence[Any]) -> np.ndarray:
        raise NotImplementedError

    def trees(self) -> list[Tree]:
        """The trees in use."""
        raise NotImplementedError

    def leaf_count(self) -> int:
        """How many leaves the file holds. A linear model has none."""
        raise NotImplementedError

    def as_compared(self, cells: Sequence[Any]) -> np.ndarray:
        """The rows as the library has them when it tests a split."""
        raise NotImplementedError

    def configured(self, inputs: Sequence[ModelInput], settings: Settings = Predictor.settings) -> Self:
        booster = super().configured(inputs, settings)
        booster._tree_shares = None  # Other settings may mean other trees.
        return booster

    def most_rows_shared(self) -> int:
        rows = max(_WORK_OF_A_TURN // max(self.leaf_count(), _LEAST_WORK_OF_A_ROW), super().most_rows_shared())
        return round(rows, 1 - len(str(rows)))

    def uses_tables(self, rows: int) -> bool:
        return rows >= _FEW_ROWS and rows * self.leaf_count() >= _LITTLE_WORK

    def contributions(self, cells: Sequence[Any]) -> np.ndarray:
        """A few rows are checked against the library, which takes over if it reads the trees in another way."""
        if not self.uses_tables(rows := len(cells[0])):
            return self.library_contributions(cells)
        self._tree_shares = self._tree_shares or TreeShares(self.trees())
        shares, checked = self._tree_shares.of(self.as_compared(cells)), slice(0, rows, rows // _ROWS_CHECKED)
        expected = self.library_contributions([column[checked] for column in cells])
        return shares if np.abs(shares[checked] - expected).max() <= SAME_SHARE else self.library_contributions(cells)


def value_counts(cells: Cells) -> dict[str, int]:
    return dict(zip(cells.texts[~cells.is_blank], cells.counts[~cells.is_blank].tolist(), strict=True))


def share_unknown(cells: Cells, categories: Sequence[Category]) -> float:
    """The share of a column's filled cells that are none of these categories."""
    keys, counts = {value_key(stored_text(category)) for category in categories}, value_counts(cells)
    return sum(rows for text, rows in counts.items() if value_key(text) not in keys) / max(sum(counts.values()), 1)


def booster_input(cells: Cells, categories: Sequence[Category] = ()) -> ModelInput:
    if categories and share_unknown(cells, categories) > 0.5:
        known = ", ".join(map(quoted, categories[:5]))
        raise InputError(
            f"{cells.table.name}, column {cells.name}: most values are not among the model's categories, "
            f"such as {known}."
        )
    texts = cells.texts[~cells.is_blank]
    is_flag = 0 < len(texts) <= 6 and set(texts.str.lower()) <= {"true", "false"}
    return ModelInput(cells.name, "text" if categories or is_flag else "number", tuple(categories))


def check_iterations(iterations: Iterations | None, rounds: int) -> None:
    if isinstance(iterations, int) and iterations > rounds:
        raise InputError(f"--iterations is {iterations:,}, and the model has only {rounds:,}.")
