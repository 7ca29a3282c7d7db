"""A turn is one straight line: text and state, readings, commands, new state and records, templates, reply."""

import copy
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from ..explainers.ssc import Form
from ..models.base import limits
from ..models.base.errors import InputError, Notify, ignore
from ..models.cases.sources import one_copy
from ..models.cases.typed import Cases
from ..models.protocol import ReferenceName
from ..models.tables.reader import ReadOptions
from .answers import meta
from .answers.answer import Answer
from .answers.applying import carried_out
from .answers.asking import in_place_of_an_answer
from .commands.base import Command, Unknown
from .dialogue.context import Context
from .dialogue.requests import Request, Resolved, understood
from .dialogue.resources import Options, Resources
from .dialogue.state import VERSION, State
from .dialogue.state_check import checked_state
from .intent.parser import Parser
from .intent.slash_forms import slash_form
from .logs.writing import Log
from .replying.turn import Turn, findings
from .replying.wording import disagreements, letters, remarks, worded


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
        self._parser = Parser(self._resources, notify)
        self._log = None if log is None else Log(log)
        self._context = Context(self._resources, self._resources.opening)
        self._context.check()

    @property
    def state(self) -> dict[str, Any]:
        """All that the conversation remembers, as plain JSON values."""
        return msgspec.json.decode(msgspec.json.encode(self._context.state))

    def resumed(self, state: dict[str, Any] | None = None) -> "Conversation":
        """Another conversation on the same model and cases: a new one, or one that goes on from a `state`."""
        resumed = self._resources.opening if state is None else checked_state(state, self._resources)
        if resumed.last is None and self._resources.source:  # Nothing has been asked yet, so it is a new conversation.
            self._resources.source.expire()
        return _starting_from(self, resumed)

    def suggestions(self) -> list[str]:
        """Questions worth asking next."""
        return meta.examples(self._context)

    def run(self) -> None:
        """Go on in the terminal app, until the user quits it."""
        from .shells.tui.app import ChatApp

        if failure := ChatApp(lambda _: self, self._resources.name).run():
            raise InputError(failure)

    def ask(self, text: str) -> Turn:
        """Answer one message. A fault inside it is the answer; only a broken log or template raises."""
        started, asked_at = time.perf_counter(), datetime.now().astimezone()
        context, requests, done, answers, lines, notices = self._context, [], [], [], [], []
        with one_copy() as copies:
            for resolved, after, own, is_done in self._steps(text):
                lines += worded(own, resolved, context, after, is_first=not lines)
                lines += disagreements(resolved.commands[-1], own, after) if is_done else []
                notices += letters(own, after)
                context, requests, answers = after, [*requests, resolved], answers + own
                done += [command for command in resolved.commands if is_done and not isinstance(command, Unknown)]
        older = (cases.read_at for cases in copies if cases.read_at and cases.read_at < asked_at)
        lines += [self._resources.renderer.render("older_copy", time=read_at) for read_at in older]
        turn = self._turn(text, requests, done, answers, lines + remarks(answers, context), context, started)
        turn = replace(turn, notices=notices)
        if self._log:
            self._log.append(turn, context, answers)
        self._context = context
        return turn

    def _steps(self, text: str) -> Iterator[tuple[Resolved, Context, list[Answer], bool]]:
        """Each request, the context after it, its answers, and whether it was carried out. A failure ends them."""
        context, is_answered = self._context.after(), False  # It has not yet asked a database for anything.
        try:
            limits.check("the length of that question", len(text), limits.QUESTION_CHARACTERS)
            parts = self._parser.parts(text, context)
        except InputError as error:
            yield (
                Resolved(getattr(error, "request", Request("unknown"))),
                context,
                [in_place_of_an_answer(error, context)],
                False,
            )
            return
        for number, part in enumerate(parts, 1):
            try:
                resolved = part(context)
            except InputError as error:  # A database was asked while the words were read.
                resolved = Resolved(Request("unknown"), failure=error)
            if resolved.is_chatter and (is_answered or number < len(parts)) and not text.lstrip().startswith("/"):
                continue
            context, answers, failure = carried_out(context, resolved)
            yield (
                resolved,
                context,
                answers if failure is None else [in_place_of_an_answer(failure, context)],
                failure is None,
            )
            if failure is not None:
                return
            is_answered = True

    def _turn(
        self,
        text: str,
        requests: list[Resolved],
        done: list[Command],
        answers: list[Answer],
        lines: list[str],
        context: Context,
        started: float,
    ) -> Turn:
        columns = context.model.column
        is_causal = context.has_case and context.model.causal
        return Turn(
            text=text,
            understood=understood(requests, columns),
            answer="\n".join(lines),
            case=context.state.case,
            risk=context.risk if context.has_case else None,
            risky=context.is_risky if context.has_case else None,
            hypothetical=bool(context.state.what_ifs),
            values={name: columns[name].stored(value) for name, value in context.case.items()} if is_causal else None,
            **findings(answers, context.model),
            commands=[slash_form(command, self._resources.values) for command in done],
            seconds=time.perf_counter() - started,
        )


def context_of(conversation: Conversation) -> Context:
    """For the shells. It is no part of the public API."""
    return conversation._context


def log_of(conversation: Conversation) -> Log | None:
    return conversation._log


def _starting_from(conversation: Conversation, state: State) -> Conversation:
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
    return _starting_from(conversation, State(VERSION)) if is_bare else conversation


def warm_up(conversation: Conversation) -> None:
    """Load the encoder now, so that the first question does not wait for it."""
    context = conversation._context
    with suppress(InputError):  # A database that is down is the answer to a question, and no reason not to start.
        conversation._parser.parts("does the first column matter", context)[0](context)
