"""One column's cells, read as numbers, dates or categories. Each distinct text is parsed once."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..columns import Column
from ..errors import InputError, quoted
from ..spelling import code_number, number_text, tidy, value_key
from . import dates
from .numbers import Numbers, parse_numbers, unit_key
from .reader import Table

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "\\n", "?", "-", "--", "–", "—", "."]
_MISSING_NUMBER = ["none", "nil", "missing"]


class Cells:
    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        self._series: Any = table.frame[name]
        self.is_stored_as_number = self._series.dtype.kind in "iuf"
        self.is_stored_as_date = self._series.dtype.kind == "M"

    @cached_property
    def _factorised(self) -> tuple[np.ndarray, pd.Index]:
        positions, distinct = self._series.factorize(use_na_sentinel=False)
        texts = pd.Index(distinct).astype(str).fillna("")
        # After a separator and a space, the quotes around a cell are still on it.
        texts = texts.where(~texts.str.startswith(' "'), texts.str.strip(' "'))
        return positions, texts.str.strip(" \t\r\n\0\xa0")

    @property
    def positions(self) -> np.ndarray:
        """For each row, the position of its text in `texts`."""
        return self._factorised[0]

    @property
    def texts(self) -> pd.Index:
        return self._factorised[1]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.positions, minlength=len(self.texts))

    @cached_property
    def is_blank(self) -> np.ndarray:
        return np.asarray(self.texts.str.lower().isin(MISSING))

    @cached_property
    def is_no_number(self) -> np.ndarray:
        """Blank, or a word that is a category among words and a gap among numbers."""
        return self.is_blank | self.texts.str.lower().isin(_MISSING_NUMBER)

    @cached_property
    def parsed(self) -> Numbers:
        decimal = "point" if self.is_stored_as_number else self.table.decimal
        return parse_numbers(self.texts.where(~self.is_no_number, "nan"), decimal)

    def place(self, text: int) -> str:
        """Where the text at that position first stands."""
        return self.table.at(int((self.positions == text).argmax()), self.name)

    def units(self) -> Counter[str]:
        """The rows for each unit written beside a number, under its most common spelling."""
        rows: Counter[str] = Counter()
        if self.parsed.units is not None:
            written = (self.parsed.units != "") & ~np.isnan(self.parsed.values)
            by_spelling: Any = pd.Series(self.counts[written]).groupby(self.parsed.units[written]).sum()
            spellings: dict[str, str] = {}
            for unit, count in by_spelling.sort_values(ascending=False, kind="stable").items():
                rows[spellings.setdefault(unit_key(str(unit)), str(unit))] += int(count)
        return rows

    def numbers(self, column: Column) -> np.ndarray:
        """A float for each row; NaN where missing."""
        if self.is_stored_as_date and column.holds == "date":
            return dates.days(self._series)
        if self.is_stored_as_number and column.holds == "number":
            numbers = self._series.to_numpy(dtype=float, na_value=np.nan)
            if self._series.dtype.kind != "f" or not ((numbers >= 1e100) | (numbers <= -1e100)).any():
                return numbers
        values = self._dates() if column.holds == "date" else self._quantities(column)
        named = {value_key(shown): stored for stored, shown in (column.values | column.codes).items()}
        named |= {value_key(stored): stored for stored in column.codes}
        for text in np.flatnonzero(np.isnan(values)).tolist():
            if (stored := named.get(value_key(self.texts[text]))) is not None:
                values[text] = code_number(stored)
            elif not self.is_no_number[text]:
                raise InputError(
                    f"{self.place(text)}: {quoted(self.texts[text])} is not a {column.holds}. "
                    "Correct or empty the cell, or list the value under `codes` in the dictionary."
                )
        return values[self.positions]

    def _dates(self) -> np.ndarray:
        if self.table.date_order is None:
            dates.refuse_if_order_matters(self.texts, f"{self.table.name}, column {self.name}")
        return dates.parse_dates(self.texts, self.table.date_order)

    def _quantities(self, column: Column) -> np.ndarray:
        written = list(self.units())
        expected = column.unit or next(iter(written), "")
        for unit in written:
            if not _same_unit(unit, expected) and self.parsed.units is not None:
                text = int((self.parsed.units == unit).argmax())
                raise InputError(f"{self.place(text)}: {quoted(self.texts[text])} is not in {quoted(expected)}.")
        return self.parsed.values.copy()

    def categories(self, column: Column, known: list[str]) -> pd.Categorical:
        """Known spellings become the category as stored; a new category takes its most common spelling."""
        spellings = column.spellings(known)
        stored: list[str | None] = [None] * len(self.texts)
        texts = self.texts.tolist()
        for text in np.argsort(-self.counts, kind="stable").tolist():
            key = value_key(texts[text])
            if key not in spellings and known and not np.isnan(number := self.parsed.values.item(text)):
                key = number_text(number) if number_text(number) in spellings else key
            if key in spellings or not self.is_blank[text]:
                stored[text] = spellings.setdefault(key, tidy(texts[text]))
        distinct = pd.Categorical(stored, categories=pd.Index(sorted({*filter(None, stored)}), dtype=str))
        return pd.Categorical.from_codes(distinct.codes[self.positions], dtype=distinct.dtype, validate=False)


def _same_unit(written: str, expected: str) -> bool:
    written, expected = unit_key(written), unit_key(expected)
    return written == expected or (written == "$" and expected.endswith("$")) or expected.startswith(written + " ")
