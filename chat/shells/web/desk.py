"""Conversations that live in the store, so that any server can take the next turn, and takes it only once.

A turn is worked out first, which changes nothing. Then one transaction claims its place in the conversation, logs it,
and commits. Of two servers with the same turn, only the one that wins the claim logs it. If a server dies between the
log and the commit, the retry finds the log's entry by its key, and does not add another.
"""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from ....models.base.errors import InputError, Notify
from ...conversation import Conversation, Draft, at_a_desk, context_of, drafted, show_pictures, store_of, without_a_case
from ...dialogue.roles import User
from ...replying.readings import in_words
from ...replying.turn import Turn
from ...store import conversations
from ...store.conversations import Stored
from ...store.database import MemoryStore, Store
from ..view import lender_of, view_of

_A_CALL = ("", "/why", "/why top", "/recourse", "/say", "/notice", "/dispute", "/status", "/close")
_A_REVIEW = ("/rates", "/performance")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def as_plain_json(value: Any) -> Any:
    return msgspec.to_builtins(value, enc_hook=lambda number: number.item())


@dataclass(frozen=True)
class Tab:
    """A page's conversation, as it stood when it was read from the store."""

    user: User | None
    conversation: Conversation
    stored: Stored


class Desk:
    def __init__(self, opening: Conversation, notify: Notify) -> None:
        self._opening, self.notify = opening, notify
        self.store: Store = store_of(opening) or MemoryStore()

    @property
    def lender(self) -> str:
        return lender_of(context_of(self._opening).resources)

    def opening_for(self, user: User | None) -> Conversation:
        return at_a_desk(self._opening.for_user(user.name, user.role) if user else self._opening)

    def new_tab(self, user: User | None, has_a_case: bool = True) -> Tab:
        """`has_a_case` keeps any case that the server was told to start with."""
        opening = self.opening_for(user) if has_a_case else without_a_case(self.opening_for(user))
        conversation = opening.resumed(opening.state)
        with self.store.writing() as database:
            conversations.start(database, stored := Stored(secrets.token_urlsafe(16), conversation.state), user)
        return Tab(user, conversation, stored)

    def tab(self, user: User | None, key: str) -> Tab | None:
        """None if the conversation is another user's, is gone, or no longer fits the model and its cases."""
        with self.store.reading() as database:
            stored = conversations.find(database, key, user)
        opening = self.opening_for(user)
        try:
            return stored and Tab(user, opening.resumed(stored.state), stored)
        except InputError:
            return None

    def turns(self, tab: Tab, start: int = 0, stop: int | None = None) -> list[Turn]:
        with self.store.reading() as database:
            found = conversations.contents(database, tab.stored.key, range(start, stop or tab.stored.turn_count))
        return msgspec.convert(found, list[Turn])

    def start_of_the_call(self, tab: Tab, turns_ago: int = 0) -> int:
        with self.store.reading() as database:
            return conversations.start_of_the_call(database, tab.stored.key, tab.stored.turn_count - 1 - turns_ago)

    def ask(self, tab: Tab, text: str, case: str | None = None) -> Tab | None:
        """The tab after this turn. None if another turn came first."""
        show_pictures(tab.conversation)
        draft = drafted(tab.conversation, text, case)
        after, turn = Stored(tab.stored.key, draft.after.state, tab.stored.turn_count + 1), draft.turn
        shown = replace(turn, replies=[replace(part, evaluations=()) for part in turn.replies], notices=(), html=None)
        shown = replace(shown, in_words=in_words(turn, draft.steps))
        changes_the_call = any(part.changes_the_call for part in turn.replies)
        with self.store.writing() as database:
            if not conversations.add_turn(database, after, as_plain_json(shown), _cases_in(draft), changes_the_call):
                return None
            draft.record(database, _key_in_the_log(after, turn))
        return Tab(tab.user, draft.after, after)

    def kept_reply(self, user: User | None, key: str) -> Any | None:
        with self.store.reading() as database:
            found = conversations.find(database, key, user, is_of_the_api=True)
            return found and next(iter(conversations.contents(database, key, range(1))), None)

    def keep_reply(self, user: User | None, key: str, draft: Draft, reply: Any) -> bool:
        """Record an API's turn, and keep its reply under the key. False if another request did so first."""
        with self.store.writing() as database:
            if not conversations.start(database, Stored(key, {}), user, is_of_the_api=True):
                return False
            conversations.add_turn(database, stored := Stored(key, {}, 1), reply, _cases_in(draft))
            draft.record(database, _key_in_the_log(stored, draft.turn))
        return True

    def rehearse(self) -> None:
        """Work out a call, unrecorded, so that no caller waits for a template to compile or a module to load."""
        source = context_of(self._opening).resources.source
        if source is None or not (first := source.first(1)).rows:
            return
        case = context_of(self._opening).resources.example_case or first.id_at(0)
        for text in (*_A_CALL, *(() if source.is_live else _A_REVIEW)):
            view_of(drafted(self._opening, text, case).after)

    def expire(self) -> None:
        with self.store.writing() as database:
            conversations.expire(database)


def _key_in_the_log(after: Stored, turn: Turn) -> str:
    """A retry that gets other words is logged anew, and so is a `request_id` that is used again after it expired."""
    return digest(after.key, after.turn_count, turn.text, turn.answer, str(datetime.now(UTC).date()))


def _cases_in(draft: Draft) -> Iterator[str]:
    """Every case that the turn spoke of, or that the state after it remembers."""
    state = context_of(draft.after).state
    of_parts = (case for part in draft.turn.replies for case in (part.case, *part.other_cases))
    remembered = (
        state.case,
        state.earlier_case,
        state.closed and state.closed.case,
        *state.callers,
        *state.listed_cases,
    )
    return filter(None, (*of_parts, *remembered))
