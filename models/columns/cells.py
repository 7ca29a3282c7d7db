"""One column's cells, read as numbers, dates or categories. Each distinct text is parsed once."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..base.currencies import CURRENCY
from ..base.errors import InputError, quoted
from ..base.spelling import code_number, codes_apart, number_text, plain_number, tidy, value_key
from ..tables import dates
from ..tables.numbers import Numbers, parse_numbers, unit_key
from ..tables.reader import Table
from .column import Column, Profile
from .units import is_a_multiple

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "\\n", "?", "-", "--", "–", "—", "."]
_MISSING_NUMBER = ["none", "nil", "missing"]
_LARGEST_SHARE = 2
"""A column that never passed this in training held fractions, so `45%` in it means 0.45."""
_NO_UNIT = "has a unit, and the column has none. Write the plain number, or give the `unit` in the dictionary."


class Cells:
    """One column of a table. Its arrays have an item for each distinct text, and `positions` maps rows to those."""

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
        """The first cell that holds `texts[text]`, for a message."""
        return self.table.at(int((self.positions == text).argmax()), self.name)

    def units(self) -> Counter[str]:
        """How many rows have each unit beside their number. A unit is listed under its commonest spelling."""
        rows: Counter[str] = Counter()
        if self.parsed.units is not None:
            written = (self.parsed.units != "") & ~np.isnan(self.parsed.values)
            by_spelling: Any = pd.Series(self.counts[written]).groupby(self.parsed.units[written]).sum()
            spellings: dict[str, str] = {}
            for unit, count in by_spelling.sort_values(ascending=False, kind="stable").items():
                rows[spellings.setdefault(unit_key(str(unit)), str(unit))] += int(count)
        return rows

    def numbers(self, column: Column, trained: Profile | None = None) -> np.ndarray:
        """A float for each row; NaN where missing. The `trained` profile settles ambiguous spellings."""
        if self.is_stored_as_date and column.holds == "date":
            return dates.days(self._series)
        if self.is_stored_as_number and column.holds == "number":
            numbers = self._series.to_numpy(dtype=float, na_value=np.nan)
            if self._series.dtype.kind != "f" or not ((numbers >= 1e100) | (numbers <= -1e100)).any():
                return numbers
        values = self._dates(column, trained) if column.holds == "date" else self._quantities(column, trained)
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

    def _dates(self, column: Column, trained: Profile | None) -> np.ndarray:
        if (self.texts.str.fullmatch(dates.ISO) | (self.texts == "")).all():  # No other column need be looked at.
            return dates.days(pd.to_datetime(self.texts, format="%Y-%m-%d", errors="coerce"))
        where = f"{self.table.name}, column {self.name}"
        if self.table.date_order is None:
            dates.refuse_if_order_matters(self.texts, where)
        found, words = dates.parse_dates(self.texts, self.table.date_order), f"{column.name} {column.label}"
        return dates.in_their_century(self.texts, found, words, trained and trained.percentiles[50], where)

    def check_units(self, expected: str) -> None:
        """Refuse mixed units. If none is `expected`, a currency may stand on some cells; another unit, only on most."""
        written, units = self.units(), self.parsed.units
        usual = expected or next(iter(written), "")
        plain = 0 if units is None else self.counts[(units == "") & (np.nan_to_num(self.parsed.values) != 0)].sum()
        for unit, rows in written.items():
            is_alone = not expected and rows < plain and not CURRENCY.search(unit)
            if is_alone or not _same_unit(unit, usual) or (not expected and plain and is_a_multiple(unit)):
                text = int(np.argmax(units == unit))
                cause = f"is not in {quoted(usual)}." if unit != usual else _NO_UNIT
                raise InputError(f"{self.place(text)}: {quoted(self.texts[text])} {cause}")

    def _quantities(self, column: Column, trained: Profile | None) -> np.ndarray:
        self.check_units(column.unit)
        values, unit = self.parsed.values.copy(), "" if column.unit else next(iter(self.units()), "")
        if trained is None:
            return values
        if is_a_multiple(unit):
            text = int(np.argmax(self.parsed.units == unit))
            raise InputError(f"{self.place(text)}: {quoted(self.texts[text])} {_NO_UNIT}")
        if unit == "%" and trained.high <= _LARGEST_SHARE and np.nanmax(values) > trained.high:
            return np.where(self.parsed.units == unit, (values / 100).round(12), values)
        return self._in_thousands(values, trained)

    def _in_thousands(self, values: np.ndarray, trained: Profile) -> np.ndarray:
        """The values, with `7.834` read as 7834 if training shows that the column never had three decimals."""
        is_doubtful = (np.abs(values) < 1000) & ((values % 1 != 0) | (values < trained.percentiles[1]))
        if trained.high < 1000 or trained.step <= 0.001 or self.table.options.decimal or not is_doubtful.any():
            return values
        marked = np.asarray(self.texts.str.contains("." if self.table.decimal == "point" else ",", regex=False))
        if not marked.any():
            return values
        other = parse_numbers(self.texts[marked], "comma" if self.table.decimal == "point" else "point").values
        if np.isnan(other).any() or np.median(other) > 2 * trained.high:
            return values
        if (values[marked] % 1 == 0).all() and np.median(values[marked]) >= trained.percentiles[1]:
            return values
        first, values[marked] = int(marked.argmax()), other
        if self.table.first_chunk is None:
            self.table.notify(
                f"{self.place(first)}: {quoted(self.texts[first])} is read as {other[0]:,.10g}, as are others like it."
            )
        return values

    def categories(self, column: Column, known: list[str]) -> pd.Categorical:
        """Known spellings become the category as stored; a new category takes its most common spelling."""
        spellings = column.spellings(known)
        stored: list[str | None] = [None] * len(self.texts)
        texts = self.texts.tolist()
        as_written = codes_apart([*column.values, *known] or texts)
        for text in np.argsort(-self.counts, kind="stable").tolist():
            if as_written and plain_number(texts[text]) is not None:
                stored[text] = texts[text]
                continue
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
