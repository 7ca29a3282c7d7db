"""Erasing from the store.

A conversation goes whole, as its state remembers earlier calls. A server that is answering in it cannot write it back.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql

from ...models.base.databases import Database
from ..logs.customer import Customer, texts_in
from ..logs.redacting import ERASED
from .database import storable
from .schema import TABLES, calls, conversations, disputes, mentions, turns

_KEYS_AT_ONCE = 200
_AS_A_TURN = {"understood": {"intents": [], "case": None, "top": None, "where": [], "changes": []}, "inputs": None}
"""What a message that a state remembers lacks of a turn."""
_SAME_TURN = timedelta(minutes=1)
"""The store and the log each take the time of a turn for themselves."""


def _removing(store: Database, is_meant: bool, chosen: Sequence[tuple[sql.Table, Any]]) -> Counter[str]:
    counts = Counter[str]()
    with store.writing() if is_meant else store.reading() as database:
        for table, condition in chosen:
            if is_meant:
                counts[table.name] += database.execute(table.delete().where(condition)).rowcount
            else:
                count = sql.select(sql.func.count()).select_from(table).where(condition)
                counts[table.name] += database.execute(count).scalar_one()
    return counts


def erase_before(store: Database, before: datetime, is_meant: bool) -> Counter[str]:
    """How many rows of each table are erased or, unless it `is_meant`, would be."""
    times = conversations.c.started, calls.c.time, disputes.c.time
    return _removing(store, is_meant, [(time.table, time < before) for time in times])


def _in_batches(keys: list[Any]) -> Iterator[list[Any]]:
    return (keys[first : first + _KEYS_AT_ONCE] for first in range(0, len(keys), _KEYS_AT_ONCE))


def _holds(document: Any, customer: Customer, about: set[str]) -> bool:
    """Whether a stored turn or state names the customer, or has their values as a typed-in case."""
    if isinstance(document, list):
        return any(_holds(item, customer, about) for item in document)
    if not isinstance(document, dict):
        return isinstance(document, str) and customer.is_named_in(document, about)
    text, typed = document.get("text"), document.get("typed")
    if isinstance(text, str) and (
        customer.is_named_by(_AS_A_TURN | document, about) or text in customer.typed_openings
    ):
        return True
    inputs = {change["feature"]: change["value"] for change in typed} if isinstance(typed, list) else None
    return customer.is_subject_of({"case": None, "inputs": inputs}) or _holds(list(document.values()), customer, about)


def _conversations_of(store: Database, customer: Customer) -> Iterator[str]:
    with store.reading() as database:
        for keys in _in_batches(list(database.scalars(sql.select(conversations.c.key)))):
            about, documents = defaultdict(set), defaultdict(list)
            for key, case in database.execute(sql.select(mentions).where(mentions.c.conversation.in_(keys))):
                about[key].add(case)
            for column, content in (
                (conversations.c.key, conversations.c.state),
                (turns.c.conversation, turns.c.content),
            ):
                for key, document in database.execute(sql.select(column, content).where(column.in_(keys))).all():
                    documents[key].append(document)
            for key in keys:
                is_mentioned = storable(customer.case) in about[key] or customer.is_among(about[key])
                if is_mentioned or _holds([*map(json.loads, documents[key])], customer, about[key]):
                    yield key


def erase_customer(store: Database, customer: Customer, is_meant: bool) -> Counter[str]:
    """The same for a customer. In another customer's dispute, only the words that name them go."""
    case, keys = storable(customer.case), list(_conversations_of(store, customer))
    with store.reading() as database:
        others = database.execute(sql.select(disputes).where(disputes.c.case_id.is_distinct_from(case))).all()
    of_typed_cases, reworded = [], {}
    for dispute in others:
        typed = customer.typed_messages if dispute.case_id is None else ()
        words = {field: dispute._mapping[field] or "" for field in ("subject", "message", "note")}
        about = set(texts_in(dispute.case_id))
        if any(storable(text) == dispute.message and abs(time - dispute.time) < _SAME_TURN for text, time in typed):
            of_typed_cases.append(dispute.number)
        elif naming := {field: ERASED for field, text in words.items() if customer.is_named_in(text, about, True)}:
            reworded[dispute.number] = naming
    if is_meant and reworded:
        with store.writing() as database:
            for number, naming in reworded.items():
                database.execute(disputes.update().where(disputes.c.number == number).values(naming))
    chosen = [
        *((conversations, conversations.c.key.in_(batch)) for batch in _in_batches(keys)),
        (calls, calls.c.case_id == case),
        (disputes, (disputes.c.case_id == case) | disputes.c.number.in_(of_typed_cases)),
    ]
    return _removing(store, is_meant, chosen) + Counter(reworded=len(reworded))


def scrub(store: Database) -> None:
    store.scrub(*TABLES.sorted_tables)
