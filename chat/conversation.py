"""A turn is one line: readers, guards, commands, the new state with its answers, templates, and the log."""

import copy
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
import pandas as pd

from ..explainers.ssc import Form
from ..models.base.errors import Notify, ignore
from ..models.cases.sources import one_copy
from ..models.cases.typed import Cases
from ..models.protocol import ReferenceName
from ..models.tables.reader import ReadOptions
from .answers import meta
from .dialogue.context import Context
from .dialogue.resources import Options, Resources
from .dialogue.state import VERSION, State
from .dialogue.state_check import checked_state
from .handling import handled
from .logs.writing import Log
from .readers.reading import Readers
from .replying.readings import with_readings
from .replying.turn import Part, Turn, turn_of
from .replying.wording import letters, reply_to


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
    ) -> None:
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
            ),
            notify,
        )
        self._readers = Readers(self._resources, notify)
        self._log = None if log is None else Log(log)
        self._context = Context(self._resources, self._resources.opening)
        self._context.check()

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

    def ask(self, text: str) -> Turn:
        """Answer one message. A fault inside it is the answer; only a broken log or template raises."""
        started, asked_at = time.perf_counter(), datetime.now().astimezone()
        replies = list[Part]()
        with one_copy() as copies:
            message = handled(text, self._readers, self._context.after())  # A new context asks a database afresh.
            for step in (steps := message.steps):
                replies.append(reply_to(step, replies))
        for read_at in (cases.read_at for cases in copies if cases.read_at and cases.read_at < asked_at):
            remark = self._resources.renderer.render("older_copy", time=read_at)
            replies[-1] = replace(replies[-1], answer=f"{replies[-1].answer}\n{remark}")
        turn = with_readings(turn_of(text, steps, replies), message.readings, message.after)
        turn = replace(turn, notices=[*chain(*map(letters, steps))], seconds=time.perf_counter() - started)
        if self._log:
            self._log.append(turn, steps[-1].after, [answer for step in steps for answer in step.answers])
        self._context = message.after
        return turn


def context_of(conversation: Conversation) -> Context:
    """For the shells. It is no part of the public API."""
    return conversation._context


def log_of(conversation: Conversation) -> Log | None:
    return conversation._log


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


def warm_up(conversation: Conversation) -> None:
    """Load the encoder now, so that the first question does not wait for it."""
    context = conversation._context
    conversation._readers.requests("does the first column matter", context)[0].resolved(context)
