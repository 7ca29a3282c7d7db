"""From a request to its commands. The state fills in what the request leaves to it, such as "that" and "again"."""

from dataclasses import replace

from ...explainers.cohorts import RESULTS, RULE, Group
from ...explainers.periods import PERIODS
from ...models.base.errors import InputError
from ..commands.arguments import Arguments
from ..commands.base import Command, Commands, Unknown, forms_of
from ..commands.call import Close, Open
from ..commands.changes import WhatIf
from ..commands.kinds import KINDS
from ..commands.many_cases import Count, Reasons
from ..commands.meta import Social
from ..commands.one_case import Compare, Show, Why
from ..commands.policy import Rules
from ..dialogue.context import Context
from ..dialogue.refusals import Unanswerable, Unsure
from ..dialogue.requests import CASE_REFERENCES, CHANGES, COMPARISONS, Request, Resolved, Slot
from . import follow_ups, replies
from .cases import cases_named, is_open
from .grounding import about_real_decisions, grounded
from .pointing import with_pointed_nodes
from .rows import of_a_row, them_to_open
from .versions import with_versions_named

_SAME_AS = {"new": "open.new", "aside": "unknown.aside", "stay": "unknown.stay", "clarify": "unknown"}
"""Acts that stand for another intent, with its form after the dot."""
_WITHOUT_COLUMNS = ("why", "dispute", "about", "say", "notice", "open")
"""These acts can be answered even if the only column that they name is not in the table."""


def resolve(request: Request, context: Context) -> Resolved:
    if request.act == "close.next" and not context.resources.options.agent:
        request = replace(request, act="open", slots=(Slot("next"),))  # Only an agent's "next" is a new caller.
    try:
        request = grounded(request, context)
        commands = _commands(request, context)
        if (of_decisions := about_real_decisions(request, commands, context)) != request:
            request, commands = of_decisions, _commands(of_decisions, context)
        commands = with_versions_named(commands, context)
    except (Unanswerable, Unsure, InputError) as failure:
        return Resolved(request, failure=failure)
    return Resolved(request, commands, tuple(s for s in request.slots if _is_left_out(s, request, commands)))


def _commands(request: Request, context: Context) -> Commands:
    act, _, form = _SAME_AS.get(request.act, request.act).partition(".")
    arguments = request.arguments(context.resources.cutoff or 0)
    if act in KINDS and form in forms_of(KINDS[act]) and not arguments.form:
        arguments = replace(arguments, form=form)
    if request.act == "again.split" and context.state.last and context.history.last_group is not None:
        arguments = arguments.split_by(*dict.fromkeys((*context.state.last.arguments.splits[:1], *arguments.splits)))
    if act in ("unknown", "social", "close"):
        return (KINDS[act].of(arguments),)
    if row := of_a_row(act, request, arguments, context):
        return row
    if reply := replies.to_the_bot(act, request, arguments, context):
        return reply
    if {slot.role for slot in request.slots} - set(CASE_REFERENCES) == {"absent"} and act not in _WITHOUT_COLUMNS:
        return (Unknown("bound" if act == "recourse" else "column"),)
    if act == "pick":  # Nothing was offered, so it picks from the last list.
        act = "why" if context.state.listed else "open"

    cases, arguments, place = cases_named(act, request, arguments, context)
    if act == "compare":
        return _comparing(cases, arguments, context)
    if len(cases) > 1:
        raise Unanswerable("which_to_open", awaiting=Open())
    case = cases[0] if cases else None
    if act == "open":
        return (Open.build(replace(arguments, case=case), context.history),)

    arguments = with_pointed_nodes(act, "it" if form == "limit" else request.scope, arguments, place, context)
    if form == "advice" and not arguments.nodes and (case or arguments.changes or context.history.passes):
        arguments = replace(arguments, premise=arguments.premise or "safe")  # Nobody wants advice on being declined.
    if follow_up := follow_ups.going_on(act, case, arguments, context):
        return follow_up
    if act == "why" and form != "both" and case is None and _presumes_the_record(arguments, context):
        arguments = replace(arguments, form="recorded")
    if act == "define" and arguments.is_in_words and not (arguments.form or arguments.columns):
        return (Unknown(),)
    kind = KINDS["undo" if act == "instead" else act]
    if kind is Show and request.scope == "them" and arguments.top == 1 and isinstance(context.state.question, Reasons):
        arguments = replace(
            arguments, group=them_to_open(arguments, context.state), nodes=(), premise=None, scope="all"
        )
    if not kind.takes("group"):
        kind, arguments = _without_results(kind, arguments)
    commands = _asking(kind, case, replace(arguments, scope="case") if case else arguments, context)
    return _for_both_sides(commands) if request.act == "why.both" else commands


