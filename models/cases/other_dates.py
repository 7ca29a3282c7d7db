"""Columns of dates that a model does not take. Questions about many cases go by them, for months and years."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..columns.cells import Cells
from ..columns.column import Column
from ..tables.dates import OF_A_BIRTH, parse_dates
from ..tables.reader import Table

Dates = Mapping[str, np.ndarray | str]
"""For each column its days, or why they cannot be read. That stops only the questions that need them."""
_CELLS_LOOKED_AT, _MOSTLY = 20, 0.8


def _holds_dates(cells: pd.Series) -> bool:
    if cells.dtype.kind in "iufM":
        return cells.dtype.kind == "M"
    texts = cells.dropna().head(_CELLS_LOOKED_AT**2).str.strip()
    texts = pd.Index(texts[texts != ""][:_CELLS_LOOKED_AT])
    is_dated = np.isfinite(parse_dates(texts, "dmy")) | np.isfinite(parse_dates(texts, "mdy"))
    return len(texts) > 0 and is_dated.mean() >= _MOSTLY


def other_dates(table: Table, read: Collection[str]) -> Dates:
    """Those of the columns that are not `read`, but for dates of birth."""
    found: dict[str, np.ndarray | str] = {}
    for name, cells in table.frame.items():
        if (name := str(name)) not in read and not OF_A_BIRTH.search(name) and _holds_dates(cells):
            try:
                found[name] = Cells(table, name).numbers(Column(name, holds="date"))
            except InputError as error:
                found[name] = str(error)
    return found


def joined_dates(chunks: Sequence[tuple[Dates, int]]) -> Dates:
    """The dates of one table's chunks, each given with its number of rows."""
    found: dict[str, np.ndarray | str] = {}
    for name in dict.fromkeys(name for dates, _ in chunks for name in dates):
        parts = [dates.get(name, np.full(rows, np.nan)) for dates, rows in chunks]
        found[name] = next((part for part in parts if isinstance(part, str)), "") or np.concatenate(parts)
    return found
