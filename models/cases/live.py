"""Cases in a database. Each is fetched when it is asked for, by a bound parameter."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain

import pandas as pd
import sqlalchemy as sql

from ..base.errors import InputError, ignore, quoted
from ..columns.column import Column
from ..tables.database import Query
from ..tables.reader import ReadOptions, Table, plain_types
from .scales import OffScale
from .sources import COPY_IN_USE, Reader
from .typed import CaseReader, Cases, words_of_a_name

_ROWS_OF_A_SEARCH = _ROWS_AT_EACH_END = _MOST_DECISIONS = 500
_BLOCKS_OF_A_SAMPLE = 10


class LiveCases:
    """The table is checked on a sample: the rows with the lowest and the highest ids, which an index finds at once."""

    is_live = has_named_ids = True

    def __init__(self, query: Query, columns: Iterable[Column], options: ReadOptions, reader: Reader) -> None:
        self._query, self._options = query, options
        # Only the check at the start has someone to warn. Later, each answer says what bears on it.
        self._reader = replace(reader, notify=ignore) if isinstance(reader, CaseReader) else reader
        self._sample: Table | None = None
        self._copy: Cases | None = None
        self._off_scale: Mapping[str, OffScale] = {}
        self._generation = self._copied_in = self._checked_in = 0
        self._copying = threading.Lock()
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
        self._names = {name: query.columns[name] for name in kinds if kinds[name] == "name" and name in query.columns}
        sample = self._check(reader)
        # So that a query that lacks a column is refused at the start, even while it gives no rows.
        self._reader.typed(first := self._table(query.first(1)))
        recorded = reader.recorded
        if recorded and recorded.is_decision and not (sample and sample.recorded is not None and 1 in sample.recorded):
            decisions = self._table(query.distinct(recorded.column_in(first), _MOST_DECISIONS))
            recorded.check_value(recorded.decisions_in(decisions).categories.tolist(), decisions)

    def _table(self, frame: pd.DataFrame) -> Table:
        """Messages name a row by its id. The sample settles how numbers and dates are written, as one row cannot."""
        frame = plain_types(frame)
        frame = frame.set_axis(pd.Index(frame[self._id_name]).rename(None)) if self._id_name in frame else frame
        return Table(self._query.name, frame, self._options, first_chunk=self._sample)

    def _cases(self, frame: pd.DataFrame) -> Cases:
        return Cases({}, 0, pd.Index([], dtype=str)) if frame.empty else self._reader.typed(self._table(frame))

    def _check(self, reader: Reader) -> Cases | None:
        """Check a fresh sample, and return it. None if there are no rows that can be read."""
        generation, has_id = self._generation, self._id.is_not(None)
        ends = [self._query.first(_ROWS_AT_EACH_END, has_id, order=self._id)]
        if len(ends[0]) == _ROWS_AT_EACH_END:
            last = self._query.first(_ROWS_AT_EACH_END, has_id, order=self._id.desc())
            last = last.loc[~last[self._id_name].isin(ends[0][self._id_name])]
            ends = [ends[0], last] if len(last) == _ROWS_AT_EACH_END else [pd.concat([ends[0], last])]
        if not ends[0].empty:
            self._sample = replace(self._table(pd.concat(ends)), first_chunk=None)
        tables = [self._table(end) for end in ends if not end.empty]
        try:
            sample = reader.whole(tables, is_live=True) if tables else None
        except InputError:
            tables = [block for table in tables for block in self._readable_blocks(table)]
            sample = reader.whole(tables, is_live=True) if tables else None
        self._off_scale, self._checked_in = sample.off_scale if sample else {}, generation
        return sample

    def _readable_blocks(self, table: Table) -> Iterator[Table]:
        """A cell that cannot be read is the fault of its case when that is opened, and must not stop the desk."""
        for start in range(min(_BLOCKS_OF_A_SAMPLE, len(table.frame))):
            block = replace(table, frame=table.frame.iloc[start::_BLOCKS_OF_A_SAMPLE])
            with suppress(InputError):
                self._reader.typed(block)
                yield block

    def off_scale(self, check_again: bool = False) -> Mapping[str, OffScale]:
        if check_again and self._checked_in != self._generation:
            self._check(self._reader)
        return self._off_scale

    def expire(self) -> None:
        self._generation += 1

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
        """The database narrows the rows down, and the names are compared here. It may not fold accents, so in its
        pattern each letter that can bear one is a wildcard."""
        if not words or not self._names:
            return self._cases(pd.DataFrame())
        patterns = [
            "%" + "".join(c if c.isascii() and c not in "aeiouycnsz" else "_" for c in word) + "%" for word in words
        ]
        conditions = [sql.or_(*(name.ilike(pattern) for name in self._names.values())) for pattern in patterns]
        found, columns = [], list(self._names)
        for chunk in self._query.chunks(*conditions, size=_ROWS_OF_A_SEARCH):
            names = chunk[columns].astype(str).fillna("").agg(" ".join, axis=1)
            found.append(chunk[[words <= words_of_a_name(name) for name in names]])
            if sum(map(len, found)) >= most:
                break
        return self._cases(pd.concat(found).head(most) if found else pd.DataFrame())

    def nearest_id(self, case_id: str) -> None:
        """None is suggested, as that would take a pass over every row."""

    def id_beside(self, case_id: str | None, is_next: bool) -> str | None:
        order = self._id if is_next else self._id.desc()
        current = case_id and self._query.as_stored(self._id_name, case_id)
        beyond = [] if current is None else [self._id > current if is_next else self._id < current]
        for conditions in (beyond, []):
            if len(rows := self._query.first(1, self._id.is_not(None), *conditions, order=order)):
                return self._cases(rows).id_at(0)
        return None

    def first(self, count: int) -> Cases:
        return self._cases(self._query.first(count))

    def whole(self) -> Cases:
        """A copy of all rows, which conversations share until it expires."""
        if used := COPY_IN_USE.get():
            return used[0]
        with self._copying:
            if self._copy is None or self._copied_in != self._generation:
                generation, now = self._generation, datetime.now().astimezone()
                tables = (self._table(frame) for frame in self._query.chunks())
                if (first := next(tables, None)) is None:
                    raise InputError(f"the query gives no rows of {self._query.name}.")
                copy = self._reader.whole(chain([first], tables), is_live=True)
                self._copy, self._copied_in = replace(copy, read_at=now), generation
            if used is not None:
                used.append(self._copy)
            return self._copy
