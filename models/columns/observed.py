"""How cases turned out, for each value or range of one column."""

from typing import Any

import numpy as np
import pandas as pd

from .column import Column, Record, Value

_MOST_VALUES, _MOST_CATEGORIES, _RANGES = 5, 30, 4


class Band(Record, frozen=True):
    """How many rows have one value or range of a column, and how many of those turned out badly."""

    rows: int
    risky: int
    value: Value = None
    high: float | None = None
    """For a range of quantities, which starts at `value`."""

    @property
    def end(self) -> Any:
        return self.value if self.high is None else self.high

    @property
    def rate(self) -> float:
        return self.risky / self.rows


def observed(column: Column, cells: Any, is_risky: np.ndarray) -> tuple[Band, ...]:
    def band(rows: Any, value: Value, high: float | None = None) -> Band:
        return Band(int(rows.sum()), int(is_risky[rows].sum()), value, None if high == value else high)

    if column.is_numeric:
        is_quantity = column.quantities(cells)
        edges = np.unique(cells[is_quantity])
        if len(edges) > _MOST_VALUES:
            edges = np.unique(np.quantile(cells[is_quantity], np.arange(1, _RANGES + 1) / _RANGES, method="lower"))
        places = np.searchsorted(edges, cells)
        ranges = (is_quantity & (places == at) for at in range(len(edges)))
        bands = [band(rows, float(cells[rows].min()), float(cells[rows].max())) for rows in ranges]
        bands += [band(cells == code, code) for code in column.code_numbers]
    else:
        commonest = cells.value_counts().sort_values(ascending=False, kind="stable").index[:_MOST_CATEGORIES]
        in_order = dict.fromkeys([*filter(commonest.__contains__, column.values), *commonest])
        bands = [band(np.asarray(cells == category), category) for category in in_order]
    return tuple(found for found in (*bands, band(pd.isna(cells), None)) if found.rows)


def band_of(column: Column, bands: tuple[Band, ...], value: Value) -> Band | None:
    if not column.is_quantity(value):
        return next((band for band in bands if band.value == value), None)
    return next((b for b in bands if column.is_quantity(b.value) and b.value <= value <= b.end), None)
