"""Rows anywhere in a file that sum up the group above them, such as "Subtotal Leeds" or "Leeds Total".

A row is left out only if it has a label and its numbers add up. One with just one of those signs, and that does not
look like a record either, stops the run.
"""

from typing import get_args

import numpy as np
import pandas as pd

from ..base.errors import InputError
from .numbers import Decimal, parse_numbers
from .totals import LABEL, ROUNDING

_LABEL = rf"(?i)(?:^|\s){LABEL.pattern}(?:$|[^-_\d])"
_ROWS_SAMPLED, _MOST_GROUPS, _FEWEST_ADDED = 500, 500, 2


def _filled(frame: pd.DataFrame) -> np.ndarray:
    columns = (cells for _, cells in frame.items())
    return np.column_stack([c.notna() & (c != "") & (c != "-") if c.dtype == "str" else c.notna() for c in columns])


def _numbers(frame: pd.DataFrame, decimal: Decimal) -> np.ndarray:
    factorized = (pd.factorize(cells.astype(str).fillna("")) for _, cells in frame.items())
    return np.column_stack([parse_numbers(pd.Index(texts).str.strip(), decimal).values[at] for at, texts in factorized])


def _signs(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row has a label, and whether it is unlike a record: half empty, or with words for an id."""
    filled = _filled(frame)
    empty_cells = (~filled[:, (is_usual := filled.mean(axis=0) > 0.5)]).sum(axis=1)
    is_labelled, is_odd = np.zeros(len(frame), bool), 2 * empty_cells >= max(is_usual.sum(), 2)
    for at, (_, cells) in enumerate(frame.items()):
        if cells.dtype == "str":
            # A complete record can hold such a word, but not at its start, where the others have an id or a number.
            is_numbered = at == 0 and cells.head(_ROWS_SAMPLED).str.contains(r"\d").mean() > 0.5
            rows = np.flatnonzero((empty_cells > 0) | is_numbered)
            rows = rows[cells.iloc[rows].str.contains(_LABEL).to_numpy(bool)]
            is_labelled[rows] = True
            is_odd[rows] |= is_numbered & ~cells.iloc[rows].str.contains(r"\d").to_numpy(bool)
    return is_labelled, is_odd


def _adding_up(numbers: np.ndarray, is_labelled: np.ndarray, is_odd: np.ndarray) -> np.ndarray:
    """Whether each labelled or odd row sums the records since the start, or since an earlier subtotal."""
    running = np.cumsum(np.stack([np.nan_to_num(numbers), ~np.isnan(numbers)], axis=1), axis=0)
    found, left_out, starts = np.zeros(len(numbers), bool), np.zeros_like(running[0]), [np.zeros_like(running[0])]
    for row in np.flatnonzero(is_labelled | is_odd).tolist():
        if not row or not (given := np.nan_to_num(numbers[row]) != 0).any():
            continue
        above = running[row - 1] - left_out
        sums, counts = (above - np.array([starts[0], *starts[-_MOST_GROUPS:]]))[:, :, given].transpose(1, 0, 2)
        is_sum = np.isclose(numbers[row, given], sums, ROUNDING)
        if not is_labelled[row]:
            found[row] = (is_sum & (counts >= _FEWEST_ADDED)).all(axis=1).any()
        elif found[row - 1] or not is_labelled[row - 1]:  # Else it may just repeat a record with such a word in it.
            is_mean = np.isclose(numbers[row, given], sums / counts.clip(1), ROUNDING, 0.005)
            found[row] = (is_sum.any(axis=1) & (2 * (is_sum | is_mean).sum(axis=1) > given.sum())).any()
        if found[row]:
            left_out = left_out + running[row] - running[row - 1]
            starts.append(above)
    return found


class Subtotals:
    """Finds the subtotals in a file's chunks, in order. A group may start in the chunk before."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._open_group: list[pd.DataFrame] = []
        self._doubts: dict[int, str] = {}

    def rows_in(self, frame: pd.DataFrame) -> list[int]:
        """The row numbers of the chunk's subtotals."""
        before, self._open_group, self._doubts = self._open_group, [frame], {}
        if not np.any(_signs(frame)):
            return []
        is_labelled, is_odd = _signs(rows := pd.concat([*before, frame]))
        used = rows.loc[:, _filled(rows.loc[is_labelled | is_odd]).any(axis=0) | (np.arange(rows.shape[1]) == 0)]
        adds_up = np.any([_adding_up(_numbers(used, mark), is_labelled, is_odd) for mark in get_args(Decimal)], axis=0)
        for is_doubtful, cause in (
            (adds_up & ~is_labelled, "its numbers are the sums of those above, but it has no label such as `Subtotal`"),
            (~adds_up & is_labelled & is_odd, "it is labelled as totals, but it does not sum the rows above"),
        ):
            self._doubts |= dict.fromkeys(rows.index[is_doubtful].tolist(), cause)
        if found := [row for row in rows.index[adds_up & is_labelled].tolist() if row in frame.index]:
            self._open_group = [frame.loc[frame.index > found[-1]]]
        return found

    def check(self, kept: pd.DataFrame) -> None:
        """Stop at a row of the latest chunk that is kept, and that may hold totals."""
        for row in sorted(row for row in self._doubts if row in kept.index):
            raise InputError(
                f"{self._name}, row {row}: {self._doubts[row]}. If it holds totals, delete it; if it is a case, "
                "give it an id and fill in its cells."
            )
