"""Months, quarters and years, spelt 2026-10, 2026-Q4 and 2026. A day counts from 1970, as in a column of dates."""

import re

import numpy as np

MONTH, QUARTER, YEAR = "@month", "@quarter", "@year"
PERIODS = {MONTH: 1, QUARTER: 3, YEAR: 12}
"""Each grain, with its length in months."""
_SPELLINGS = {MONTH: r"(\d{4})-(0?[1-9]|1[0-2])", QUARTER: r"(\d{4})-?[Qq]([1-4])", YEAR: r"(\d{4})"}


def months_of(days: np.ndarray) -> np.ndarray:
    """Each day's month, counted from January 1970."""
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").view(np.int64)


def period_of(grain: str, month: int) -> str:
    """The period that holds a month."""
    year, within = divmod(month, 12)
    return f"{1970 + year:04}" + {MONTH: f"-{within + 1:02}", QUARTER: f"-Q{within // 3 + 1}", YEAR: ""}[grain]


def first_month(grain: str, period: object) -> int | None:
    """None if the text is no period of this grain."""
    found = re.fullmatch(_SPELLINGS[grain], str(period))
    return found and (int(found[1]) - 1970) * 12 + (0 if grain == YEAR else int(found[2]) - 1) * PERIODS[grain]


def days_of(grain: str, period: object) -> tuple[float, float]:
    """The first day of a period, and the first day after it."""
    first = first_month(grain, period)
    assert first is not None
    start, end = np.array([first, first + PERIODS[grain]], "datetime64[M]").astype("datetime64[D]").astype(float)
    return float(start), float(end)


def months_with_cases(days: np.ndarray) -> list[str]:
    return [period_of(MONTH, month) for month in np.unique(months_of(np.unique(days[~np.isnan(days)]))).tolist()]
