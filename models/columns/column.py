"""What is known of a column: its dictionary entry, and what the training table held."""

from functools import cached_property
from typing import Literal, TypeGuard

import msgspec
import numpy as np

from ..base.spelling import TRUTHS, code_number, number_text, value_key

Value = float | str | None
"""One cell of a case: a number (a date counts days from 1970), a category as stored, or missing."""

Kind = Literal["number", "category", "ordered", "date", "id", "ignore", "protected", "computed", "name", "address"]
Direction = Literal["riskier", "safer"]
ChangeLimit = Literal["fixed", "up", "down", "any", "wait"]
Holds = Literal["number", "date", "text"]

SET_ASIDE_KINDS = ("id", "ignore", "name", "address")
SCORED_KINDS = ("number", "category", "ordered", "date")
_FURTHEST_DAY = 2**31


class Record(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True, omit_defaults=True):
    """Base of the immutable, JSON-able values."""


class Column(Record, frozen=True):
    """One row of the dictionary, with what fitting adds to it. docs/dictionary.md describes the dictionary's fields."""

    name: str
    description: str = ""
    label: str = ""
    kind: Kind | None = None
    unit: str = ""
    values: dict[str, str] = {}
    """From each category as stored to its words in answers. In an ordered column they run from low to high."""
    codes: dict[str, str] = {}
    """From each code as stored to its meaning, such as -9 to "no record"."""
    direction: Direction | None = None
    change: ChangeLimit | None = None
    aliases: tuple[str, ...] = ()
    concept: tuple[str, ...] = ()
    """The concepts above the column, from the top."""
    holds: Holds = "text"
    """The type of its cells, which a kind such as `protected` leaves open."""
    note: str = ""
    """Why fitting gave the column its kind."""
    computed_as: str | None = None
    """The column's formula. Empty if it has none, and None if that is left for fitting to find out."""
    advice_min: float | None = None
    advice_max: float | None = None
    advice_step: float | None = None
    negotiable: bool | None = None
    reason_text: str = ""
    reason_code: str = ""
    reason_text_missing: str = ""
    reason_code_missing: str = ""
    """The two `_missing` fields give the lender's reason where the value is a gap or a code."""

    @property
    def has_lenders_reason(self) -> bool:
        return any((self.reason_text, self.reason_code, self.reason_text_missing, self.reason_code_missing))

    @property
    def is_numeric(self) -> bool:
        return self.holds != "text"

    @cached_property
    def code_numbers(self) -> dict[float, str]:
        """Each code of a numeric column, from the number that holds it to its stored text."""
        return {code_number(stored): stored for stored in self.codes}

    def code_of(self, value: Value) -> str | None:
        """The stored text of `value` if it is a code."""
        if isinstance(value, str):
            return value if value in self.codes else None
        return None if value is None else self.code_numbers.get(value)

    def is_quantity(self, value: Value) -> TypeGuard[float]:
        return isinstance(value, float) and self.code_of(value) is None

    def stored(self, value: Value) -> Value:
        """`value` as a table or JSON holds it."""
        if isinstance(value, str) or value is None:
            return value
        if (code := self.code_of(value)) is not None and code != number_text(value):
            return code
        if self.holds == "date" and code is None and abs(value) < _FURTHEST_DAY:
            return str(np.datetime64(round(value), "D"))
        return int(value) if float(value).is_integer() else float(value)

    def quantities(self, numbers: np.ndarray) -> np.ndarray:
        """A mask of the numbers that are neither missing nor a code."""
        mask = ~np.isnan(numbers)
        for code in self.code_numbers:
            mask &= numbers != code
        return mask

    def spellings(self, categories: list[str]) -> dict[str, str]:
        """From the key of each accepted spelling to the category as stored."""
        stored = [*self.values, *self.codes, *categories]
        accepted = {}
        truths = {TRUTHS.get(value_key(category)): category for category in stored}
        if set(truths) == {True, False}:
            accepted = {word: truths[truth] for word, truth in TRUTHS.items()}
        accepted |= {value_key(shown): category for category, shown in self.values.items()}
        return accepted | {value_key(category): category for category in reversed(stored)}


def percentiles_of(numbers: np.ndarray) -> tuple[float, ...]:
    return tuple(np.quantile(numbers, np.linspace(0, 1, 101), method="nearest").tolist())


class Profile(Record, frozen=True):
    """A column's distribution in the training table."""

    missing: int = 0
    counts: dict[str, int] = {}
    """Rows for each category, or for each code of a numeric column."""
    percentiles: tuple[float, ...] = ()
    """Of the quantities, from the 0th to the 100th."""
    step: float = 1.0
    """Every quantity in the column is a multiple of this."""

    @property
    def low(self) -> float:
        return self.percentiles[0]

    @property
    def high(self) -> float:
        return self.percentiles[-1]

    def is_far_outside(self, numbers: np.ndarray | float) -> np.ndarray:
        """Beyond the training range by more than half its width."""
        margin = (self.high - self.low) / 2
        return np.logical_or(numbers < self.low - margin, numbers > self.high + margin)

    def truths(self, column: Column) -> dict[bool, Value]:
        """The value for yes and that for no, if the column holds just those."""
        if column.is_numeric:
            return {True: 1.0, False: 0.0} if self.percentiles and (self.low, self.high, self.step) == (0, 1, 1) else {}
        categories = dict.fromkeys([*column.values, *self.counts])
        found: dict = {TRUTHS.get(value_key(category)): category for category in categories}
        return found if set(found) == {True, False} and len(categories) == 2 else {}

    def percentile_of(self, numbers: np.ndarray) -> np.ndarray:
        """Each number's percentile in the training table. Tied values take the middle of theirs."""
        distinct, first, count = np.unique(self.percentiles, return_index=True, return_counts=True)
        return np.interp(numbers, distinct, first + (count - 1) / 2)
