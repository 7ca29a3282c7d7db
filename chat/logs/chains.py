"""Where a log is kept: numbered records, each chained to the one before by a hash, and an index of them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from ...models.base.databases import Database
from ...models.base.documents import check_version
from ...models.base.errors import InputError
from .terms import ERASURE, UNFILED, Filed, Term

VERSION = 1
FIRST_LINK = "0" * 64
_APPLICATION_ID = 0x57485952  # "WHYR". It is also the number of PostgreSQL's lock on the chain.
_ROWS_AT_ONCE = 200
_MONTHLY_FILES = "[0-9][0-9][0-9][0-9]-[0-9][0-9].sqlite"

Row = tuple[int, str, str]
"""A record's number, its text and its hash."""


def link(previous: str, number: int, record: str) -> str:
    return hashlib.sha256(f"{previous}\n{number}\n{record}".encode(errors="replace")).hexdigest()


def _indexed(term: Term) -> str:
    """A term in a form that every database can index, whatever its length and characters."""
    return hashlib.sha256(json.dumps(term).encode()).hexdigest()[:32]


def _tables(prefix: str) -> tuple[sql.Table, sql.Table]:
    schema, whole = sql.MetaData(), sql.BigInteger().with_variant(sql.Integer(), "sqlite")
    turns = sql.Table(
        f"{prefix}turns",
        schema,
        sql.Column("number", whole, primary_key=True, autoincrement=False),
        sql.Column("record", sql.Text, nullable=False),
        sql.Column("hash", sql.Text, nullable=False),
    )
    terms = sql.Table(
        f"{prefix}terms",
        schema,
        sql.Column("term", sql.Text, primary_key=True),
        sql.Column("number", whole, primary_key=True, index=True),
        sqlite_with_rowid=False,
    )
    return turns, terms


@cache
def _highest(table: sql.Table) -> sql.ScalarSelect[int]:
    return sql.select(sql.func.coalesce(sql.func.max(table.c.number), 0)).scalar_subquery()


_IN_SQLITE, _IN_POSTGRESQL = _tables(""), _tables("whyrisk_log_")
_FORMAT = sql.Table("whyrisk_log_format", sql.MetaData(), sql.Column("version", sql.Integer, nullable=False))


