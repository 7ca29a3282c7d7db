"""A turn is one line: readers, guards, commands, the new state with its answers, templates, and the log."""

import copy
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec
import pandas as pd

from ..explainers.ssc import Form
from ..models.base.errors import Notify, ignore
from ..models.cases.sources import one_copy
from ..models.cases.typed import Cases
from ..models.protocol import ReferenceName
from ..models.tables.reader import ReadOptions
from .answers import meta
from .answers.applying import Step
from .dialogue.context import Context
from .dialogue.resources import Options, Resources
from .dialogue.roles import Role, User
from .dialogue.state import VERSION, State
from .dialogue.state_check import checked_state
from .handling import handled
from .logs.writing import Log
from .readers.language_model.endpoint import Endpoint
from .readers.reading import Readers
from .replying.readings import with_readings
from .replying.turn import Part, Turn, turn_of
from .replying.wording import letters, pictures_of, reply_to

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from ..models.base.databases import Database
    from .store.cases import CaseNotes


class Conversation:
    """A conversation about one model: a demo's name, a model file, a loaded or wrapped model, or any fitted
    classifier, which is wrapped with the `cases`.

    The options are those of the command line. `notify` receives warnings about the files that are read.

    >>> Conversation("pizzeria").ask("/decision").answer.split(" (")[0]
    'The group goes in'
    """

    def __init__(
        self,
        model: Any,
        *,
        cases: str | Path | pd.DataFrame | None = None,
        case: str | int | None = None,
        cutoff: float | None = None,
        ssc: Form = "centred",
        reference: ReferenceName | None = None,
        templates: str | Path = "default",
        agent: str | None = None,
        log: str | Path | None = None,
        encoding: str | None = None,
        decimal: Any = None,
        dates: Any = None,
        notify: Notify = ignore,
        recorded: str | None = None,
        margin: float | None = None,
        query: str | None = None,
        letterhead: str | Path | None = None,
        sheet: str | None = None,
        accept: str | Iterable[str] = (),
        role: Role | None = None,
        store: str | Path | None = None,
        reader: str | None = None,
        reader_model: str | None = None,
        reader_timeout: float | None = None,
    ) -> None:
        self._endpoint = Endpoint.of(reader, reader_model, reader_timeout)
        reading = ReadOptions(encoding, decimal, dates, query, sheet)
        self._resources = Resources(
            model,
            Options(
                cases,
                case,
                cutoff,
                ssc,
                reference,
                templates,
                agent,
                log,
                reading,
                recorded,
                margin,
                letterhead,
                accept,
                store,
            ),
            notify,
        )
        self._notify, self._readers_of_roles = notify, dict[Role | None, Readers]()
        self._log = None if log is None else Log(log)
        self._notes: CaseNotes | None = None
        self._shows_pictures = False
        if store is not None:
            from .store import cases as stored  # Only a conversation with a store pays for importing SQLAlchemy.

            self._notes = stored.CaseNotes(store)
        self._start(self._resources.for_user(User(agent or role, role)) if role else self._resources)
        self._context.check()

    def _start(self, resources: Resources) -> None:
        """Readers look up ids and names, so each role has its own."""
        role = resources.user and resources.user.role
        if role not in self._readers_of_roles:
            self._readers_of_roles[role] = Readers(resources, self._notify, self._endpoint)
        self._resources, self._readers = resources, self._readers_of_roles[role]
        self._context = Context(resources, resources.opening)

    def for_user(self, name: str, role: Role) -> Self:
        """A new conversation on the same model and cases, held to this role, and logged under this name."""
        other = copy.copy(self)
        other._start(self._resources.for_user(User(name, role)))
        return other

    @property
    def state(self) -> dict[str, Any]:
        """All that the conversation remembers, as plain JSON values."""
        return msgspec.json.decode(msgspec.json.encode(self._context.state))

    def resumed(self, state: dict[str, Any] | None = None) -> Self:
        """Another conversation on the same model and cases: a new one, or one that goes on from a `state`."""
        resumed = self._resources.opening if state is None else checked_state(state, self._resources)
        if resumed.last is None and self._resources.source:  # Nothing has been asked yet, so it is a new conversation.
            self._resources.source.expire()
        return _starting_from(self, resumed)

    def suggestions(self) -> list[str]:
        """Questions worth asking next."""
        return meta.examples(self._context)

    def ask(self, text: str, case: str | int | None = None) -> Turn:
        """Answer one message, after opening `case` by its id.

        A fault inside it is the answer; only a broken log, store or template raises.
        """
        (draft := drafted(self, text, None if case is None else str(case))).record()
        self._context = draft.after._context
        return draft.turn


