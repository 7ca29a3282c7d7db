"""Opening the store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from ...models.base.databases import Database
from ...models.base.documents import check_version
from ...models.base.errors import InputError
from .schema import TABLES, VERSION, versions

_LOCK_FOR_CREATING = 0x57485953  # "WHYS"


def open_store(place: str | Path, may_create: bool = True) -> Database:
    """The store in a file or at a URL. An empty one gets its tables."""
    store = Database(place, "store")
    with store.writing(_LOCK_FOR_CREATING) if may_create else store.reading() as database:
        if versions.name in (found := sql.inspect(database).get_table_names()):
            check_version(database.scalar(sql.select(versions.c.version)), VERSION, f"the store {store.name}")
        elif (found and store.path) or not may_create:
            raise InputError(f"{store.name} is not a whyrisk store.")
        else:
            TABLES.create_all(database)
            database.execute(versions.insert().values(version=VERSION))
    return store


class MemoryStore:
    """For a page without `--store`: nothing reaches the disk."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._engine = sql.create_engine(
            "sqlite://", poolclass=sql.StaticPool, connect_args={"check_same_thread": False}
        )
        with self.writing() as database:
            database.exec_driver_sql("PRAGMA foreign_keys = ON")
            TABLES.create_all(database)

    @contextmanager
    def writing(self) -> Iterator[sql.Connection]:
        with self._lock, self._engine.begin() as database:
            yield database

    reading = writing


Store = Database | MemoryStore


def insert_if_new(database: sql.Connection, table: sql.Table, *rows: dict[str, Any]) -> bool:
    """Whether any row was new. On PostgreSQL it waits for another transaction that is inserting the same key."""
    insert = (sqlite if database.dialect.name == "sqlite" else postgresql).insert(table).on_conflict_do_nothing()
    return bool(rows) and bool(database.execute(insert.returning(*table.primary_key), list(rows)).all())


def storable(text: str) -> str:
    """PostgreSQL's text can hold no NUL, and neither database takes half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "?")
