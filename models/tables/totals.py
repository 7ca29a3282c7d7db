"""Rows at the foot of a file that sum it up.

A real applicant's value can equal the sum of those above, and a real category can be "average". So neither arithmetic
nor a label drops a row alone.
"""

import re
from typing import get_args

import numpy as np
import pandas as pd

from ..base.errors import InputError
from .numbers import Decimal, parse_numbers

_LABEL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|average|mean)\b", re.IGNORECASE)
_MOST_SUMMARIES, _FEWEST_ADDED, _SUMS_BEYOND_CHANCE, _ROWS_COMPARED = 3, 4, 3, 40
_ROUNDING, _ESTIMATE = 0.002, 0.3
"""How closely a sum must match: where all rows are at hand, and where earlier chunks' are estimated."""


def _texts(cells: pd.Series) -> pd.Index:
    return pd.Index(cells.astype(str).fillna("").str.strip()).str.replace(r"^[-–—]+$", "", regex=True)


def _matches(body: pd.DataFrame, row: pd.Index, rows_before: int, decimal: Decimal) -> tuple[int, int, int]:
    """How many of the row's non-zero numbers are their column's sum, how many its mean, and how many are neither."""
    numbers, sums, means, others = np.nan_to_num(parse_numbers(row, decimal).values), 0, 0, 0
    for position in np.flatnonzero(numbers):
        above = parse_numbers(_texts(body.iloc[:, position]), decimal).values
        above, number = above[~np.isnan(above)], numbers[position]
        total, tolerance = above.sum() * (1 + rows_before / len(body)), _ESTIMATE if rows_before else _ROUNDING
        if np.count_nonzero(above) >= _FEWEST_ADDED and abs(number - total) <= tolerance * abs(total):
            sums += 1
        elif len(above) and abs(number - above.mean()) <= tolerance * abs(number):
            means += 1
        else:
            others += 1
    return sums, means, others


def _is_a_summary(body: pd.DataFrame, cells: pd.Series, rows_before: int, name: str) -> bool:
    row, above = _texts(cells), [_texts(column) for _, column in body.tail(_ROWS_COMPARED).items()]
    is_number = np.any([~np.isnan(parse_numbers(row, mark).values) for mark in get_args(Decimal)], axis=0)
    words = [at for at, text in enumerate(row) if text and not is_number[at]]
    always_filled = [at for at, texts in enumerate(above) if (texts != "").all()]
    left_empty = [at for at in always_filled if not row[at]]
    caption = row[words[0]] if words and row[words[0]] not in above[words[0]] else ""
    is_labelled = bool(_LABEL.match(caption))
    is_wordy = not re.search(r"\d", caption)
    # Words stand where every other row has an id or a number.
    is_misplaced = bool(caption) and is_wordy and bool(above[words[0]].str.contains(r"\d").all())
    if is_labelled and (is_misplaced or (len(words) == 1 and 2 * len(left_empty) >= len(always_filled))):
        return True
    if words and not is_labelled and (len(words) > 1 or not caption or not is_wordy):
        return False  # It has an id or categories, as a record does.
    if not (is_labelled or is_misplaced or left_empty) and rows_before:
        return False
    sums, means, others = max(_matches(body, row, rows_before, mark) for mark in get_args(Decimal))
    if is_labelled:
        return sums + means > others
    if is_misplaced or left_empty:
        return sums > others
    if sums >= _SUMS_BEYOND_CHANCE and not others:
        raise InputError(
            f"{name}, row {cells.name}: its numbers are the sums of those above, and nothing else marks it as totals. "
            "If it holds totals, delete it; if it is a case, move it up."
        )
    return False


def summary_rows(frame: pd.DataFrame, rows_before: int, name: str) -> int:
    """How many of the last rows are totals or averages. `frame` is the file's last chunk, after `rows_before` rows."""
    for end in range(max(len(frame) - _MOST_SUMMARIES, 1), len(frame)):
        rows = (frame.iloc[row] for row in reversed(range(end, len(frame))))
        if all(_is_a_summary(frame.iloc[:end], cells, rows_before, name) for cells in rows):
            return len(frame) - end
    return 0
