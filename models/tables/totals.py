"""Rows that sum up a file: totals at its foot, and subtotals below its groups.

A real applicant's value can equal the sum of those above, and a real category can be "average". So neither arithmetic
nor a label drops a row alone.
"""

import re
from typing import get_args

import numpy as np
import pandas as pd

from ..base.errors import InputError
from .numbers import Decimal, parse_numbers

LABEL = re.compile(r"(?:grand |sub[- ]?|zwischen)?(?:totals?|sum|summe|gesamt|average|mean)\b", re.IGNORECASE)
_MOST_SUMMARIES, _FEWEST_ADDED, _SUMS_BEYOND_CHANCE, _ROWS_COMPARED = 3, 4, 3, 40
ROUNDING, _ESTIMATE = 0.002, 0.3
"""How closely a sum must match: where all rows are at hand, and where earlier chunks' are estimated."""


def _texts(frame: pd.DataFrame) -> np.ndarray:
    """The cells as text, with a gap or a dash as empty."""
    texts = pd.Series(frame.to_numpy(object).ravel(), dtype=str).fillna("").str.strip()
    return texts.str.replace(r"^[-–—]+$", "", regex=True).to_numpy(object).reshape(frame.shape)


def _numbers(texts: np.ndarray, decimal: Decimal) -> np.ndarray:
    positions, distinct = pd.factorize(texts.ravel())
    return parse_numbers(pd.Index(distinct, dtype=str), decimal).values[positions].reshape(texts.shape)


def _matches(body: pd.DataFrame, row: np.ndarray, rows_before: int, decimal: Decimal) -> tuple[int, int, int]:
    """How many of the row's non-zero numbers are their column's sum, how many its mean, and how many are neither."""
    numbers = np.nan_to_num(_numbers(row, decimal))
    above, numbers = _numbers(_texts(body.loc[:, numbers != 0]), decimal), numbers[numbers != 0]
    totals, tolerance = np.nansum(above, axis=0), _ESTIMATE if rows_before else ROUNDING
    means, totals = totals / np.maximum((~np.isnan(above)).sum(axis=0), 1), totals * (1 + rows_before / len(body))
    is_sum = np.isclose(numbers, totals, tolerance) & (np.count_nonzero(np.nan_to_num(above), axis=0) >= _FEWEST_ADDED)
    is_mean = np.isclose(numbers, means, tolerance) & ~is_sum
    return int(is_sum.sum()), int(is_mean.sum()), int((~is_sum & ~is_mean).sum())


def _has_a_misfit(body: pd.DataFrame, row: np.ndarray, rows_before: int, decimal: Decimal) -> bool:
    """Whether some number is neither a sum nor a mean. For an ordinary row, adding up one column shows that."""
    return any(_matches(body.iloc[:, [at]], row[[at]], rows_before, decimal)[2] for at in range(len(row)))


def _is_a_summary(body: pd.DataFrame, last: pd.DataFrame, rows_before: int, name: str) -> bool:
    [row], above, marks = _texts(last), _texts(body.tail(_ROWS_COMPARED)), get_args(Decimal)
    has_category = any(text[:1].isalpha() and text in above[:, at] for at, text in enumerate(row))
    if has_category and not any(map(LABEL.match, row)):
        return False
    words = np.flatnonzero((row != "") & np.all([np.isnan(_numbers(row, mark)) for mark in marks], axis=0))
    always_filled = (above != "").all(axis=0)
    left_empty = (always_filled & (row == "")).sum()
    caption = row[words[0]] if len(words) and row[words[0]] not in above[:, words[0]] else ""
    is_labelled, is_wordy = bool(LABEL.match(caption)), bool(caption) and not re.search(r"\d", caption)
    # Words stand where every other row has an id or a number.
    is_misplaced = is_wordy and all(re.search(r"\d", text) for text in above[:, words[0]])
    if is_labelled and (is_misplaced or (len(words) == 1 and 2 * left_empty >= always_filled.sum())):
        return True
    if is_labelled:
        sums, means, others = max(_matches(body, row, rows_before, mark) for mark in marks)
        return sums + means > others
    if len(words) > is_wordy:
        return False  # It has an id or categories, as a record does.
    # Adding up a whole chunk is slow, and needless unless some number exceeds the sum of the nearest rows.
    marks = [
        mark
        for mark in marks
        if (np.nan_to_num(_numbers(row, mark)) > 0.9 * np.nansum(_numbers(above, mark), axis=0).clip(0)).any()
    ]
    if not (is_misplaced or left_empty) and all(_has_a_misfit(body, row, rows_before, mark) for mark in marks):
        return False
    sums, _, others = max((_matches(body, row, rows_before, mark) for mark in marks), default=(0, 0, 0))
    if is_misplaced or left_empty:
        return sums > others
    if sums >= _SUMS_BEYOND_CHANCE and not others:
        if caption and len(set(above[:, words[0]])) <= len(above) / 2:
            return True  # Its label stands in a column of categories, and is none of them.
        raise InputError(
            f"{name}, row {last.index[0]}: its numbers are the sums of those above, and nothing else marks it as "
            "totals. If it holds totals, delete it; if it is a case, move it up."
        )
    return False


def summary_rows(frame: pd.DataFrame, rows_before: int, name: str) -> int:
    """How many of the last rows are totals or averages. `frame` is the file's last chunk, after `rows_before` rows."""
    for end in range(max(len(frame) - _MOST_SUMMARIES, 1), len(frame)):
        rows = (frame.iloc[[row]] for row in reversed(range(end, len(frame))))
        if all(_is_a_summary(frame.iloc[:end], row, rows_before, name) for row in rows):
            return len(frame) - end
    return 0
