"""From a spoken number or word to a column's value."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from ...models.base.currencies import CURRENCY
from ...models.base.spelling import TRUTHS, code_number, number_text, value_key
from ...models.columns.column import Column, Profile, Value
from ...models.columns.units import conversion, is_time, scaled_unit
from ...models.columns.words import name_words, readable_values
from ...models.protocol import Model
from ...models.tables.numbers import unit_key
from . import cues
from .dates import is_year, period
from .numbers import tokenise
from .tokens import Token

_LARGEST_SHARE = 10
"""A column that stays below this holds shares, and not percentages."""
_MOST_BANDS = 50
_TERMS = {"term", "duration", "tenor"}
_BEFORE_A_PERIOD = re.compile(r"\d+|per|a|each|last|past|this|the|six|twelve|two|three|five")


class Values:
    """What each column of a model can hold."""

    def __init__(self, model: Model) -> None:
        self.model, self.columns = model, model.column
        self.target = model.outcome if model.scoring else None

    def categories(self, name: str) -> list[str]:
        counts = self.model.profiles[name].counts if name in self.model.profiles else {}
        return list(dict.fromkeys([*self.columns[name].values, *counts])) if not self.columns[name].is_numeric else []

    def span(self, name: str) -> tuple[float, float]:
        """The lowest and highest number."""
        percentiles = self.model.profiles[name].percentiles if name in self.model.profiles else ()
        return (percentiles[0], percentiles[-1]) if percentiles else (-math.inf, math.inf)

    @cached_property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.is_numeric and name not in self.flags]

    @cached_property
    def flags(self) -> dict[str, dict[bool, Value]]:
        """For each yes-or-no column, its value for each truth."""
        each = {name: self.model.profiles.get(name, Profile()).truths(c) for name, c in self.columns.items()}
        return {name: truths for name, truths in each.items() if truths}

    @cached_property
    def units(self) -> dict[str, str]:
        """For each numeric column: `$`, `%`, a unit of time, `date`, another unit, or none."""
        return {name: self._unit(self.columns[name]) for name in self.numeric}

    def _unit(self, column: Column) -> str:
        if column.holds == "date":
            return "date"
        if column.unit:
            return (
                "$" if CURRENCY.search(column.unit) else unit_key(column.unit) if is_time(column.unit) else column.unit
            )
        words = _words_of(column.name, column.label)
        if {"percent", "pct", "percentage"} & set(words) and self.span(column.name)[1] > _LARGEST_SHARE:
            return "%"
        described = [*words, *_words_of(column.description)]
        # In "inquiries in the last 6 months" and "visits per year", the time is no unit.
        times = (w for before, w in pairwise(["", *described]) if is_time(w) and not _BEFORE_A_PERIOD.fullmatch(before))
        guess = "year" if "age" in words else "month" if _TERMS & set(words) and self.span(column.name)[1] > 30 else ""
        return unit_key(next(times, guess))

    @cached_property
    def ages(self) -> set[str]:
        """The columns that "people over 60" is about."""
        named = (name for name in self.numeric if "age" in _words_of(name, self.columns[name].label))
        return {name for name in named if self.units[name] == "year" and 35 < self.span(name)[1] < 150}

    def fits_unit(self, name: str, token: Token) -> bool | None:
        """None where the number or the column has no unit to tell by."""
        unit = self.units.get(name, "")
        if not token.unit or not unit or token.unit == "%":
            return True if token.unit == unit == "%" else None
        return token.unit == unit or (is_time(token.unit) and (is_time(unit) or unit == "date"))

    def quantity(self, name: str, token: Token, is_difference: bool = False) -> float:
        """The token's number in the column's unit."""
        number, unit, (low, high) = token.number or 0.0, self.units.get(name, ""), self.span(name)
        if token.other_number is not None and not low <= number <= high and low <= token.other_number <= high:
            number = token.other_number
        if token.per:
            number *= conversion(self._period(name), token.per) or 1
        multiple = scaled_unit(self.columns[name].unit)[1]
        if is_time(unit) and token.text.endswith(" m"):
            number *= (conversion("month", unit) or 1) / 1e6
        elif multiple != 1 and (token.is_multiplied or abs(number) > 3 * high):
            number /= multiple
        elif token.unit == "%" and unit != "%" and high <= _LARGEST_SHARE:
            number /= 100
        elif unit == "date" and not is_difference and is_year(token):
            number = period(int(number)).number or 0.0
        else:
            number *= conversion(token.unit, "days" if unit == "date" else unit) or 1
        return float(f"{number:.12g}")

    def difference(self, name: str, token: Token, sign: int) -> tuple[str, float]:
        """A change up or down by this much, as an operation and its value. A minus sign always means down."""
        sign = -1 if (token.number or 0) < 0 else sign
        if token.unit == "%" and self.units.get(name) != "%":
            return "scale", round(1 + sign * abs(token.number or 0) / 100, 12)
        return "add", sign * abs(self.quantity(name, token, True) if name in self.units else token.number or 0.0)

    def _period(self, name: str) -> str:
        """The unit of time of a column that is a rate, such as a yearly income."""
        column = self.columns[name]
        words = _words_of(name, column.label, column.description.replace(" a ", " per "))
        return next(iter(cues.meanings_in(words, "rates")), "")

    def width_of(self, name: str, token: Token) -> int:
        """A year or a month, said of a date, is all of its days."""
        return (
            period(int(token.number or 0)).width if self.units.get(name) == "date" and is_year(token) else token.width
        )

    def is_far(self, name: str, value: Value) -> bool:
        """Whether a quantity lies so far outside the column's range that it is more likely a slip."""
        if name not in self.units or not self.columns[name].is_quantity(value):
            return False
        low, high = self.span(name)
        is_tiny = self.units[name] != "date" and (value < 0 <= low or 0 < value < low / 10)
        return is_tiny or not low - (high - low) <= value <= high + (high - low)

    def share_near(self, name: str, quantity: float) -> float:
        """The share of a column's values that are within a factor of 1.5 of this quantity."""
        points = self.model.profiles[name].percentiles if name in self.model.profiles else ()
        return sum(abs(quantity) / 1.5 <= abs(point) <= abs(quantity) * 1.5 for point in points) / max(len(points), 1)

    def could_hold(self, name: str, number: Token) -> bool:
        """Whether the number is a plausible value of the column, or falls into one of its categories."""
        if name in self.units:
            return not self.is_far(name, self.quantity(name, number))
        return name in self.columns and self.category_for(name, number) is not None

    @cached_property
    def bands(self) -> dict[str, dict[str, list[Token]]]:
        """For each column, the words of its categories that hold a number."""
        worded = {
            name: {c: tokenise(column.values.get(c, c)) for c in self.categories(name)[:_MOST_BANDS]}
            for name, column in self.columns.items()
        }
        return {name: {c: words for c, words in bands.items() if _numbers(words)} for name, bands in worded.items()}

    def category_for(self, name: str, token: Token) -> str | None:
        """The category that is this number, or whose range holds it, such as `3+` for 4."""
        categories, number = self.categories(name), token.number or 0.0
        if number_text(number) in categories and not token.unit:
            return number_text(number)
        if name in self.flags and number in (0, 1):
            return str(self.flags[name][bool(number)])
        return next((category for category, words in self.bands[name].items() if holds(words, token)), None)

    def bands_from(self, name: str, category: str, is_upward: bool) -> list[str]:
        """This category and, if it is a range of numbers, those beyond it."""
        sizes = {band: sum(_numbers(words)) / len(_numbers(words)) for band, words in self.bands[name].items()}
        if category not in sizes:
            return [category]
        return [c for c, size in sizes.items() if size == sizes[category] or (size > sizes[category]) == is_upward]

    def named(self, name: str, text: str) -> Value:
        """The value that a typed word or phrase stands for exactly. Raises KeyError if there is none."""
        column, key = self.columns[name], value_key(text)
        if not column.is_numeric and text in self.categories(name):
            return text
        if not column.is_numeric:
            spoken = {value_key(shown): stored for stored, shown in readable_values(self.categories(name)).items()}
            spellings = spoken | column.spellings(self.categories(name))
            return None if key == "missing" and key not in spellings else spellings[key]
        codes = {
            value_key(word): code
            for code, meaning in (column.values | column.codes).items()
            for word in (code, meaning)
        }
        if key in codes:
            return code_number(codes[key])
        return self.flags[name][TRUTHS[key]] if key != "missing" or self.model.causal else None


def _words_of(*names: str) -> list[str]:
    return [word.lower() for word in name_words(" ".join(names))]


def _numbers(words: Sequence[Token]) -> list[float]:
    return [word.number for word in words if word.number is not None and not word.text.startswith("a ")]


def holds(band: Sequence[Token], token: Token) -> bool:
    """Whether the words of a range, such as "1 to 3 years" or "under 100", cover this number."""
    unit = next((word.unit for word in band if word.unit), "")
    if token.unit and unit and token.unit != unit and not conversion(token.unit, unit):
        return False
    number, bounds = (token.number or 0.0) * (conversion(token.unit, unit) or 1), _numbers(band)
    ops = set(cues.comparisons_in([word.text for word in band]))
    if len(bounds) == 2:
        is_whole = not ops and all(bound % 1 == 0 for bound in bounds)
        return bounds[0] <= number < bounds[1] + is_whole or (number == bounds[1] and "<" not in ops)
    if not bounds:
        return False
    low, high = (bounds[0] if not ops & {"<", "<="} else -math.inf), (bounds[0] if not ops & {">", ">="} else math.inf)
    return low <= number <= high and not (ops & {"<", ">"} and number == bounds[0])
