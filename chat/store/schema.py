"""The store's tables. A change to them raises `VERSION`, and migrates older stores.

All that is about a case can be found by its id: in `calls` and `disputes` by `case_id`, and in `conversations` through
`mentions`. Deleting a conversation deletes its turns and mentions.
"""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Boolean, Column, Integer, Table, Text

VERSION = 1
TABLES = sql.MetaData()


class _Moment(sql.TypeDecorator[datetime]):
    """A time with its zone. It is stored in UTC, since SQLite keeps no zone."""

    impl, cache_ok = sql.DateTime, True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _of_a_conversation() -> Column[str]:
    return Column("conversation", sql.ForeignKey("whyrisk_conversations.key", ondelete="CASCADE"), primary_key=True)


versions = Table("whyrisk_store", TABLES, Column("version", Integer, primary_key=True, autoincrement=False))
users = Table(
    "whyrisk_users",
    TABLES,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("token_hash", Text, unique=True),  # None once the user is removed.
    Column("added", _Moment, nullable=False),
)
conversations = Table(
    "whyrisk_conversations",
    TABLES,
    Column("key", Text, primary_key=True),
    Column("user_name", Text, nullable=False, index=True),
    Column("role", Text, nullable=False),
    Column("is_of_the_api", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    Column("turn_count", Integer, nullable=False),
    Column("started", _Moment, nullable=False),
    Column("used", _Moment, nullable=False, index=True),
)
"""A tab of the page or, with a single turn, a reply that the API keeps for a repeated `request_id`."""
turns = Table(
    "whyrisk_turns",
    TABLES,
    _of_a_conversation(),
    Column("number", Integer, primary_key=True),
    Column("changes_the_call", Boolean, nullable=False),
    Column("content", Text, nullable=False),
)
mentions = Table(
    "whyrisk_mentions", TABLES, _of_a_conversation(), Column("case_id", Text, primary_key=True, index=True)
)
calls = Table(
    "whyrisk_calls",
    TABLES,
    Column("case_id", Text, nullable=False, index=True),
    Column("user_name", Text, nullable=False),
    Column("time", _Moment, nullable=False),
)
disputes = Table(
    "whyrisk_disputes",
    TABLES,
    Column("number", Integer, primary_key=True),
    Column("case_id", Text, index=True),  # None for a case that was typed in.
    Column("user_name", Text, nullable=False),
    Column("time", _Moment, nullable=False),
    Column("subject", Text, nullable=False),
    Column("message", Text, nullable=False),  # Empty if it spoke of another case too.
    Column("resolved_by", Text),
    Column("resolved", _Moment, index=True),
    Column("note", Text),
    sqlite_autoincrement=True,  # The number of an erased dispute is not given out again.
)
