"""What the bot says in place of an answer: a question back, or why there is none."""

from contextlib import suppress
from dataclasses import dataclass

from ...explainers.cohorts import Filter, Group
from ...explainers.what_if import Change
from ...models.base.errors import InputError
from ..commands.base import Commands
from ..commands.call import Dispute, Open
from ..commands.changes import Undo
from ..commands.one_case import are_both_sides
from ..dialogue.context import Context
from ..dialogue.refusals import CallerInDoubt, Lacking, Namesakes, Unanswerable, Unsure
from ..dialogue.roles import NotAllowed
from .answer import Answer
from .members import Described


@dataclass(frozen=True)
class Choice(Described):
    """One reading, as `reading.j2` words it."""

    intent: str
    summary: str
    form: str
    nodes: tuple[str, ...]
    changes: tuple[Change, ...]
    is_of_many: bool
    case: str | None
    """Another case, which it opens."""
    other: str | None
    """The case that it compares with."""
    only: tuple[str, ...]
    exclude: tuple[str, ...]
    is_instead: bool
    """It first takes back a what-if."""
    bounds: tuple[Filter, ...]
    by: str | tuple[str, ...] | None
    edges: tuple[Filter, ...]
    figure: float | None
    versions: tuple[str, ...]


def choice_of(commands: Commands) -> Choice:
    last, every = commands[-1].arguments, [command.arguments for command in commands]
    form = "new" if isinstance(commands[-1], Open) and last.values else last.form
    return Choice(
        last.group or Group(),
        commands[-1].intent,
        commands[-1].summary,
        "both" if are_both_sides(commands) else form,
        last.nodes,
        tuple(change for held in every for change in held.changes),
        last.group is not None,
        next((held.case for held in every[::-1] if held.case), None),
        last.other,
        last.only,
        last.exclude,
        len(commands) > 1 and isinstance(commands[0], Undo),
        last.bounds,
        last.splits if last.by_2 else last.by,
        last.edges,
        last.figure,
        last.versions,
    )


def _others_among(choices: list[Choice], context: Context) -> dict[str, dict[str, str]]:
    """The id on file and the name of each case, but for the open one, that a choice would open."""
    others = {}
    for case in filter(None, (choice.case for choice in choices)):
        with suppress(Unanswerable, InputError):  # The opening says why it cannot be done.
            if (opened := context.opening(case)).state.case != context.state.case:
                others[case] = {"id": opened.state.case, "name": opened.record.name}
    return others


def in_place_of_an_answer(failure: Exception, context: Context) -> Answer:
    if isinstance(failure, NotAllowed):
        return Answer("not_allowed", {"cause": failure.cause}, is_about_case=False, covers_what_ifs=True)
    if isinstance(failure, Lacking):
        return Answer("lacking", {"cause": failure.cause, **failure.facts}, is_about_case=False)
    if isinstance(failure, Unanswerable):
        state = context.state
        facts = {"cause": failure.cause, "open": state.case, "can_reopen": bool(state.closed) and not state.has_case}
        return Answer("fault", facts | failure.facts, is_about_case=False)
    if not isinstance(failure, Unsure):
        return Answer("fault", {"cause": "message", "message": str(failure)}, is_about_case=False)
    if isinstance(failure, Namesakes):
        matches = [(case, record.name, record.address) for case, record in failure.matches.items()]
        return Answer("namesakes", {"matches": matches, "is_cut": failure.is_cut}, is_about_case=False)
    if isinstance(failure, CallerInDoubt):
        facts = {"id": context.state.case, "name": context.record.name}
        facts["is_a_dispute"] = isinstance(failure.choices[0][-1], Dispute)
        return Answer("stranger", facts, is_about_case=False, covers_what_ifs=True)
    choices = list(map(choice_of, failure.choices))
    facts = {"choices": choices, "words": failure.words, "unused": failure.unused, "far": failure.far_value}
    facts["span"] = failure.far_value and context.resources.values.span(failure.far_value.feature)
    facts["others"] = _others_among(choices, context)
    facts["open"] = context.has_case and {"id": context.state.case, "name": context.record.name}
    return Answer("clarify", facts, is_about_case=False, covers_what_ifs=True)
