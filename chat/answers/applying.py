"""Carrying a request out. This is the only place where the state changes."""

import dataclasses
from itertools import chain

from msgspec.structs import replace

from ...models.base.errors import InputError
from ..commands.base import Command, Commands, Unknown
from ..commands.call import Close, Open, Reopen, Say
from ..commands.changes import WhatIf
from ..commands.meta import Other, Social
from ..commands.one_case import Show
from ..dialogue.context import Context
from ..dialogue.offers import before_the_offer
from ..dialogue.refusals import CallerInDoubt, Unanswerable, Unsure
from ..dialogue.requests import CASE_REFERENCES, Resolved
from ..dialogue.roles import check_allowed
from ..dialogue.state import ListedTable, State
from .answer import Answer
from .asking import in_place_of_an_answer
from .routes import answers_to

_CALLERS_KEPT = 20


@dataclasses.dataclass(frozen=True)
class Step:
    """What came of one request."""

    resolved: Resolved
    before: Context
    after: Context
    answers: list[Answer]
    done: Commands
    """The commands that were carried out."""
    has_failed: bool = False


def carried_out(before: Context, resolved: Resolved) -> Step:
    """Carry out all of a request's commands, and give the last one's answers. If any fails, none takes effect."""
    if resolved.failure is not None:
        return _failed(before, resolved, resolved.failure)
    context, answers = before, []
    try:
        for command in resolved.commands:
            context, answers = _applied(context, command)
    except (Unanswerable, Unsure, InputError) as failure:
        return _failed(before, resolved, failure)
    return Step(resolved, before, context, answers, resolved.commands)


def _applied(before: Context, command: Command) -> tuple[Context, list[Answer]]:
    """The context after the command, and its answers."""
    check_allowed(before.resources.user, command, before.model.column)
    if isinstance(command, Other):
        return _taken_back(before)
    is_a_reply = command in (Unknown("refused"), Unknown("confirmed"))
    context = before if command.is_idle and not is_a_reply else before.after(choices=(), awaiting=None, offer=None)
    if command == Unknown("confirmed") or (command.is_about_the_open_case and not command.is_idle):
        context = context.after(is_caller_in_doubt=False)
    if command == Social("bye") and context.has_case and context.resources.options.agent:
        context = context.after(is_caller_in_doubt=True)  # After a goodbye, the next question may be a new caller's.
    answers = answers_to(context, command)
    after = context
    if not command.is_idle:
        state = next((answer.state for answer in reversed(answers) if answer.state), context.state)
        caveats = tuple(dict.fromkeys(chain(state.caveats, *(answer.caveats for answer in answers))))
        state = replace(state, caveats=caveats, listed_table=_table_after(context.state, state, command))
        after = Context(before.resources, _remembering(state, command, answers))
        after.check()
    return after, [dataclasses.replace(answer, context=answer.context or context) for answer in answers]


def _taken_back(before: Context) -> tuple[Context, list[Answer]]:
    """The context as it was before the last turn."""
    after = before.having(before_the_offer(before.state))
    after.check()
    facts = {"id": after.state.case, "has_case": after.has_case, "changes": after.net_changes}
    return after, [Answer("taken_back", facts, is_about_case=False, covers_what_ifs=True, names_its_case=True)]


def _failed(before: Context, resolved: Resolved, failure: Exception) -> Step:
    """Ask back, or say why not. If another case was wanted, the open one must not pass for it: an agent's is closed."""
    context, answers, done = before, [], ()
    choices = failure.choices if isinstance(failure, Unsure) else ()
    is_failed_opening = _wants_another_case(resolved, failure, before.state)
    if before.has_case and is_failed_opening and before.resources.options.agent:
        (context, answers), done = _applied(before, Close()), (Close(),)
        answers = [dataclasses.replace(answer, facts=answer.facts | {"asks_next": False}) for answer in answers]
    elif before.has_case and (is_failed_opening or isinstance(failure, CallerInDoubt) or _offers_to_leave(choices)):
        context = before.after(is_caller_in_doubt=True)
    context = context.after(choices=choices, awaiting=_awaited_after(failure, before.state.awaiting))
    return Step(resolved, before, context, [*answers, in_place_of_an_answer(failure, context)], done, has_failed=True)


def _offers_to_leave(choices: tuple[Commands, ...]) -> bool:
    return any(isinstance(choice[0], Open | Close) for choice in choices)


def _wants_another_case(resolved: Resolved, failure: Exception, state: State) -> bool:
    request = resolved.request
    if resolved.commands:
        return isinstance(resolved.commands[0], Open) or (
            isinstance(resolved.commands[0], Reopen) and bool(state.closed)
        )
    if request.act == "compare":
        return False
    is_another_named = any(slot.value != state.case or slot.role != "case" for slot in request.having(*CASE_REFERENCES))
    is_asking_which = isinstance(failure, Unanswerable) and failure.cause == "which_to_open"
    return is_another_named or is_asking_which or request.act in ("open", "new")


def _awaited_after(failure: Exception, awaited: Command | None) -> Command | None:
    """The command that the user's reply to this failure would complete."""
    match failure:
        case CallerInDoubt(choices=((*_, question),)):
            return question if question.is_question else Open()
        case Unsure(far_value=value):
            return WhatIf((value.feature,)) if value else awaited
        case Unanswerable(awaiting=Command() as command):
            return command
        case Unanswerable(cause="unknown_case"):  # After "there is no case 9999", the next number is still a case.
            return awaited or Open()
    return awaited if awaited == Open() else None


def _table_after(before: State, after: State, command: Command) -> ListedTable | None:
    """The table that the command gave, or else the earlier one, if it only went on from that to cases."""
    if (table := before.listed_table) is not after.listed_table and after.listed_table:
        return after.listed_table
    rows = [table.cases_of(row).group for row in table.rows] if table and isinstance(command, Show) else []
    return table if isinstance(command, Open) or command.arguments.group in rows else None


def _remembering(state: State, command: Command, answers: list[Answer]) -> State:
    """The state with what later turns may refer to."""
    held, items_given = command.arguments, max(answer.items_given for answer in answers)
    group = next((answer.them for answer in answers if answer.them), held.group)
    is_new_caller = command.is_about_a_case and group is None and state.case not in (None, *state.callers)
    last = command.of(dataclasses.replace(held, skip=held.skip + items_given))
    return replace(
        state,
        # Words to read aloud are about the answer before them, however often they are asked for.
        last=state.last if isinstance(command, Say) else last,
        question=command if command.is_question else state.question,
        group=state.group if group is None else group,
        callers=(*state.callers, str(state.case))[-_CALLERS_KEPT:] if is_new_caller else state.callers,
    )