@dataclass(frozen=True)
class Draft:
    """A turn that has been worked out. It must not be shown until it is recorded."""

    turn: Turn
    steps: list[Step]
    after: Conversation
    disputed: str
    """The words of any dispute that it notes."""

    def record(self, database: "Connection | None" = None, key: str | None = None) -> None:
        """Write it to the store, in a transaction that may be under way, and to the log, at most once for a `key`."""
        log, notes = self.after._log, self.after._notes
        if notes and database is None:
            with notes.store.writing() as database:
                return self.record(database, key)
        if notes and database:
            notes.add(database, self.steps, self.turn, self.disputed)
        if log:
            log.append(self.turn, self.steps[-1].after, [a for step in self.steps for a in step.answers], key)
        return None


def drafted(conversation: Conversation, text: str, case: str | None = None) -> Draft:
    """Work a turn out, and change nothing."""
    started, asked_at = time.perf_counter(), datetime.now().astimezone()
    replies, notes, before = list[Part](), conversation._notes, conversation._context
    with one_copy() as copies:
        message = handled(text, conversation._readers, before.after(), case)  # A new context asks a database afresh.
        for step in (steps := message.steps):
            replies.append(_adding(reply_to(step, replies), notes and notes.told_after(step)))
            if conversation._shows_pictures:
                replies[-1] = replace(replies[-1], pictures=pictures_of(step))
    if (opening := message.opening) and opening is not steps[0]:
        replies[0] = _adding(replies[0], notes and notes.told_after(opening))
        every_step = [replace(opening, answers=[]), *steps]
    else:
        every_step = steps
    for read_at in (cases.read_at for cases in copies if cases.read_at and cases.read_at < asked_at):
        replies[-1] = _adding(replies[-1], before.resources.renderer.render("older_copy", time=read_at))
    if message.drops_a_dispute:
        replies[-1] = _adding(replies[-1], before.resources.renderer.render("dispute_dropped"))
    said = text if text.strip() or case is None else f"/open {case}"
    turn = with_readings(turn_of(said, steps, replies), message.readings, message.after)
    turn = replace(turn, notices=[*chain(*map(letters, steps))], seconds=time.perf_counter() - started)
    (after := copy.copy(conversation))._context = message.after
    return Draft(turn, every_step, after, message.disputed)


def _adding(part: Part, remark: str | None) -> Part:
    return replace(part, answer=f"{part.answer}\n{remark}") if remark else part


def context_of(conversation: Conversation) -> Context:
    """For the shells. It is no part of the public API."""
    return conversation._context


def log_of(conversation: Conversation) -> Log | None:
    return conversation._log


def store_of(conversation: Conversation) -> "Database | None":
    return conversation._notes and conversation._notes.store


AnyConversation = TypeVar("AnyConversation", bound=Conversation)


def _starting_from(conversation: AnyConversation, state: State) -> AnyConversation:
    other = copy.copy(conversation)
    other._context = Context(conversation._resources, state)
    return other


def at_row(conversation: Conversation, cases: Cases, row: int, is_logged: bool = True) -> Conversation:
    other = _starting_from(conversation, State(VERSION, case=cases.id_at(row), as_opened=cases.record(row)))
    other._log = other._log if is_logged else None
    return other


def at_a_desk(conversation: Conversation) -> Conversation:
    """An agent starts with no case open, unless one was named."""
    resources = conversation._resources
    is_bare = resources.options.agent and resources.options.case is None and resources.source
    return without_a_case(conversation) if is_bare else conversation


def without_a_case(conversation: Conversation) -> Conversation:
    return _starting_from(conversation, State(VERSION))


def show_pictures(conversation: Conversation) -> None:
    """From now on its turns describe their pictures. Only a shell that draws them pays for that."""
    conversation._shows_pictures = True


def warm_up(conversation: Conversation) -> None:
    """Load the encoder now, so that the first question does not wait for it."""
    conversation._readers.warm_up(conversation._context)
