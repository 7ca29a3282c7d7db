"""Cases in a database. Each is fetched when it is asked for, by a bound parameter."""

from collections.abc import Callable, Iterable
from functools import cached_property

import pandas as pd
import sqlalchemy as sql

from ..base.errors import InputError, quoted
from ..columns.column import Column
from ..tables.database import Query
from ..tables.reader import ReadOptions, Table, plain_types
from .typed import Cases, joined, words_of_a_name

_ROWS_OF_A_SEARCH = 500


class LiveCases:
    is_live = has_named_ids = True

    def __init__(
        self, query: Query, columns: Iterable[Column], options: ReadOptions, typed: Callable[[Table], Cases]
    ) -> None:
        """`typed` gives a table's rows as the model takes them."""
        self._query, self._options, self._typed = query, options, typed
        kinds = {column.name: column.kind for column in columns}
        ids = [name for name in kinds if kinds[name] == "id"] + [name for name in query.columns if name.lower() == "id"]
        if (
            found := next((name for name in ids if name in query.columns and kinds.get(name, "id") == "id"), None)
        ) is None:
            wanted = (
                f"the model's id column, {quoted(ids[0])}"
                if ids
                else "a column named id, as the model has no id column"
            )
            raise InputError(f"the query must give {wanted}, to find a case by.")
        self._id_name, self._id = found, query.columns[found]
        self._names = [query.columns[name] for name in kinds if kinds[name] == "name" and name in query.columns]
        self.first(1)  # So that a query that lacks a column is refused at the start.

    def _cases(self, frame: pd.DataFrame) -> Cases:
        if frame.empty:
            return Cases({}, 0, pd.Index([], dtype=str))
        return self._typed(Table(self._query.name, plain_types(frame), self._options))

    def having_id(self, case_id: str) -> Cases:
        if (stored := self._query.as_stored(self._id_name, case_id)) is None:
            return self._cases(pd.DataFrame())
        rows = self._query.first(_ROWS_OF_A_SEARCH, self._id == stored)
        if rows.empty and isinstance(stored, str) and stored.lower() != stored.upper():
            rows = self._query.first(_ROWS_OF_A_SEARCH, self._id.in_([stored.upper(), stored.lower()]))
        return self._cases(rows)

    def with_id_like(self, part: str, most: int) -> Cases:
        others = self._query.first(most, sql.cast(self._id, sql.Text).icontains(part, autoescape=True))
        exact = self.having_id(part)
        return exact if exact.rows else self._cases(others)

    def named(self, words: frozenset[str], most: int) -> Cases:
        """The database narrows the rows down. It may not fold accents or case, so a letter that it may have otherwise
        matches any."""
        if not words or not self._names:
            return self._cases(pd.DataFrame())
        patterns = [
            "%" + "".join(c if c.isascii() and c not in "aeiouycnsz" else "_" for c in word) + "%" for word in words
        ]
        conditions = [sql.or_(*(name.ilike(pattern) for name in self._names)) for pattern in patterns]
        found, columns = [], [name for name, own in self._query.columns.items() if any(own is n for n in self._names)]
        for chunk in self._query.chunks(*conditions, size=_ROWS_OF_A_SEARCH):
            names = chunk[columns].astype(str).fillna("").agg(" ".join, axis=1)
            found.append(chunk[[words <= words_of_a_name(name) for name in names]])
            if sum(map(len, found)) >= most:
                break
        return self._cases(pd.concat(found).head(most) if found else pd.DataFrame())

    def nearest_id(self, case_id: str) -> None:
        """It would take a pass over every row."""

    def id_beside(self, case_id: str | None, is_next: bool) -> str | None:
        order, own = self._id if is_next else self._id.desc(), case_id and self._query.as_stored(self._id_name, case_id)
        beyond = [] if own is None else [self._id > own if is_next else self._id < own]
        for conditions in (beyond, []):
            if len(rows := self._query.first(1, self._id.is_not(None), *conditions, order=order)):
                return self._cases(rows).id_at(0)
        return None

    def first(self, count: int) -> Cases:
        return self._cases(self._query.first(count))

    @cached_property
    def _whole(self) -> Cases:
        if not (chunks := list(map(self._cases, self._query.chunks()))):
            raise InputError(f"the query gives no rows of {self._query.name}.")
        return joined(chunks)

    def whole(self) -> Cases:
        """As they were when this was first asked."""
        return self._whole
