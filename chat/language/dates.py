"""Dates with the month spelt out, as in "June 2024" and "3 June 2024"."""

import calendar
from collections.abc import Callable
from dataclasses import replace
from datetime import date

from .tokens import Token

MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {word: number for number, name in enumerate(MONTH_NAMES, 1) for word in (name, name[:3])}
EPOCH = date(1970, 1, 1)
"""As a number, a date is the days since this one."""


def is_year(token: Token) -> bool:
    return token.text.isdecimal() and not token.unit and 1800 < (token.number or 0) < 2200


def period(year: int, month: int | None = None, day: int | None = None) -> Token:
    """A year, a month or a day as a token. Its number is its first day, counted from 1970, and its width its days."""
    days = 1 if day else calendar.monthrange(year, month)[1] if month else 365 + calendar.isleap(year)
    first = date(year, month or 1, day or 1)
    return Token(str(first), str(first), number=float((first - EPOCH).days), unit="date", width=days)


def with_dates(tokens: list[Token], is_a_name: Callable[[str], bool]) -> list[Token]:
    """Join the tokens of each date into one. A month that is a word in a column's name stays a word."""
    result: list[Token] = []
    for token in tokens:
        places = [at for at in range(len(result) - 1, max(len(result) - 5, -1), -1) if is_year(token)]
        places = [at for at in places if result[at].text not in (",", "of")]
        month_at = next((at for at in places[:2] if result[at].text in _MONTHS), None)
        if month_at is None or is_a_name(result[month_at].text):
            result.append(token)
            continue
        year, month = int(token.number or 0), _MONTHS[result[month_at].text]
        days = range(1, calendar.monthrange(year, month)[1] + 1)
        day_at = next((at for at in places[:2] if result[at].number in days and not result[at].unit), None)
        if day_at is not None:
            first, whole = min(day_at, month_at), period(year, month, int(result[day_at].number or 1))
            result[first:] = [replace(whole, start=result[first].start, end=token.end)]
        elif month_at == places[0]:
            result[month_at:] = [replace(period(year, month), start=result[month_at].start, end=token.end)]
        else:
            result.append(token)
    return result
