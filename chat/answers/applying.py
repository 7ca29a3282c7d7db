"""The one function through which a command changes the state."""

import dataclasses
from itertools import chain

from msgspec.structs import replace

from ...models.base.errors import InputError
from ..commands.base import Command, Unknown
from ..commands.call import Open, Say
from ..commands.changes import WhatIf
from ..dialogue.context import Context
from ..dialogue.refusals import Stranger, Unanswerable, Unsure
from ..dialogue.requests import Resolved
from ..dialogue.state import State
from .answer import Answer
from .routes import answers_to

_CALLERS_KEPT = 20


def apply(before: Context, command: Command) -> tuple[Context, list[Answer]]:
    """The context after the command, and its answers. If it raises, nothing has changed."""
    is_idle = command.is_idle and command != Unknown("refused")
    context = before if is_idle else before.after(choices=(), awaiting=None)
    answers = answers_to(context, command)
    state = next((answer.state for answer in reversed(answers) if answer.state), context.state)
    state = replace(state, caveats=tuple(dict.fromkeys(chain(state.caveats, *(answer.caveats for answer in answers)))))
    said = max(answer.said for answer in answers)
    after = context if is_idle else Context(before.resources, remembering(state, command, said))
    after.check()
    return after, [dataclasses.replace(answer, context=answer.context or context) for answer in answers]


def carried_out(before: Context, resolved: Resolved) -> tuple[Context, list[Answer], Exception | None]:
    """All of a request's commands, with the last one's answers; or none of them, and what stopped them."""
    context, answers, failure = before, [], resolved.failure
    try:
        for command in resolved.commands:
            context, answers = apply(context, command)
    except (Unanswerable, Unsure, InputError) as error:
        failure = error
    if failure is None:
        return context, answers, None
    choices = failure.choices if isinstance(failure, Unsure) else ()
    return before.after(choices=choices, awaiting=_awaited_after(failure, before.state.awaiting)), [], failure


def _awaited_after(failure: Exception, awaited: Command | None) -> Command | None:
    if isinstance(failure, Stranger):
        return Open()
    if isinstance(failure, Unsure):
        return WhatIf((failure.far_value.feature,)) if failure.far_value else awaited
    if isinstance(failure, Unanswerable) and failure.awaiting:
        return failure.awaiting
    # After "there is no case 9999", the next number is still a case.
    if isinstance(failure, Unanswerable) and failure.cause == "unknown_case":
        return awaited or Open()
    return awaited if awaited == Open() else None


def remembering(state: State, command: Command, said: int = 0) -> State:
    """The state with what later turns may refer to. `said` is how many items of a list the answer gave."""
    if command.is_idle:
        return state
    held, group = command.arguments, command.arguments.group
    is_new_caller = command.is_about_a_case and group is None and state.case not in (None, *state.callers)
    last = command.of(dataclasses.replace(held, skip=held.skip + said))
    return replace(
        state,
        # Words to read aloud are about the answer before them, however often they are asked for.
        last=state.last if isinstance(command, Say) else last,
        question=command if command.is_question else state.question,
        group=state.group if group is None else group,
        callers=(*state.callers, str(state.case))[-_CALLERS_KEPT:] if is_new_caller else state.callers,
    )