class Chain:
    """The chain in one SQLite file, or in one PostgreSQL database."""

    def __init__(self, place: str | Path, month: str | None = None) -> None:
        self.database, self.month = Database(place, "log"), month
        self.turns, self.terms = _IN_SQLITE if self.database.path else _IN_POSTGRESQL
        self._is_set_up = False

    def _has(self, connection: sql.Connection, table: sql.Table) -> bool:
        return sql.inspect(connection).has_table(table.name)

    def _is_empty(self, connection: sql.Connection) -> bool:
        if self.database.path:
            return not connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar()
        return not self._has(connection, _FORMAT)

    def _check_format(self, connection: sql.Connection) -> None:
        if self.database.path:
            is_a_log = connection.exec_driver_sql("PRAGMA application_id").scalar() == _APPLICATION_ID
        else:
            is_a_log = self._is_set_up or self._has(connection, _FORMAT)
        if not is_a_log:
            raise InputError(f"{self.database.name} is not a whyrisk log.")
        version = sql.text("PRAGMA user_version") if self.database.path else sql.select(_FORMAT.c.version)
        check_version(connection.scalar(version), VERSION, self.database.name)

    def _set_up(self, connection: sql.Connection) -> None:
        if self._is_empty(connection):
            self.turns.create(connection)
            if self.database.path:
                connection.exec_driver_sql(f"PRAGMA application_id = {_APPLICATION_ID}")
                connection.exec_driver_sql(f"PRAGMA user_version = {VERSION}")
            else:
                _FORMAT.create(connection)
                connection.execute(_FORMAT.insert().values(version=VERSION))
        self._check_format(connection)
        self.terms.create(connection, checkfirst=True)

    def _mend_the_index(self, connection: sql.Connection) -> None:
        """An earlier release may have added rows, or a backup of the turns may have been restored."""
        ends = connection.execute(sql.select(_highest(self.turns), _highest(self.terms))).one()
        if ends[0] > ends[1]:
            unfiled = sql.select(sql.literal(_indexed(UNFILED)), self.turns.c.number).where(
                self.turns.c.number > ends[1]
            )
            connection.execute(self.terms.insert().from_select(["term", "number"], unfiled))
        elif ends[0] < ends[1]:
            connection.execute(self.terms.delete().where(self.terms.c.number > ends[0]))

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        """A transaction during which nobody else adds to the chain."""
        with self.database.writing(_APPLICATION_ID) as connection:
            (self._check_format if self._is_set_up else self._set_up)(connection)
            self._mend_the_index(connection)
            yield connection
        self._is_set_up = not self.database.path  # A file may be replaced at any time.

    def last(self, connection: sql.Connection) -> tuple[int, str]:
        """The number and the hash of the last record."""
        turns = self.turns.c
        found = connection.execute(sql.select(turns.number, turns.hash).order_by(turns.number.desc()).limit(1)).first()
        return (found.number, found.hash) if found else (0, FIRST_LINK)

    def add(self, connection: sql.Connection, records: Sequence[Filed]) -> None:
        """Add records, each with at least one term, in a transaction from `writing`."""
        last, previous = self.last(connection)
        rows, entries = [], []
        for number, (record, terms) in enumerate(records, last + 1):
            rows.append({"number": number, "record": record, "hash": (previous := link(previous, number, record))})
            entries += [{"term": _indexed(term), "number": number} for term in terms]
        if records:
            connection.execute(self.turns.insert(), rows)
            connection.execute(self.terms.insert(), entries)

    def replace(self, connection: sql.Connection, rows: Sequence[Row], terms: Mapping[int, list[Term]]) -> None:
        """Overwrite rows, and the terms of some of them. Only an erasure may."""
        wanted = sql.bindparam("wanted")
        values = [{"wanted": number, "record": record, "hash": stored_hash} for number, record, stored_hash in rows]
        connection.execute(self.turns.update().where(self.turns.c.number == wanted), values)
        if terms:
            connection.execute(self.terms.delete().where(self.terms.c.number == wanted), [{"wanted": n} for n in terms])
        if entries := [{"term": _indexed(term), "number": n} for n in terms for term in terms[n]]:
            connection.execute(self.terms.insert(), entries)

    def erasure_count(self, connection: sql.Connection | None = None) -> int:
        """If it has changed, then rows that were read meanwhile may not fit together."""
        if connection is None:
            with self.database.reading() as connection:
                return self.erasure_count(connection) if self._has(connection, self.terms) else 0
        erasures = self.terms.c.term == _indexed(ERASURE), self.terms.c.number == self.turns.c.number
        return connection.scalar(sql.select(sql.func.count()).where(*erasures)) or 0

    def record_under(self, connection: sql.Connection, term: Term) -> str | None:
        numbers = sql.select(self.terms.c.number).where(self.terms.c.term == _indexed(term))
        return connection.scalar(sql.select(self.turns.c.record).where(self.turns.c.number.in_(numbers)))

    def batch(
        self, connection: sql.Connection, past: int | None, term: Term | None = None, backwards: bool = False
    ) -> list[Row]:
        """The next rows past a number. With a term, only those that have it, and those that the index lacks."""

        def following(select: Any, number: sql.Column[int]) -> Any:
            select = select if past is None else select.where(number < past if backwards else number > past)
            return select.order_by(number.desc() if backwards else number).limit(_ROWS_AT_ONCE)

        turns, terms = self.turns.c, self.terms.c
        rows = sql.select(turns.number, sql.cast(turns.record, sql.Text), sql.cast(turns.hash, sql.Text))
        if term is not None:
            sources = [(terms.number, terms.term == _indexed(wanted)) for wanted in (term, UNFILED)]
            firsts = [
                following(sql.select(number).where(condition), number).subquery().select()
                for number, condition in (*sources, (turns.number, turns.number > _highest(self.terms)))
            ]
            rows = rows.where(turns.number.in_(sql.union_all(*firsts)))
        found: Any = connection.execute(following(rows, turns.number))
        return list(map(tuple, found))

    def rows(self, term: Term | None = None, past: int | None = None, backwards: bool = False) -> Iterator[Row]:
        """All that `batch` gives. No lock is held between batches, so a slow reader blocks no writer."""
        with self.database.reading() as connection:
            if self.month and self._is_empty(connection):  # Its first writer has only just made the file.
                return
            self._check_format(connection)
            term = term if term and self._has(connection, self.terms) else None
            while batch := self.batch(connection, past, term, backwards):
                connection.rollback()
                yield from batch
                past = batch[-1][0]

    def record_under_key(self, key: str) -> str | None:
        with self.database.reading() as connection:
            return self.record_under(connection, ("key", key)) if self._has(connection, self.terms) else None

    def scrub(self) -> None:
        self.database.scrub(self.turns, self.terms)


class Place:
    """A log as the user names it: a file, a PostgreSQL URL, or a folder with a file for each month."""

    def __init__(self, place: str | Path) -> None:
        self._whole = Chain(place)
        self.name, path = self._whole.database.name, self._whole.database.path
        self._folder = path if path and path.is_dir() else None
        self._months: dict[str, Chain] = {}

    def _of_month(self, month: str) -> Chain:
        assert self._folder
        if month not in self._months:
            self._months[month] = Chain(self._folder / f"{month}.sqlite", month)
        return self._months[month]

    def chains(self, since: datetime | None = None) -> list[Chain]:
        """Oldest first, leaving out the months that had ended by `since`."""
        if self._folder is None:
            return [self._whole]
        if not (months := sorted(path.stem for path in self._folder.glob(_MONTHLY_FILES))):
            raise InputError(f"the folder {self.name} holds no log: it has no file named as 2026-01.sqlite is.")
        first = since.astimezone(UTC).isoformat()[:7] if since else ""
        return [self._of_month(month) for month in months if month >= first]

    def other_files(self) -> list[str]:
        """The files in a log's folder that are no month of it, such as copies."""
        files = self._folder.iterdir() if self._folder else ()
        return sorted(
            file.name for file in files if not file.match(_MONTHLY_FILES) and not file.match(f"{_MONTHLY_FILES}-*")
        )

    def append(self, records: Sequence[Filed], key: str | None = None) -> str | None:
        """Add records in one transaction. If some were added under this key before, return the first of those."""
        chain, today = self._whole, datetime.now(UTC)
        if self._folder:
            chain, before = self._of_month(f"{today:%Y-%m}"), f"{today.replace(day=1) - timedelta(1):%Y-%m}"
            may_be_in_last_month = key is not None and (self._folder / f"{before}.sqlite").exists()
            if may_be_in_last_month and (earlier := self._of_month(before).record_under_key(key or "")):
                return earlier
        with chain.writing() as connection:
            if key is not None:
                if earlier := chain.record_under(connection, ("key", key)):
                    return earlier
                records = [(records[0][0], [*records[0][1], ("key", key)]), *records[1:]]
            chain.add(connection, records)
        return None
