"""The population stability index (PSI): how far some cases lie from the rows that a model was made with."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..models.columns.column import Column, Profile

SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25
"""The usual thresholds on the PSI."""
_EXPECTED_IN_A_BIN = 45
"""Smaller bins are pooled, or a small random sample would look shifted."""
_LEAST_SHARE = 1e-4
"""The share that a bin which was empty in training is taken to have had, so that its logarithm is finite."""


@dataclass(frozen=True)
class Shift:
    """How one column has moved. `missing` is a share of the rows, and `_before` means in the model's training rows."""

    column: str
    psi: float
    missing: float
    missing_before: float
    unseen: float
    """The share in categories and codes that are new."""
    median: float | None = None
    median_before: float | None = None


def _deciles(percentiles: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The upper edges of the bins but the last, and each bin's share. A value that is tied keeps its rows together."""
    marks = np.array(percentiles)
    # Where one value fills the top tenths, the last edge lies below it.
    edges = np.unique(np.minimum(marks[10:100:10], marks[marks < marks[-1]].max(initial=marks[0])))
    last, first = np.searchsorted(marks, edges, "right") - 1, np.searchsorted(marks, edges)
    return edges, np.diff(np.minimum((last + 0.5 * (last > first)) / 100, 1), prepend=0, append=1)


def _pooled(expected: np.ndarray, actual: np.ndarray, least: float) -> list[np.ndarray]:
    """Merge neighbouring bins until each is expected to hold at least the share `least`."""
    bins = [np.zeros(2)]
    for pair in np.column_stack([expected, actual]):
        bins += [np.zeros(2)] * bool(bins[-1][0] >= least)
        bins[-1] += pair
    return [*bins[:-2], bins[-2] + bins[-1]] if len(bins) > 1 and bins[-1][0] < least / 2 else bins


def shift(column: Column, profile: Profile, rows_before: int, cells: Any) -> Shift:
    total, gaps, medians = len(cells), int(pd.isna(cells).sum()), (None, None)
    counted = dict(sorted(profile.counts.items(), key=lambda item: -item[1]))
    least, bins = min(_EXPECTED_IN_A_BIN / total, 0.4), []
    if column.is_numeric:
        numbers, (edges, shares) = cells[column.quantities(cells)], _deciles(profile.percentiles)
        counts = {code: int((cells == number).sum()) for number, code in column.code_numbers.items()}
        ordinary = 1 - (profile.missing + sum(counted.values())) / rows_before
        up_to = [np.count_nonzero(numbers <= edge) for edge in edges]
        bins += _pooled(ordinary * shares, np.diff(up_to, prepend=0, append=len(numbers)) / total, least)
        medians = float(np.median(numbers)) if len(numbers) else None, profile.percentiles[50]
    else:
        counts = cells.value_counts().to_dict()
    expected, actual = np.array(list(counted.values())), np.array([counts.get(value, 0) for value in counted])
    unseen = sum(rows for value, rows in counts.items() if not counted.get(value)) / total
    bins += _pooled(expected / rows_before, actual * (expected > 0) / total, least)
    bins += [np.array([profile.missing / rows_before, gaps / total]), np.array([0, unseen])]
    before, now = np.array(bins).T
    before = np.maximum(before, _LEAST_SHARE)
    now = np.maximum(now, np.minimum(before, 0.5 / total))  # An empty bin counts as half a case.
    psi = float(((now - before) * np.log(now / before)).sum())
    return Shift(column.name, psi, gaps / total, profile.missing / rows_before, unseen, *medians)
