"""Dates in cells, as days from 1970."""

import re
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from ..base.errors import InputError, quoted

DateOrder = Literal["dmy", "mdy"]

ISO = r"\d{4}-\d\d-\d\d"
_CLOCK = r"(?:[T ]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AaPp][Mm]|Z|[-+]\d\d:?\d\d)?)$"
_LOOKS_LIKE_DATE = r"(?:\d{1,4}|[A-Za-z]{3,9})(?:-(?:\d{1,4}|[A-Za-z]{3,9})){1,2}"
_CLEAR_FORMATS = [
    *("%Y-%m-%d", "%Y-%m", "%m-%Y"),
    *(form.replace("%b", month) for month in ("%b", "%B") for form in ("%b-%Y", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d")),
    *("%d-%b-%y", "%b-%y"),
]
OF_A_BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geburt", re.IGNORECASE)
_AHEAD = re.compile(r"due|matur|expir|end|until|next|renew|final|payoff", re.IGNORECASE)
_A_CENTURY, _PLAINLY_AHEAD = 36_525, 3_650
_ORDERED_FORMATS = {"dmy": ["%d-%m-%Y", "%d-%m-%y"], "mdy": ["%m-%d-%Y", "%m-%d-%y"]}


def days(moments: pd.DatetimeIndex | pd.Series) -> np.ndarray:
    """Days since 1970, and NaN for a gap."""
    whole_days = pd.DatetimeIndex(moments).tz_localize(None).to_numpy().astype("datetime64[D]")
    return np.where(np.isnat(whole_days), np.nan, whole_days.astype("int64"))


def _normalised(cells: pd.Index) -> pd.Index:
    texts = cells.str.replace(_CLOCK, "", regex=True).str.replace(r"[-/., ]+", "-", regex=True)
    return texts.where(texts.str.fullmatch(_LOOKS_LIKE_DATE), "")


def _parse(texts: pd.Index, formats: list[str]) -> np.ndarray:
    result = np.full(len(texts), np.nan)
    for form in formats:
        left = np.isnan(result) & (texts != "")
        if left.any():
            result[left] = days(pd.to_datetime(texts[left], format=form, errors="coerce"))
    return result


def parse_dates(cells: pd.Index, order: DateOrder | None) -> np.ndarray:
    """Days since 1970, and NaN where the text is no date. `order` settles dates such as 01/02/2024."""
    return _parse(_normalised(cells), _CLEAR_FORMATS + _ORDERED_FORMATS[order or "dmy"])


def in_their_century(cells: pd.Index, found: np.ndarray, words: str, usual: float | None, where: str) -> np.ndarray:
    """Move back by a century the future dates that have a two-digit year and cannot be meant so.

    `found` holds the cells as parsed. `words` are the column's name and label, which may say that it is a date of
    birth, and `usual` is its median in training. Where neither settles a date far ahead, that is an error.
    """
    today = days(pd.DatetimeIndex([date.today()]))[0]
    if not (is_ahead := found > today).any():
        return found
    is_ahead &= ~_normalised(cells).str.contains(r"\d{4}")
    earlier = days(pd.to_datetime(np.where(is_ahead, found, np.nan), unit="D") - pd.DateOffset(years=100))
    if OF_A_BIRTH.search(words):
        return np.where(is_ahead, earlier, found)
    if usual is not None:
        return np.where(is_ahead & (found - usual > _A_CENTURY / 2), earlier, found)
    if (is_open := is_ahead & (found > today + _PLAINLY_AHEAD)).any() and not _AHEAD.search(words):
        raise InputError(
            f"{where}: {quoted(cells[is_open.argmax()])} may be of this century or the last. Write the year in full."
        )
    return found


def order_shown_by(cells: pd.Index) -> DateOrder | None:
    """The order of day and month, if some cell can be read in only one way."""
    texts = _normalised(cells)
    day_first, month_first = (np.isfinite(_parse(texts, forms)).sum() for forms in _ORDERED_FORMATS.values())
    return None if day_first == month_first else "dmy" if day_first > month_first else "mdy"


def refuse_if_order_matters(cells: pd.Index, where: str) -> None:
    day_first, month_first = parse_dates(cells, "dmy"), parse_dates(cells, "mdy")
    differs = (day_first != month_first) & np.isfinite(day_first)
    if differs.any():
        raise InputError(
            f"{where}: {quoted(cells[differs.argmax()])} may have the day or the month first, "
            "and no other date in the file settles it. Pass --dates dmy or --dates mdy."
        )
