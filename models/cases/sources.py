"""Where a conversation's cases come from: a table that is read once, or a database that is asked each time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from ..tables.reader import Table
from .recorded import Recorded
from .scales import OffScale
from .typed import Cases, words_of_a_name

_CASES_AT_HAND, _IDS_SEARCHED = 256, 50
DIGITS_OF_AN_ID = 4
"""The fewest digits that may be an id less its prefix."""
COPY_IN_USE: ContextVar[list[Cases] | None] = ContextVar("copy_in_use", default=None)


@contextmanager
def one_copy() -> Iterator[list[Cases]]:
    """Within the block, a database gives the same copy of its rows each time. The list holds it, once it is used."""
    token = COPY_IN_USE.set(used := [])
    try:
        yield used
    finally:
        COPY_IN_USE.reset(token)


class Reader(Protocol):
    """Turns tables into the cases of one kind of model."""

    @property
    def recorded(self) -> Recorded | None: ...

    def typed(self, table: Table) -> Cases: ...

    def whole(self, tables: Iterable[Table], is_live: bool = False) -> Cases: ...


class CaseSource(Protocol):
    is_live: bool
    """Whether a row may differ when it is asked for again."""

    @property
    def has_named_ids(self) -> bool:
        """Whether the ids come from a column, and are not row numbers."""
        ...

    def having_id(self, case_id: str) -> Cases:
        """The rows with this id: one, unless it is unknown or repeated."""
        ...

    def with_id_like(self, part: str, most: int) -> Cases:
        """The first rows whose id holds this text."""
        ...

    def named(self, words: frozenset[str], most: int) -> Cases:
        """The first rows whose name holds all of these words."""
        ...

    def nearest_id(self, case_id: str) -> str | None: ...

    def id_beside(self, case_id: str | None, is_next: bool) -> str | None:
        """The next or the previous id. After the last comes the first."""
        ...

    def first(self, count: int) -> Cases: ...

    def whole(self) -> Cases: ...

    def off_scale(self, check_again: bool = False) -> Mapping[str, OffScale]:
        """The columns that look to be on another scale. A database is only asked with `check_again`."""
        ...

    def expire(self) -> None:
        """Have whatever was copied from a database read again when it is next needed."""
        ...


def ids_numbered(source: CaseSource, digits: str) -> list[str]:
    """The ids on file that are these digits after a prefix, as LN-20024 is for 20024."""
    found = source.with_id_like(digits, _IDS_SEARCHED).ids.tolist() if source.has_named_ids else []
    return [case for case in found if len(found) < _IDS_SEARCHED and re.fullmatch(rf"\D+{digits}", case)]


def id_on_file(source: CaseSource | None, text: str) -> str:
    """The one id that the text spells, in any letter case or without its prefix. Failing that, the text."""
    found = source.having_id(text).ids.tolist() if source else []
    if source and not found and text.isdecimal() and len(text) >= DIGITS_OF_AN_ID:
        found = ids_numbered(source, text)
    return found[0] if len(found) == 1 else text


class InMemory:
    """The cases of a file or a DataFrame, which are read once."""

    is_live = False

    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        # A turn looks its case up several times, and each look is a pass over the ids.
        self._having_id = lru_cache(_CASES_AT_HAND)(lambda case_id: cases.subset(cases.rows_of(case_id)))

    @property
    def has_named_ids(self) -> bool:
        return self._cases.named_ids is not None

    def having_id(self, case_id: str) -> Cases:
        return self._having_id(case_id)

    def with_id_like(self, part: str, most: int) -> Cases:
        return self._cases.subset(self._cases.rows_like(part, most))

    @cached_property
    def _rows_by_word(self) -> dict[str, set[int]]:
        rows = defaultdict(set)
        for row, name in enumerate(() if self._cases.names is None else self._cases.names.tolist()):
            for word in words_of_a_name(name):
                rows[word].add(row)
        return dict(rows)

    def named(self, words: frozenset[str], most: int) -> Cases:
        rows = set.intersection(*(self._rows_by_word.get(word, set()) for word in words)) if words else ()
        return self._cases.subset(sorted(rows)[:most])

    def nearest_id(self, case_id: str) -> str:
        return self._cases.nearest_id(case_id)

    def id_beside(self, case_id: str | None, is_next: bool) -> str:
        row = -1 if case_id is None else self._cases.rows_of(case_id)[0]
        return self._cases.id_at((row + 1 if is_next else max(row, 0) - 1) % self._cases.rows)

    def first(self, count: int) -> Cases:
        return self._cases.subset(np.arange(min(count, self._cases.rows)))

    def whole(self) -> Cases:
        return self._cases

    def off_scale(self, check_again: bool = False) -> Mapping[str, OffScale]:
        return self._cases.off_scale

    def expire(self) -> None:
        """A table is read only once."""
