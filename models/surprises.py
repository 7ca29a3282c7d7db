"""Warnings about the values in a table of cases that training never met."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .cam import CAM
from .errors import Notify, quoted
from .spelling import number_text
from .tables.reader import Table


class Surprises:
    """Counts values that training never met, to warn once for each column and kind."""

    def __init__(self, model: CAM) -> None:
        self._model = model
        self._found: dict[tuple[str, str], tuple[str, int]] = {}

    def look_at(self, table: Table, cells: Mapping[str, Any]) -> None:
        for name in filter(cells.__contains__, [*self._model.leaves, self._model.target.name]):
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
        masks = {}
        if column.is_numeric:
            low, high = column.stored(profile.low), column.stored(profile.high)
            beyond = f"is far outside the training range, {low} to {high}, and is scored as the nearer end of it"
            masks[beyond] = profile.is_far_outside(cells)
            if masks[beyond].any():
                masks[beyond] &= column.quantities(cells)
            new = np.isin(cells, [n for n, code in column.code_numbers.items() if code not in profile.counts])
        else:
            new = (cells.codes >= 0) & ~cells.isin(list(profile.counts))
            ranked = new & cells.isin(list(self._model.leaves[name].levels))
            masks["was not seen in training, and is scored by its place in the dictionary's order"] = ranked
            new &= ~ranked
        masks["was not seen in training, and is scored as a typical value"] = new
        if not profile.missing:
            masks["is a gap, which training never had here, and is scored as a typical value"] = pd.isna(cells)
        return masks

    def report(self, notify: Notify) -> None:
        for (_, consequence), (first, count) in self._found.items():
            notify(f"{first} {consequence}" + (f" ({count:,} rows are so)." if count > 1 else "."))
