"""A column that one version takes otherwise than the cases hold it: as words, say, where today's takes numbers."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd

from ..base.errors import InputError
from ..base.spelling import is_quantity, value_key
from ..cases.typed import cells_holding, values_in
from ..columns.cells import MISSING, Cells
from ..columns.column import Column, Profile, Value
from ..tables.reader import ReadOptions, Table

_VALUES_REMEMBERED = 10_000


def _number_in(text: str, column: Column) -> Value:
    table = Table("the cases", pd.DataFrame({column.name: pd.array([text], dtype="str")}), ReadOptions(decimal="point"))
    return values_in(Cells(table, column.name).numbers(column))[0]


class Retyping:
    """From the `shared` column's values to those that a model's own `column` would have read from the same cells."""

    def __init__(self, shared: Column, column: Column, profile: Profile) -> None:
        self._shared, self._column, self._spellings = shared, column, column.spellings(list(profile.counts))
        self._categories: dict[Value, str] = {}
        """The category that each number was read from, as 36 is from "36 months"."""
        for category in profile.counts if shared.is_numeric and not column.is_numeric else ():
            with suppress(InputError):
                self._categories[_number_in(category, shared)] = category
        self.value = lru_cache(_VALUES_REMEMBERED)(self._value)

    def is_needed(self, shared: Profile) -> bool:
        held = self._shared.code_numbers if self._shared.is_numeric else shared.counts
        try:
            return self._shared.holds != self._column.holds or any(self.value(value) != value for value in held)
        except InputError:
            return True

    def _value(self, value: Value) -> Value:
        if value in self._categories:
            return self._categories[value]
        if value is None or (
            self._shared.holds == self._column.holds and isinstance(value, float) and is_quantity(value)
        ):
            return value
        text = str(self._shared.stored(value))
        if self._column.is_numeric:
            return _number_in(text, self._column)
        return (
            text
            if text in self._spellings.values()
            else self._spellings.get(value_key(text), None if text.lower() in MISSING else text)
        )

    def cells(self, cells: Any) -> Any:
        positions, distinct = pd.factorize(cells, use_na_sentinel=False)
        return cells_holding(self._column, [self.value(value) for value in values_in(distinct)])[positions]
