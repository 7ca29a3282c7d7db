"""Named users. A token is shown once, and only its hash is kept."""

import hashlib
import secrets
from datetime import UTC, datetime

import sqlalchemy as sql

from ...models.base import limits
from ...models.base.errors import InputError, quoted, unknown
from ..dialogue.roles import User
from .schema import conversations, users

_IS_CURRENT = users.c.token_hash.is_not(None)
_CURRENT = sql.select(users.c.name, users.c.role).where(_IS_CURRENT)
_BY_HASH = _CURRENT.where(users.c.token_hash == sql.bindparam("hash"))
_BY_NAME = _CURRENT.where(sql.func.lower(users.c.name) == sql.func.lower(sql.bindparam("name")))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def cookie_of(token: str) -> str:
    """What a browser keeps. It does not give the token, and what the store keeps gives neither."""
    return _hash(f"page {token}")


def checked_name(name: str) -> str:
    limits.check("the length of the user's name", len(name), limits.NAME_CHARACTERS)
    if not name.strip() or not name.isprintable():
        raise InputError("a user needs a name of printable characters.")
    return name.strip()


def add(database: sql.Connection, user: User) -> str:
    """The new user's token."""
    name, token = checked_name(user.name), secrets.token_hex(24)
    if found := named(database, name):
        raise InputError(f"{quoted(found.name)} is a user already. For a new token or role, remove the user first.")
    database.execute(users.delete().where(users.c.name == name))
    row = {"name": name, "role": user.role, "token_hash": _hash(cookie_of(token)), "added": datetime.now(UTC)}
    database.execute(users.insert(), row)
    return token


def remove(database: sql.Connection, name: str) -> None:
    """The row stays, so that removing the last user does not open the desk to the server's token again."""
    if (user := named(database, checked_name(name))) is None:
        raise unknown("user", name, [user.name for user in listed(database)])
    database.execute(users.update().where(users.c.name == user.name).values(token_hash=None))
    database.execute(conversations.delete().where(conversations.c.user_name == user.name))


def listed(database: sql.Connection) -> list[User]:
    return [User(*row) for row in database.execute(_CURRENT.order_by(users.c.name))]


def named(database: sql.Connection, name: str) -> User | None:
    """In any letter case, since sign-on proxies differ in that."""
    return User(*row) if (row := database.execute(_BY_NAME, {"name": name}).first()) else None


def with_cookie(database: sql.Connection, cookie: str) -> User | None:
    return User(*row) if (row := database.execute(_BY_HASH, {"hash": _hash(cookie)}).first()) else None


def has_had_users(database: sql.Connection) -> bool:
    return database.execute(sql.select(users.c.name).limit(1)).first() is not None
