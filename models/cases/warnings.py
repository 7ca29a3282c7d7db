"""Warnings about the values in a table of cases that training never met."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..base.errors import Notify, quoted
from ..base.spelling import number_text
from ..protocol import RiskModel
from ..tables.reader import Table


class TableWarnings:
    """Counts values that training never met, to warn once for each column and kind."""

    def __init__(self, model: RiskModel) -> None:
        self._model = model
        self._found: dict[tuple[str, str], tuple[str, int]] = {}

    def look_at(self, table: Table, cells: Mapping[str, Any]) -> None:
        for name in filter(cells.__contains__, [*self._model.inputs, self._model.target.name]):
            for consequence, rows in self._masks(name, cells[name]).items():
                if rows.any():
                    row = int(rows.argmax())
                    value = table.frame[name].iloc[row]
                    text = number_text(value) if isinstance(value, float) else str(value).strip()
                    first, count = self._found.get((name, consequence), (f"{table.at(row, name)}: {quoted(text)}", 0))
                    self._found[name, consequence] = first, count + int(rows.sum())

    def _masks(self, name: str, cells: Any) -> dict[str, np.ndarray]:
        column, profile = self._model.column[name], self._model.profiles[name]
        if column is self._model.target:
            is_new = (cells.codes >= 0) & ~cells.isin(list(profile.counts))
            return {"is no outcome that training had, and is taken as not recorded": is_new}
        is_far, is_ranked = np.zeros((2, len(cells)), bool)
        if column.is_numeric:
            if (is_far := profile.is_far_outside(cells)).any():
                is_far &= column.quantities(cells)
            is_new = np.isin(cells, [n for n, code in column.code_numbers.items() if code not in profile.counts])
        else:
            is_new = (cells.codes >= 0) & ~cells.isin(list(profile.counts))
            is_ranked = is_new & cells.isin(list(self._model.category_order(name)))
        is_gap = np.zeros(len(cells), bool) if profile.missing else pd.isna(cells)
        span = f"{column.stored(profile.low)} to {column.stored(profile.high)}" if column.is_numeric else ""
        if self._model.origin:
            return {
                f"is far outside the range of the sample, {span}": is_far,
                "is not in the sample that the model was wrapped with": is_new,
                "is a gap, which the sample never had here": is_gap,
            }
        return {
            f"is far outside the training range, {span}, and is scored as the nearer end of it": is_far,
            "was not seen in training, and is scored by its place in the dictionary's order": is_ranked,
            "was not seen in training, and is scored as a typical value": is_new & ~is_ranked,
            "is a gap, which training never had here, and is scored as a typical value": is_gap,
        }

    def report(self, notify: Notify) -> None:
        for (_, consequence), (first, count) in self._found.items():
            notify(f"{first} {consequence}" + (f" ({count:,} rows are so)." if count > 1 else "."))
