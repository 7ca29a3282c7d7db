"""Rows at the foot of a table that sum it up, whatever they are labelled."""

import re
from typing import get_args

import numpy as np
import pandas as pd

from .numbers import Decimal

_LABEL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_MOST_SUMMARIES, _FEWEST_ADDED, _GLANCED_AT = 3, 4, 40
_ROUNDING, _IN_A_LATER_CHUNK = 0.002, 0.3


def _numbers(frame: pd.DataFrame, decimal: Decimal) -> np.ndarray:
    cells = pd.Series(frame.to_numpy(object).ravel(), dtype=str)
    digits = cells.str.replace(r"[^\d.-]" if decimal == "point" else r"[^\d,-]", "", regex=True).str.replace(",", ".")
    return np.asarray(pd.to_numeric(digits, errors="coerce"), float).reshape(frame.shape)


def _is_a_sum(frame: pd.DataFrame, body: int, row: int, above: int, decimal: Decimal) -> bool:
    """Whether this row holds the sum of a column of the first `body` rows. Of the rows `above` those, only the number
    is known."""
    glance = _numbers(frame.iloc[[*range(max(body - _GLANCED_AT, 0), body), row]], decimal)
    towering = frame.columns[(glance[-1] >= 0.99 * (near := np.nansum(glance[:-1], axis=0))) & (near > 0)].tolist()
    if not towering:
        return False
    added, own = _numbers(frame[towering].iloc[:body], decimal), _numbers(frame[towering].iloc[[row]], decimal)[0]
    sums = np.nansum(added, axis=0) * (1 + above / body)
    fits = np.abs(own - sums) <= np.abs(sums) * (_IN_A_LATER_CHUNK if above else _ROUNDING)
    fits &= (np.nan_to_num(added) != 0).sum(axis=0) >= _FEWEST_ADDED
    # One column of a short table can add up by chance, but not in a row that leaves cells empty which others fill.
    is_empty = frame.iloc[[*range(min(body, _GLANCED_AT)), row]].astype(str).fillna("").eq("")
    return fits.sum() >= 2 - bool(body >= _GLANCED_AT or (is_empty.iloc[-1] & ~is_empty.iloc[:-1].any()).any())


def summary_rows(frame: pd.DataFrame, above: int) -> int:
    """How many of the last rows are known by their labels, or hold sums under either decimal mark."""
    labels = frame.iloc[:, 0]

    def is_labelled(row: int) -> bool:
        return bool(_LABEL.fullmatch(str(labels.iloc[row]).strip())) and (labels == labels.iloc[row]).sum() == 1

    def is_a_summary(row: int, body: int) -> bool:
        return is_labelled(row) or any(_is_a_sum(frame, body, row, above, mark) for mark in get_args(Decimal))

    for body in range(max(len(frame) - _MOST_SUMMARIES, 2), len(frame)):
        if all(is_a_summary(row, body) for row in range(body, len(frame))):
            return len(frame) - body
    return 0
