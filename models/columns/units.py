"""Converting between the units that people speak in and the unit of a column."""

import re

from ..base.currencies import CURRENCY, SYMBOL
from ..tables.numbers import unit_key

_IN_MONTHS = {"day": 12 / 365, "week": 12 / 52, "fortnight": 12 / 26, "month": 1.0, "year": 12.0, "decade": 120.0}
_PERIODS = _IN_MONTHS | {"quarter": 3.0}
"""A quarter is a period only in a rate. Elsewhere it is a fraction, or a part of the calendar."""
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "000": 1e3, "m": 1e6, "million": 1e6}


def is_time(unit: str) -> bool:
    return unit_key(unit) in _IN_MONTHS


def is_a_multiple(unit: str) -> bool:
    """As in `7.8 k` or `$2 million`."""
    return unit_key(CURRENCY.sub("", unit)) in (*_MULTIPLES, "mn", "mio", "bn", "billion", "tsd", "lakh", "crore")


def conversion(spoken: str, stored: str) -> float | None:
    """How many of the column's unit make one of the spoken unit; None unless both measure time."""
    months = _PERIODS.get(unit_key(spoken)), _PERIODS.get(unit_key(stored))
    return months[0] / months[1] if months[0] and months[1] else None


def scaled_unit(unit: str) -> tuple[str, float]:
    """`$1000` gives `$` and 1000; a unit that is no multiple of a currency gives itself and 1."""
    match = re.fullmatch(rf"({SYMBOL}) ?(10+|1(?:,000)+|k|m|000|thousand|million)s?", unit.strip(), re.IGNORECASE)
    if match is None:
        return unit, 1.0
    return match[1], _MULTIPLES.get(match[2].lower()) or float(match[2].replace(",", ""))
