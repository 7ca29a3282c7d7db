"""From a spoken number or word to a column's value."""

import math
from collections.abc import Sequence
from functools import cached_property

from ...models.cam import CAM
from ...models.causal.model import CausalModel
from ...models.columns import Value
from ...models.spelling import TRUTHS, code_number, number_text, value_key
from ...models.units import CURRENCY, conversion, is_time, scaled_unit
from ...models.words import name_words
from . import cues
from .periods import is_year, period
from .tokens import Token, stem, tokenise

_COMPARISONS = cues.meanings("comparisons") | cues.meanings("trailing_comparisons")


class Values:
    """What each column of a model can hold."""

    def __init__(self, model: CAM | CausalModel) -> None:
        self.model, self.columns, self.is_cam = model, model.column, isinstance(model, CAM)

    def categories(self, name: str) -> list[str]:
        counts = self.model.profiles[name].counts if isinstance(self.model, CAM) and name in self.model.profiles else {}
        return list(dict.fromkeys([*self.columns[name].values, *counts])) if not self.columns[name].is_numeric else []

    def span(self, name: str) -> tuple[float, float]:
        """The lowest and highest number."""
        if isinstance(self.model, CAM):
            return self.model.profiles[name].low, self.model.profiles[name].high
        points = [float(point) for point in self.model.domain(name).points(2)]
        return min(points), max(points)

    @cached_property
    def numeric(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.is_numeric and name not in self.flags]

    @cached_property
    def flags(self) -> dict[str, dict[bool, Value]]:
        """For each yes-or-no column, its value for each truth."""
        flags: dict[str, dict[bool, Value]] = {}
        for name, column in self.columns.items():
            if not column.is_numeric:
                truths: dict = {TRUTHS.get(value_key(category)): category for category in self.categories(name)}
                flags |= {name: truths} if set(truths) == {True, False} and len(self.categories(name)) == 2 else {}
            elif self.span(name) == (0, 1) and self._is_whole(name):
                flags[name] = {True: 1.0, False: 0.0}
        return flags

    @cached_property
    def thresholds(self) -> dict[str, tuple[str, float]]:
        """For each flag whose label holds a bound, such as "balance over 200", the comparison and the number."""
        found = {}
        for name in self.flags:
            tokens = tokenise(self.columns[name].label)
            for at, token in enumerate(tokens):
                phrase = cues.phrase_before([token.text for token in tokens], at, _COMPARISONS)
                if phrase and token.number is not None:
                    found[name] = _COMPARISONS[phrase], token.number
        return found

    def _is_whole(self, name: str) -> bool:
        if isinstance(self.model, CAM):
            return self.model.profiles[name].step == 1
        return self.model.domain(name).points(3) == (0, 1)

    def columns_meaning(self, word: str) -> list[str]:
        """The numeric columns whose names hold this word or a synonym, the shortest names first."""
        synonyms = {stem(other) for line in cues.SYNONYMS if word in line for other in line}
        named = {name: self.stems[name] for name in self.numeric if synonyms & self.stems[name]}
        return sorted(named, key=lambda name: (stem(word) not in named[name], len(named[name]), len(name)))

    @cached_property
    def stems(self) -> dict[str, set[str]]:
        return {n: {stem(word.lower()) for word in name_words(f"{n} {c.label}")} for n, c in self.columns.items()}

    def unit(self, name: str) -> str:
        """`$`, `%`, a unit of time or `date`, from the dictionary or else from the column's name."""
        column = self.columns[name]
        words = [word.lower() for word in name_words(f"{column.name} {column.label}")]
        if column.holds == "date":
            return "date"
        if column.unit:
            return "$" if CURRENCY.search(column.unit) else column.unit
        if {"percent", "pct", "percentage"} & set(words):
            return "%"
        return "years" if words[-1:] == ["age"] else next(filter(is_time, words), "")

    def fits_unit(self, name: str, token: Token) -> bool | None:
        """None where the number or the column has no unit to tell by."""
        own = self.unit(name)
        if not token.unit or not own or token.unit == "%":
            return True if token.unit == own == "%" else None
        return token.unit == own or (is_time(token.unit) and (is_time(own) or own == "date"))

    def takes(self, name: str, token: Token) -> bool:
        """Whether the column could hold this number at all."""
        if name in self.flags:
            return token.number in (0, 1) and not token.unit and token.text != "zero"
        if not self.columns[name].is_numeric:
            return self.category_for(name, token) is not None
        # A column without a unit whose numbers run into thousands is not in months or years.
        fits = self.fits_unit(name, token)
        return fits or (fits is None and not (is_time(token.unit) and self.span(name)[1] > 2000))

    def is_plausible(self, name: str, token: Token, is_difference: bool = False) -> bool:
        """Whether the number is of the size that the column holds."""
        column = self.columns[name]
        if not column.is_numeric or column.code_of(token.number):
            return True
        (low, high), number = self.span(name), self.quantity(name, token)
        if is_difference:
            return token.unit == "%" or (high - low) / 1000 <= abs(number) <= high - low
        return low - (high - low) * 0.1 <= number <= high + (high - low) * 0.5

    def nothing(self, name: str) -> Value:
        """The value that "no" before the column's name stands for; None if it has none."""
        if self.columns[name].is_numeric:
            return 0.0
        return next((category for category in ("0", "none") if category in self.categories(name)), None)

    def quantity(self, name: str, token: Token, is_difference: bool = False) -> float:
        """The token's number in the column's own unit."""
        number, own = token.number or 0.0, self.unit(name)
        if token.per:
            number *= conversion(self._period(name), token.per) or 1
        multiple = scaled_unit(self.columns[name].unit)[1]
        high = self.span(name)[1]
        if multiple != 1 and (token.is_multiplied or abs(number) > 3 * high):
            number /= multiple
        elif token.unit == "%" and own != "%" and high <= 10:
            number /= 100
        elif own == "date" and not is_difference and is_year(token):
            number = period(int(number)).number or 0.0
        else:
            number *= conversion(token.unit, "days" if own == "date" else own) or 1
        return float(f"{number:.12g}")

    def _period(self, name: str) -> str:
        """The unit of time of a column that is a rate, such as a yearly income."""
        words = [word.lower() for word in name_words(f"{name} {self.columns[name].label}")]
        return next(iter(cues.meanings_in(words, "rates")), "")

    def days_in(self, name: str, token: Token) -> int:
        """A year or a month, said of a date, is all of its days."""
        return period(int(token.number or 0)).days if self.unit(name) == "date" and is_year(token) else token.days

    def lacks_zero(self, name: str) -> bool:
        """Whether, as for a credit score, "no" must mean a gap: the column has gaps, and never comes near 0."""
        if not isinstance(self.model, CAM) or name not in self.numeric or name not in self.model.profiles:
            return False
        low, high = self.span(name)
        return bool(self.model.profiles[name].missing) and low > (high - low) / 4

    def category_for(self, name: str, token: Token) -> str | None:
        """The category that is this number, or whose range holds it, such as `3+` for 4."""
        categories, number = self.categories(name), token.number or 0.0
        if number_text(number) in categories and not token.unit:
            return number_text(number)
        if name in self.flags and number in (0, 1):
            return str(self.flags[name][bool(number)])
        for category in categories[:50]:
            words = tokenise(self.columns[name].values.get(category, category))
            unit = next((word.unit for word in words if word.unit), "")
            if _holds(words, number * (conversion(token.unit, unit) or 1)):
                return category
        return None

    def named(self, name: str, text: str) -> Value:
        """The value that a typed word or phrase stands for exactly. Raises KeyError if there is none."""
        column, key = self.columns[name], value_key(text)
        if not column.is_numeric:
            spellings = column.spellings(self.categories(name))
            return None if key == "missing" and key not in spellings else spellings[key]
        codes = {
            value_key(word): code
            for code, meaning in (column.values | column.codes).items()
            for word in (code, meaning)
        }
        if key in codes:
            return code_number(codes[key])
        return self.flags[name][TRUTHS[key]] if key != "missing" or not isinstance(self.model, CAM) else None

    def other_than(self, name: str, category: str) -> str | None:
        others = [other for other in self.categories(name) or self.columns[name].values if other != category]
        return others[0] if len(others) == 1 else None


def _holds(words: Sequence[Token], number: float) -> bool:
    bounds = [word.number for word in words if word.number is not None]
    texts = [word.text for word in words]
    ops = {_COMPARISONS[phrase] for at in range(len(texts)) if (phrase := cues.phrase_at(texts, at, _COMPARISONS))}
    if len(bounds) == 2:
        return bounds[0] <= number <= bounds[1] and not ("<" in ops and number == bounds[1])
    if not bounds:
        return False
    low, high = (bounds[0] if not ops & {"<", "<="} else -math.inf), (bounds[0] if not ops & {">", ">="} else math.inf)
    return low <= number <= high and not (ops & {"<", ">"} and number == bounds[0])
