"""Split rows into segments by the values of a column."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..models.columns.column import Column, Value

BANDS = 5
FEWEST_TO_JUDGE = 30
"""A group with fewer rows is too small for its rates to be compared with others'."""


@dataclass(frozen=True)
class Segment:
    value: Value
    """A category, a number, or a month such as "2026-01"."""
    rows: np.ndarray
    high: float | None = None
    """For a band of numbers, which starts at `value`."""

    @property
    def size(self) -> int:
        return len(self.rows)

    def stored(self, column: Column) -> Value:
        low = column.stored(self.value)
        return low if self.high is None else f"{low} to {column.stored(self.high)}"


def _in_reading_order(text: str) -> list[Any]:
    """A natural sort key, which orders "< 1 year", "1 year", "2 years", "10 years"."""
    parts = re.split(r"(\d{1,18})", text.casefold().lstrip("<> "))
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], not text.startswith("<"), text]


def _places(column: Column, cells: Any, inside: np.ndarray | None) -> np.ndarray:
    """The index of each row's segment. Special codes come after quantities, and missing values last."""
    if not column.is_numeric:
        listed = {value: at for at, value in enumerate(column.values)}
        order = sorted(cells.categories, key=lambda value: (listed.get(value, len(listed)), _in_reading_order(value)))
        return np.append(pd.Index(order).get_indexer(cells.categories), len(order))[cells.codes]
    is_quantity, places = column.quantities(cells), np.zeros(len(cells), int)
    numbers = cells[is_quantity]
    if inside is not None:
        places[is_quantity] = np.where(inside[is_quantity], 1, 2 * (numbers >= cells[inside].min(initial=np.inf)))
    elif column.holds == "date":
        places[is_quantity] = pd.factorize(_months(numbers).view(np.int64), sort=True)[0]
    elif len(np.unique(numbers[:1000])) <= BANDS and len(distinct := np.unique(numbers)) <= BANDS:
        places[is_quantity] = np.searchsorted(distinct, numbers)
    else:
        places[is_quantity] = np.searchsorted(np.quantile(numbers, np.arange(1, BANDS) / BANDS), numbers)
    places[~is_quantity] = places.max() + 1 + pd.factorize(cells[~is_quantity], sort=True, use_na_sentinel=False)[0]
    return places


def _months(days: Any) -> np.ndarray:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]")


def segments(column: Column, cells: Any, rows: np.ndarray, inside: np.ndarray | None = None) -> list[Segment]:
    """Split `rows` by their `cells`: by category, by month, or into bands of numbers of about equal size.

    Given the mask `inside`, numbers are split instead into those below it, inside it and above it.
    """
    found = []
    for _, members in sorted(pd.Series(rows).groupby(_places(column, cells, inside)).indices.items()):
        first = cells[members[0]]
        if pd.isna(first) or not column.is_numeric:
            found.append(Segment(None if pd.isna(first) else first, rows[members]))
        elif column.holds == "date" and inside is None and column.is_quantity(first):
            found.append(Segment(str(_months(first)), rows[members]))
        else:
            low, high = float(cells[members].min()), float(cells[members].max())
            found.append(Segment(low, rows[members], high if high > low else None))
    return found
