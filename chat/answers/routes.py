"""Finding the handler that answers a command."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from ..commands.base import Command
from ..commands.call import Dispute, Say
from ..commands.one_case import Why
from ..dialogue.context import Context
from . import (
    accuracy,
    advice,
    agent,
    breakdowns,
    case_lists,
    causal,
    causal_reasons,
    causal_script,
    changes,
    cohort,
    common_reasons,
    factor,
    meta,
    reasons,
    record,
    review,
)
from .answer import Answer, Route, Setting
from .basis import with_its_basis
from .joint import explained_conditions
from .policy import customer, offers, outcomes, rules, versions, versus

_HANDLERS = accuracy, advice, agent, breakdowns, changes, cohort, factor, meta, reasons, record, review
_CAUSAL = causal, causal_reasons, causal_script
_OF_MANY = case_lists, common_reasons
_UNDER_A_POLICY = rules, customer, offers, outcomes, versions, versus
_ROUTES: dict[tuple[type[Command], Setting], Route[Any]] = {
    (route.kind, route.setting): route
    for module in (*_HANDLERS, *_CAUSAL, *_OF_MANY, *_UNDER_A_POLICY)
    for route in module.ROUTES
}


def answers_to(context: Context, command: Command) -> list[Answer]:
    if isinstance(command, Say) and isinstance(last := context.state.last, Dispute) and context.has_case:
        return [agent.dispute_aloud(context, answers_to(context, last))]
    if not context.is_under_a_policy:
        return _routed(context, command)
    context, command = versions.settled(context, command)
    return versions.completed(context, command, _routed(context, command))


def _routed(context: Context, command: Command) -> list[Answer]:
    """Answer with the handler for the most particular setting that has one."""
    arguments, on_conditions = command.arguments, []
    if isinstance(command, Why) and command.form == "recorded":
        return _as_recorded(context, Why.of(replace(arguments, form="")))
    if not context.model.conditions.keys().isdisjoint(arguments.nodes):
        on_conditions, nodes = explained_conditions(context, command)
        if not nodes:
            return on_conditions
        command = command.of(replace(arguments, nodes=nodes))
    settings: list[tuple[Setting, object]] = [
        ("breakdown", arguments.by),
        ("policy", context.is_under_a_policy and arguments.group is None),
        ("open case" if arguments.group is None else "group", True),
        ("causal model", context.model.causal),
        ("any", True),
    ]
    routes = (_ROUTES.get((type(command), setting)) for setting, holds in settings if holds)
    answers = next(filter(None, routes)).handler(context, command)
    return [*on_conditions, *with_its_basis(context, command, answers if isinstance(answers, list) else [answers])]


def _as_recorded(context: Context, command: Command) -> list[Answer]:
    """Answer without the what-ifs, and leave them in force."""
    what_ifs, recorded = context.state.what_ifs, context.as_decided
    return [
        replace(
            answer,
            state=answer.state and structs.replace(answer.state, what_ifs=what_ifs),
            is_about_case=answer.is_about_case and not what_ifs,
            context=recorded,
        )
        for answer in answers_to(recorded, command)
    ]
