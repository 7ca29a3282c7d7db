"""The rows of one SQL query, through SQLAlchemy. It only reads, and no password gets into a message."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sql
from sqlalchemy import event

from ..base.databases import LIBPQ_WAITS, failing_as, url_of, without_password
from ..base.errors import InputError
from .header import column_names
from .statement import statements

_CHUNK_ROWS = 65_536
_EXACT_IN_A_FLOAT, _BIGINT = 2**53, 2**63


def _exact_text(number: float | Decimal | None) -> str | None:
    if isinstance(number, Decimal):
        return re.sub(r"\.0+$", "", f"{number:f}")
    return None if number is None else str(number)


class Query:
    """One SELECT on a database. Conditions are applied by the database, with bound parameters."""

    separator = None

    def __init__(self, url: str, query: str | None, known: Sequence[str]) -> None:
        self._url, self._known = url_of(url), known
        self.name = without_password(self._url)
        if not query or not query.strip():
            raise InputError(f"{self.name} is a database, so it needs --query, such as 'SELECT * FROM applications'.")
        self._as_written, self._rows = statements(query, self._url.get_backend_name())
        self._kinds: dict[str, type] = {}

    @cached_property
    def _engine(self) -> sql.Engine:
        backend, options = self._url.get_backend_name(), {}
        if backend == "postgresql":
            waits = LIBPQ_WAITS if "psycopg" in self._url.get_driver_name() else {}
            options = {"connect_args": waits, "execution_options": {"postgresql_readonly": True}}
        engine = sql.create_engine(self._url, pool_pre_ping=True, hide_parameters=True, **options)
        if backend == "sqlite":
            event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA query_only = ON"))
        return engine

    @contextmanager
    def _connection(self) -> Iterator[sql.Connection]:
        """A connection that never commits. A failure becomes an `InputError` without the password."""
        is_a_file = self._url.get_backend_name() == "sqlite" and "uri" not in self._url.query
        if is_a_file and not Path(self._url.database or "").is_file():
            raise InputError(f"there is no database file {self._url.database}.")
        with failing_as(f"the database {self.name} could not be read", self._url), self._engine.connect() as opened:
            yield opened

    def _frame(self, rows: Sequence[Any], first: int = 1) -> pd.DataFrame:
        frame = pd.DataFrame.from_records(list(map(tuple, rows)), columns=list(self.columns), coerce_float=True)
        for position, name in enumerate(self.columns):
            # A NULL among integers, or the type NUMERIC, makes floats of them, which would round long ids.
            if frame[name].dtype.kind == "f" and (abs(frame[name].to_numpy()) >= _EXACT_IN_A_FLOAT).any():
                frame[name] = pd.array([_exact_text(row[position]) for row in rows], dtype="str")
        return frame.set_axis(pd.RangeIndex(first, first + len(frame)))

    @cached_property
    def columns(self) -> dict[str, sql.ColumnClause[Any]]:
        """The query's columns, under the names that the model knows them by."""
        with self._connection() as connection:
            result: Any = connection.execute(self._rows.limit(0))
            # The driver's spelling, since SQLAlchemy turns Oracle's upper-case names to lower case.
            stored = [column[0] for column in result.cursor.description]
            result.close()
        names = column_names(stored, self._known, self.name)
        return {name: sql.column(sql.quoted_name(spelt, True)) for name, spelt in zip(names, stored, strict=True)}

    def chunks(self, *conditions: Any, size: int = _CHUNK_ROWS) -> Iterator[pd.DataFrame]:
        _ = self.columns  # This proves that the query is a SELECT.
        # Some databases ignore a subquery's ORDER BY.
        statement = self._rows.where(*conditions) if conditions else self._as_written
        with self._connection() as connection:
            result = connection.execution_options(yield_per=size).execute(statement)
            for number, rows in enumerate(result.partitions(size)):
                yield self._frame(rows, 1 + number * size)

    def distinct(self, name: str, most: int) -> pd.DataFrame:
        statement = self._rows.with_only_columns(self.columns[name]).distinct().limit(most)
        with self._connection() as connection:
            return pd.DataFrame({name: connection.scalars(statement).all()})

    def first(self, count: int, *conditions: Any, order: Any = None) -> pd.DataFrame:
        _ = self.columns
        with self._connection() as connection:
            return self._frame(connection.execute(self._rows.where(*conditions).order_by(order).limit(count)).all())

    def as_stored(self, name: str, text: str) -> Any:
        """The text as a value of the column's type, so that its index is used. None if it can be no such value."""
        if name not in self._kinds:
            filled = self._rows.with_only_columns(self.columns[name]).where(self.columns[name].is_not(None))
            with self._connection() as connection:
                if (sample := connection.scalar(filled.limit(1))) is None:
                    return None
            self._kinds[name] = type(sample)
        kind = self._kinds[name]
        if kind in (int, float, Decimal):
            if not re.fullmatch(r"-?[0-9]{1,100}", text):
                return None
            return int(text) if -_BIGINT <= int(text) < _BIGINT else Decimal(text) if kind is Decimal else None
        if kind is uuid.UUID:
            return uuid.UUID(text) if re.fullmatch(r"(?:[0-9a-f]-?){32}", text, re.IGNORECASE) else None
        return text if text.isprintable() else None
