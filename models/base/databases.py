"""Databases through SQLAlchemy: their URLs, errors that hold no password, and transactions that write."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import event
from sqlalchemy.exc import SQLAlchemyError

from .errors import InputError
from .files import existing

_SECONDS_TO_CONNECT, _SECONDS_TO_WAIT = 5, 30
LIBPQ_WAITS = {"connect_timeout": _SECONDS_TO_CONNECT, "tcp_user_timeout": 1000 * _SECONDS_TO_WAIT}
_DURABLE_AND_BRIEF = (
    f"SELECT set_config('lock_timeout', '{_SECONDS_TO_WAIT}s', true),"
    # A server that hangs with the lock must lose it before those who wait give up.
    f" set_config('idle_in_transaction_session_timeout', '{_SECONDS_TO_WAIT // 2}s', true),"
    " set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)"
)


def url_of(text: str) -> sql.URL:
    try:
        url = sql.make_url(re.sub("^postgres:", "postgresql:", text))
    except (SQLAlchemyError, ValueError):
        raise InputError("the database's URL cannot be read. Write it as postgresql://user@host/name.") from None
    if url.host and "@" in f"{url.host}{url.database}":
        raise InputError("the database's URL holds a second @. Put the password in WHYRISK_DB_PASSWORD.")
    if url.drivername == "postgresql" and find_spec("psycopg"):
        url = url.set(drivername="postgresql+psycopg")
    password = os.environ.get("WHYRISK_DB_PASSWORD")
    return url.set(password=password) if password and url.username and not url.password else url


def without_password(url: sql.URL) -> str:
    bare = sql.URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return bare.render_as_string()


@contextmanager
def failing_as(message: str, url: sql.URL) -> Iterator[None]:
    """Turn a database's failure into an `InputError`: the message, a colon, and the cause without the password."""
    try:
        yield
    except ImportError as error:
        advice = ' In whyrisk\'s folder, run: pip install ".[postgres]"' * ("psycopg" in str(error))
        raise InputError(
            f"{without_password(url)} needs the driver '{error.name}', which is not installed.{advice}"
        ) from None
    except SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", error)).strip().splitlines()[:1])
        for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            cause = cause.replace(secret, "***")
        raise InputError(f"{message}: {cause.rstrip('.')}.") from None


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA foreign_keys = ON")


class Database:
    """A SQLite file or a PostgreSQL database that whyrisk writes. `what` it is, such as "log", goes into messages."""

    def __init__(self, place: str | Path, what: str) -> None:
        is_a_url = isinstance(place, str) and "://" in place
        url = url_of(str(place)) if is_a_url else sql.URL.create("sqlite", database=str(place))
        if url.get_backend_name() not in ("sqlite", "postgresql") or url.render_as_string() == "sqlite://":
            raise InputError(f"the {what} must be a file or a PostgreSQL URL, not {without_password(url)}.")
        self.path = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name, self._what = str(self.path or without_password(url)), what
        self._url = sql.URL.create("sqlite", database=str(self.path.absolute())) if self.path else url

    @cached_property
    def _engine(self) -> sql.Engine:
        if self.path is None:
            waits = LIBPQ_WAITS if "psycopg" in self._url.get_driver_name() else {}
            options = {"isolation_level": "READ COMMITTED", "pool_pre_ping": True, "connect_args": waits}
            return sql.create_engine(self._url, hide_parameters=True, **options)
        options = {"timeout": _SECONDS_TO_WAIT, "isolation_level": None}
        # No connection is kept, as the file may be moved or replaced between two transactions.
        engine = sql.create_engine(self._url, hide_parameters=True, poolclass=sql.NullPool, connect_args=options)
        event.listen(engine, "connect", _prepare_sqlite)
        return engine

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        if self.path:
            existing(self.path)
        with failing_as(f"the {self._what} {self.name} cannot be read", self._url), self._engine.connect() as opened:
            yield opened

    @contextmanager
    def writing(self, lock: int | None = None) -> Iterator[sql.Connection]:
        """One transaction, which is on the disk when the block ends. A new file is for its owner alone.

        Transactions with the same `lock` run one at a time. In SQLite, all do.
        """
        failure = f"the {self._what} {self.name} cannot be written"
        try:
            if self.path and not (self.path.exists() and self.path.stat().st_size):
                self.path.touch(0o600)
                self.path.chmod(0o600 if self.path.stat().st_mode & 0o200 else 0o400)
            if self.path and not self.path.stat().st_mode & 0o200:
                raise InputError(f"{failure}: the file is read-only.")
        except OSError as error:
            raise InputError(f"{failure}: {error.strerror}.") from error
        with failing_as(failure, self._url), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.path else _DURABLE_AND_BRIEF)
            if lock is not None and not self.path:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(lock)))
            yield connection

    def scrub(self, *tables: sql.Table) -> None:
        """Rid SQLite's files of all that was deleted. PostgreSQL frees the space in these tables for reuse."""
        failure = f"what was erased may still be in the free space of the {self._what} {self.name}, until a rerun"
        with failing_as(failure, self._url), self._engine.connect() as connection:
            connection = connection.execution_options(isolation_level="AUTOCOMMIT")
            for table in () if self.path else tables:
                connection.exec_driver_sql(
                    f"VACUUM ANALYZE {connection.dialect.identifier_preparer.format_table(table)}"
                )
            if self.path:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise InputError(f"{failure}: another program is still reading its write-ahead file.")
