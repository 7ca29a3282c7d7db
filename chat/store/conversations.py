"""Conversations with their turns. Each is its user's alone, and expires when it has been idle."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sql

from ...models.base import limits
from ..dialogue.roles import User
from .database import insert_if_new, storable
from .schema import conversations, mentions, turns

_IDLE = timedelta(hours=limits.IDLE_HOURS)
_KEY = sql.bindparam("wanted")
_FOUND = sql.select(conversations.c.state, conversations.c.turn_count).where(
    conversations.c.key == _KEY,
    conversations.c.user_name == sql.bindparam("user_name"),
    conversations.c.role == sql.bindparam("role"),
    conversations.c.is_of_the_api == sql.bindparam("is_of_the_api"),
)
_MOVED_ON = conversations.update().where(
    conversations.c.key == _KEY, conversations.c.turn_count == sql.bindparam("number")
)
_OF_THE_CONVERSATION = turns.c.conversation == _KEY
_TURNS = sql.select(turns.c.content).where(
    _OF_THE_CONVERSATION, turns.c.number >= sql.bindparam("start"), turns.c.number < sql.bindparam("stop")
)
_START_OF_THE_CALL = sql.select(sql.func.max(turns.c.number)).where(
    _OF_THE_CONVERSATION, turns.c.changes_the_call, turns.c.number <= sql.bindparam("number")
)


@dataclass(frozen=True)
class Stored:
    """A conversation as it stood when it was read."""

    key: str
    state: dict[str, Any]
    turn_count: int = 0


def _owned_by(user: User | None, is_of_the_api: bool) -> dict[str, Any]:
    return {"user_name": user.name if user else "", "role": user.role if user else "", "is_of_the_api": is_of_the_api}


def start(database: sql.Connection, stored: Stored, user: User | None, is_of_the_api: bool = False) -> bool:
    """False if the key is taken."""
    now = datetime.now(UTC)
    row = {"key": stored.key, "state": json.dumps(stored.state), "turn_count": 0, "started": now, "used": now}
    is_new = insert_if_new(database, conversations, row | _owned_by(user, is_of_the_api))
    if is_new:
        _mention(database, stored.key, filter(None, [stored.state.get("case")]))
    return is_new


def find(database: sql.Connection, key: str, user: User | None, is_of_the_api: bool = False) -> Stored | None:
    row = database.execute(_FOUND, {"wanted": storable(key), **_owned_by(user, is_of_the_api)}).first()
    return Stored(key, json.loads(row.state), row.turn_count) if row else None


def add_turn(
    database: sql.Connection, after: Stored, content: Any, cases: Iterable[str], changes_the_call: bool = False
) -> bool:
    """Keep the turn that leads to `after`. False if another turn came first, or the conversation is gone."""
    number = after.turn_count - 1
    moved = {"state": json.dumps(after.state), "turn_count": after.turn_count, "used": datetime.now(UTC)}
    if database.execute(_MOVED_ON, {"wanted": after.key, "number": number, **moved}).rowcount != 1:
        return False
    turn = {"number": number, "changes_the_call": changes_the_call, "content": json.dumps(content)}
    database.execute(turns.insert(), {"conversation": after.key, **turn})
    _mention(database, after.key, cases)
    return True


def _mention(database: sql.Connection, key: str, cases: Iterable[str]) -> None:
    insert_if_new(database, mentions, *({"conversation": key, "case_id": case} for case in set(map(storable, cases))))


def contents(database: sql.Connection, key: str, numbers: range) -> list[Any]:
    wanted = {"wanted": key, "start": numbers.start, "stop": numbers.stop}
    return list(map(json.loads, database.scalars(_TURNS.order_by(turns.c.number), wanted)))


def start_of_the_call(database: sql.Connection, key: str, number: int) -> int:
    """The number of the turn that began the call which was live after this turn."""
    return database.scalar(_START_OF_THE_CALL, {"wanted": key, "number": number}) or 0


def expire(database: sql.Connection) -> None:
    """Delete the idle conversations, and each user's oldest beyond the limit."""
    database.execute(conversations.delete().where(conversations.c.used < datetime.now(UTC) - _IDLE))
    of_a_user = conversations.c.user_name, conversations.c.is_of_the_api
    place = sql.func.row_number().over(partition_by=of_a_user, order_by=conversations.c.used.desc())
    placed = sql.select(conversations.c.key, place.label("place")).subquery()
    surplus = sql.select(placed.c.key).where(placed.c.place > limits.CONVERSATIONS)
    database.execute(conversations.delete().where(conversations.c.key.in_(surplus)))