def _for_both_sides(commands: Commands) -> Commands:
    """A question for each side in place of the last. The reasons of a group, or of one node, are not listed by side."""
    *leading, why = commands
    if why.arguments.group is not None or why.arguments.nodes:
        return commands
    return *leading, *(Why.of(replace(why.arguments, form=side, premise=None)) for side in ("safe", "risky"))


def _without_results(kind: type[Command], arguments: Arguments) -> tuple[type[Command], Arguments]:
    """A command that is never about many cases has no use for `@month` and the like.

    But "which rules fired in May?" is a count, and `@rule` names a rule as a topic does.
    """
    group = arguments.group or Group()
    if kind is Rules and any(condition.feature in PERIODS for condition in group.filters):
        return Count, replace(arguments, nodes=()).split_by(*dict.fromkeys([RULE, *arguments.splits]))
    rules = (str(condition.value) for condition in group.only(RULE).filters if condition.value and kind is Rules)
    kept = group.without(RESULTS)
    return kind, replace(arguments, group=kept if kept.filters else None, nodes=(*arguments.nodes, *rules))


def _presumes_the_record(arguments: Arguments, context: Context) -> bool:
    """Whether a question takes the recorded decision for granted, which the what-ifs in force have turned round."""
    if not (arguments.is_in_words and arguments.premise and context.state.what_ifs) or arguments.clauses:
        return False
    return context.after(what_ifs=()).is_risky == (arguments.premise == "risky") != context.is_risky


def _asking(kind: type[Command], case: str | None, arguments: Arguments, context: Context) -> Commands:
    """The command, after opening its case and supposing the changes that it does not take itself."""
    command = kind.build(arguments, context.history)
    opening = (Open(case),) if case is not None and not is_open(case, context) else ()
    changes = tuple(change for change in arguments.changes if change not in command.arguments.clauses)
    is_supposing = changes and command.is_question and command.is_about_the_open_case
    return *opening, *([WhatIf(changes=changes, unit=arguments.unit)] if is_supposing else []), command


def _comparing(cases: list[str], arguments: Arguments, context: Context) -> Commands:
    """The last case named is the other one. With none named, it is the only other caller, if there is one."""
    state = context.state
    if len(cases) > 2:
        raise Unanswerable("which_to_open", awaiting=Open())
    if len(cases) == 2 and is_open(cases[1], context):
        cases = cases[:1]
    has_one_other = len(set(state.callers) - {state.case}) == 1
    other = cases[-1] if cases else state.earlier_case if has_one_other else None
    return _asking(Compare, cases[0] if len(cases) == 2 else None, replace(arguments, other=other), context)


def _is_left_out(slot: Slot, request: Request, commands: Commands) -> bool:
    """Whether the commands make no use of something that the request named."""
    last, held = commands[-1], [command.arguments for command in commands]
    if isinstance(last, Social | Unknown) and last != Unknown("all_said"):
        return False
    nodes = {node for arguments in held for node in arguments.nodes}
    match slot.role:
        case "topic":
            is_taken_back = request.act in ("undo", "instead", "recourse.free") or bool(last.arguments.values)
            is_a_reason = isinstance(last, Open) and request.scope == "them"
            return not (is_taken_back or is_a_reason) and all(
                slot.column not in arguments.columns for arguments in held
            )
        case "by":
            return slot.column not in (*last.arguments.splits, *nodes)
        case "at":
            return all((edge.feature, edge.value) != (slot.column, slot.value) for edge in last.arguments.edges)
        case "top":
            return last.arguments.group is not None and not last.takes("top")
        case "version":
            return not last.takes("versions")
        case "only" | "not":
            return slot.column not in (*last.arguments.only, *last.arguments.exclude)
        case role if role in (*CHANGES, *COMPARISONS):
            picks_a_case = role in COMPARISONS and (
                request.act in ("open", "pick") or request.having("next", "previous")
            )
            is_a_node = (slot.value if slot.column == RULE else slot.column) in nodes and Slot(
                "topic", slot.column
            ) not in request.slots
            is_a_clause = any((c.feature, c.value) == (slot.column, slot.value) for a in held for c in a.clauses)
            return not (picks_a_case or is_a_node or is_a_clause)
        case "figure" | "shift":
            return last.arguments.figure is None
        case role:
            return role in ("absent", "unusable") or (
                role in CASE_REFERENCES and (request.act == "more" or isinstance(last, Close))
            )
