"""The one function through which a command changes the state."""

import dataclasses
from itertools import chain

from msgspec.structs import replace

from ..models.errors import InputError
from .answer import Answer, Fault, Unsure
from .answers.routes import handler_for
from .commands import AnyCommand, Open, Say, Social, Status, Unknown, WhatIf, built
from .requests import Resolved
from .scene import Scene
from .state import State

_CALLERS_KEPT = 20


def apply(before: Scene, command: AnyCommand) -> tuple[Scene, list[Answer]]:
    """The scene after the command, and its answers. It raises `Fault` or `InputError`, and then nothing has changed."""
    is_idle = isinstance(command, Social | Status) or (isinstance(command, Unknown) and command.form != "refused")
    scene = before if is_idle else before.after(choices=(), awaiting=None)
    answers = handler_for(scene, command)(scene, command)
    answers = answers if isinstance(answers, list) else [answers]
    state = next((answer.state for answer in reversed(answers) if answer.state), scene.state)
    state = replace(state, caveats=tuple(dict.fromkeys(chain(state.caveats, *(answer.caveats for answer in answers)))))
    said = max(answer.said for answer in answers)
    after = scene if is_idle else Scene(before.setting, remembering(state, command, said))
    after.check()
    return after, [dataclasses.replace(answer, scene=answer.scene or scene) for answer in answers]


def carried_out(before: Scene, resolved: Resolved) -> tuple[Scene, list[Answer], Exception | None]:
    """All of a request's commands, with the last one's answers; or none of them, and what stopped them."""
    scene, answers, failure = before, [], resolved.failure
    try:
        for command in resolved.commands:
            scene, answers = apply(scene, command)
    except (Fault, Unsure, InputError) as error:
        failure = error
    if failure is None:
        return scene, answers, None
    if isinstance(failure, Unsure):
        awaiting = failure.far_value and WhatIf((failure.far_value.feature,))
        return before.after(choices=failure.choices, awaiting=awaiting or before.state.awaiting), [], failure
    # After "there is no case 9999", the next number is still a case.
    is_still_awaited = isinstance(failure, Fault) and failure.cause == "unknown_case"
    awaiting = getattr(failure, "awaiting", None) or (before.state.awaiting or Open() if is_still_awaited else None)
    return before.after(choices=(), awaiting=awaiting), [], failure


def remembering(state: State, command: AnyCommand, said: int = 0) -> State:
    """The state with what later turns may refer to. `said` is how many items of a list the answer gave."""
    if isinstance(command, Social | Status | Unknown):
        return state
    fields = command.fields
    group = fields.get("group")
    is_new_caller = command.is_about_a_case and group is None and state.case not in (None, *state.callers)
    last = built(type(command), fields | {"skip": fields.get("skip", 0) + said})
    return replace(
        state,
        # Words to read aloud are about the answer before them, however often they are asked for.
        last=state.last if isinstance(command, Say) else last,
        question=command if command.is_question else state.question,
        group=state.group if group is None else group,
        callers=(*state.callers, str(state.case))[-_CALLERS_KEPT:] if is_new_caller else state.callers,
    )
